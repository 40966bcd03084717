-- Times are Unix milliseconds, with 0 for none. Addresses are "channel:chat[:thread]".

CREATE TABLE runs (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    parent      TEXT NOT NULL,
    root        TEXT NOT NULL,
    call        TEXT NOT NULL,
    depth       INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    label       TEXT NOT NULL,
    agent       TEXT NOT NULL,
    rights      TEXT NOT NULL,
    address     TEXT NOT NULL,
    origin      TEXT NOT NULL,
    background  INTEGER NOT NULL,
    turn        INTEGER NOT NULL,
    created     INTEGER NOT NULL,
    status      TEXT NOT NULL DEFAULT 'queued',
    started     INTEGER NOT NULL DEFAULT 0,
    ended       INTEGER NOT NULL DEFAULT 0,
    worked      INTEGER NOT NULL DEFAULT 0, -- nanoseconds
    resumes     INTEGER NOT NULL DEFAULT 0, -- since its last step
    steps       INTEGER NOT NULL DEFAULT 0,
    input       INTEGER NOT NULL DEFAULT 0,
    cache_read  INTEGER NOT NULL DEFAULT 0,
    cache_write INTEGER NOT NULL DEFAULT 0,
    output      INTEGER NOT NULL DEFAULT 0,
    cost        REAL NOT NULL DEFAULT 0,
    result      TEXT NOT NULL DEFAULT ''
);
CREATE INDEX runs_by_root ON runs (root, ended);
CREATE INDEX open_turns ON runs (address, seq) WHERE ended = 0 AND turn > 0;
CREATE INDEX open_runs ON runs (seq) WHERE ended = 0;

-- Append-only. A chat's history is the rows with its address, by turn and then id.
-- What other runs deliver is filed under the next turn, so it never falls between a call and its result.
CREATE TABLE steps (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run     TEXT NOT NULL,
    chat    TEXT,
    turn    INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    message TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX steps_by_run ON steps (run);
CREATE INDEX steps_by_chat ON steps (chat, turn) WHERE chat IS NOT NULL;

-- Calls with outside effects that have begun, for runs that are still open.
CREATE TABLE begun (run TEXT NOT NULL, call TEXT NOT NULL, PRIMARY KEY (run, call)) WITHOUT ROWID;

CREATE TABLE chats (
    address    TEXT PRIMARY KEY,
    turn       INTEGER NOT NULL DEFAULT 0, -- the latest
    first_turn INTEGER NOT NULL DEFAULT 0, -- the earliest that the model sees word for word
    summary    TEXT NOT NULL DEFAULT '',   -- of the turns before that
    model      TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE seen (key TEXT PRIMARY KEY, run TEXT NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;

-- Input that a run has not yet taken into its steps.
CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT NOT NULL, at INTEGER NOT NULL, message TEXT NOT NULL);
CREATE INDEX inbox_by_run ON inbox (run);

CREATE TABLE outbox (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    key       TEXT NOT NULL,
    address   TEXT NOT NULL,
    run       TEXT NOT NULL,
    text      TEXT NOT NULL,
    buttons   TEXT NOT NULL,
    file_name TEXT NOT NULL,
    sent      INTEGER NOT NULL DEFAULT 0, -- pieces
    file      BLOB
);
CREATE INDEX outbox_by_address ON outbox (address);

-- Lasting failures that have not recovered yet.
CREATE TABLE faults (
    address   TEXT NOT NULL,
    cause     TEXT NOT NULL,
    origin    TEXT NOT NULL,
    announced INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    PRIMARY KEY (origin, address, cause)
) WITHOUT ROWID;

-- The latest things that each recurring task has said.
CREATE TABLE reports (id INTEGER PRIMARY KEY, origin TEXT NOT NULL, text TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (origin, text));

-- Sums that outlive the runs.
CREATE TABLE usage (
    day         TEXT NOT NULL,
    agent       TEXT NOT NULL,
    origin      TEXT NOT NULL,
    model       TEXT NOT NULL,
    background  INTEGER NOT NULL,
    calls       INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cost        REAL NOT NULL,
    PRIMARY KEY (day, agent, origin, model, background)
) WITHOUT ROWID;

CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
