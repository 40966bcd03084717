-- Each note gets a kind, and its value becomes JSON. notes.go declares the kinds.
ALTER TABLE notes RENAME TO old_notes;
CREATE TABLE notes (
    kind  TEXT NOT NULL,
    key   TEXT NOT NULL, -- empty for a kind that has only one note
    value TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;

-- The old key of each kind, which ends in * if it was a prefix, and how the value was encoded.
WITH kinds (pattern, kind, encoding) AS (VALUES
    ('started',                  'last_start',            'text'),
    ('local-chat',               'local_chat',            'channel'),
    ('name:*',                   'user_name',             'text'),
    ('preview:*',                'preview',               'run and message'),
    ('web:read',                 'last_read_web_message', 'json'),
    ('dashboard:tokens',         'dashboard_tokens',      'words'),
    ('credentials/salt',         'credential_salt',       'text'),
    ('outside/refused',          'refused_addresses',     'lines'),
    ('heartbeat:problems',       'told_problems',         'words'),
    ('heartbeat:warnings',       'told_warnings',         'words'),
    ('heartbeat:interpretation', 'interpretation',        'json'),
    ('mail:*',                   'mail_cursor',           'text'),
    ('mail-in-tree:*',           'tree_mail_cursor',      'text'),
    ('tidy/*',                   'tidy_attempt',          'json'),
    ('overheard:*',              'overheard',             'json'),
    ('embeddings/model',         'vector_model',          'text'))
INSERT INTO notes
SELECT kind, substr(key, length(rtrim(pattern, '*')) + 1), CASE encoding
    WHEN 'json' THEN value
    WHEN 'text' THEN json_quote(value)
    WHEN 'channel' THEN json_quote(value || ':local')
    WHEN 'words' THEN '[' || replace(json_quote(value), ' ', '","') || ']'
    -- Backslashes are spelled another way first, so that one before an n is not taken for a line break.
    WHEN 'lines' THEN '[' || replace(replace(json_quote(value), '\\', '\u005c'), '\n', '","') || ']'
    WHEN 'run and message' THEN json_object(
        'run', substr(value, 1, instr(value, ' ') - 1), 'message', substr(value, instr(value, ' ') + 1))
    END
FROM old_notes JOIN kinds ON key GLOB pattern;

INSERT INTO notes
SELECT 'platform_memory', key, json_quote(value) FROM old_notes WHERE key GLOB 'telegram:*' OR key GLOB 'discord:*';

-- The mails that each open tree has tried to send, so that none goes out twice.
CREATE TABLE mail_attempts (
    root       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    message_id TEXT NOT NULL,
    PRIMARY KEY (root, digest)
) WITHOUT ROWID;
INSERT INTO mail_attempts
SELECT substr(id, 1, instr(id, ':') - 1), substr(id, instr(id, ':') + 1), value ->> 'outcome', value ->> 'message_id'
FROM (SELECT substr(key, length('mail-sent:') + 1) AS id, value FROM old_notes WHERE key GLOB 'mail-sent:*');

-- Changes to calendars, with what it takes to undo them.
CREATE TABLE calendar_receipts (
    id       TEXT PRIMARY KEY,
    address  TEXT NOT NULL,
    at       INTEGER NOT NULL,
    change   TEXT NOT NULL, -- JSON
    undo_for TEXT NOT NULL  -- the chat that waits for the change to be undone, or empty
);
INSERT INTO calendar_receipts
SELECT id, value ->> 'chat', unixepoch(value ->> 'at') * 1000, json_remove(value, '$.chat', '$.at'),
    coalesce((SELECT undo.value ->> 'chat' FROM old_notes AS undo WHERE undo.key = 'calendar-undo:' || id), '')
FROM (SELECT substr(key, length('calendar-receipt:') + 1) AS id, value
      FROM old_notes WHERE key GLOB 'calendar-receipt:*');

-- The one kind that is left behind, "standin:*", has not been read since format 6.
DROP TABLE old_notes;
