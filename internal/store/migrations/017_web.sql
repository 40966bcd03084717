-- The page's chat as its reader sees it. What the model sees of it is in steps.
CREATE TABLE web_messages (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    key      TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL, -- rises with each change, so that an open page can ask for what is new
    at       INTEGER NOT NULL,
    by_owner INTEGER NOT NULL,
    pending  INTEGER NOT NULL, -- the owner's message has yet to reach the inbox
    run      TEXT NOT NULL,
    reply_to INTEGER NOT NULL,
    buttons  TEXT NOT NULL,
    outcome  TEXT NOT NULL,    -- the answer to the button that was pressed
    text     TEXT NOT NULL
);
CREATE INDEX web_messages_by_revision ON web_messages (revision);
CREATE INDEX web_messages_by_age ON web_messages (at);
CREATE INDEX pending_web_messages ON web_messages (id) WHERE pending;

CREATE TABLE web_files (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    name    TEXT NOT NULL,
    mime    TEXT NOT NULL,
    size    INTEGER NOT NULL,
    kept    INTEGER NOT NULL, -- 0 once data has been dropped
    data    BLOB
);
CREATE INDEX web_files_by_message ON web_files (message);
CREATE INDEX kept_web_files ON web_files (at, size) WHERE kept;

-- Browsers that are signed in to the page. A cookie itself is never stored.
CREATE TABLE web_sessions (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    cookie_hash TEXT NOT NULL UNIQUE,
    path        TEXT NOT NULL, -- where this browser finds the page
    user        TEXT NOT NULL,
    browser     TEXT NOT NULL,
    created     INTEGER NOT NULL,
    used        INTEGER NOT NULL
);
