-- A request that is put in the page's chat or in the terminal, whose messages the page may take over.
-- It outlasts its row in requests, so that the chat can show what was asked and what became of it.
CREATE TABLE web_requests (
    id      TEXT NOT NULL,
    created INTEGER NOT NULL,           -- an id can be put again once it is closed
    message INTEGER NOT NULL DEFAULT 0, -- 0 until its message has reached the page
    kind    TEXT NOT NULL,
    run     TEXT NOT NULL,
    title   TEXT NOT NULL,
    subject TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '',   -- empty while it is open
    PRIMARY KEY (id, created)
);
CREATE INDEX web_requests_by_message ON web_requests (message);

CREATE TRIGGER keep_web_request AFTER INSERT ON requests WHEN new.address IN ('web:local', 'terminal:local') BEGIN
    INSERT OR IGNORE INTO web_requests (id, created, kind, run, title, subject)
    VALUES (new.id, new.created, new.kind, new.run, new.title, new.subject);
END;

-- However a request goes, its message stops offering it. One that no page will ever show is forgotten.
CREATE TRIGGER close_web_request AFTER DELETE ON requests BEGIN
    UPDATE web_requests SET outcome = 'No longer open.' WHERE id = old.id AND outcome = '';
    DELETE FROM web_requests WHERE message = 0 AND outcome != ''
    AND NOT EXISTS (SELECT 1 FROM outbox WHERE instr(buttons, ' ' || web_requests.id));
END;

CREATE TRIGGER revise_web_request AFTER UPDATE OF outcome ON web_requests BEGIN
    UPDATE web_messages SET revision = (SELECT max(revision) + 1 FROM web_messages) WHERE id = new.message;
END;

INSERT INTO web_requests (id, created, message, kind, run, title, subject)
SELECT id, created, (SELECT coalesce(max(m.id), 0) FROM web_messages AS m WHERE instr(m.buttons, ' ' || q.id)),
    kind, run, title, subject
FROM requests AS q WHERE verdict = 'pending' AND address IN ('web:local', 'terminal:local');

UPDATE web_messages SET buttons = 'null', outcome = 'No longer open.'
WHERE id NOT IN (SELECT message FROM web_requests)
AND (instr(buttons, '"/deny ') OR instr(buttons, '"/reject ') OR instr(buttons, '"/choose '));

-- The label of the background run whose report a message is.
ALTER TABLE web_messages ADD COLUMN label TEXT NOT NULL DEFAULT '';

-- A file is kept in parts, so that none has to be in memory whole. Its message is 0 while it is still arriving.
CREATE TABLE web_file_parts (
    file  INTEGER NOT NULL,
    start INTEGER NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (file, start)
);
INSERT INTO web_file_parts SELECT id, 0, data FROM web_files WHERE kept AND data IS NOT NULL;
UPDATE web_files SET data = NULL;
ALTER TABLE web_files DROP COLUMN data;

CREATE TRIGGER drop_web_file AFTER DELETE ON web_files BEGIN
    DELETE FROM web_file_parts WHERE file = old.id;
END;
CREATE TRIGGER empty_web_file AFTER UPDATE OF kept ON web_files WHEN NOT new.kept BEGIN
    DELETE FROM web_file_parts WHERE file = old.id;
END;
