-- The platform's id of the message that a turn in a group answers.
ALTER TABLE runs ADD COLUMN question TEXT NOT NULL DEFAULT '';

ALTER TABLE outbox ADD COLUMN reply_to TEXT NOT NULL DEFAULT '';
ALTER TABLE outbox ADD COLUMN created INTEGER NOT NULL DEFAULT 0;

-- Chats that take no messages for now. Theirs stay in the outbox.
CREATE TABLE suspended_chats (
    address TEXT PRIMARY KEY,
    reason  TEXT NOT NULL,
    since   INTEGER NOT NULL,
    told    TEXT NOT NULL, -- the chat that was told
    notice  TEXT NOT NULL  -- the key of the message that told it
) WITHOUT ROWID;
