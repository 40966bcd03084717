-- Where each batch of HEARTBEAT.md and each job stands.
CREATE TABLE plans (
    origin   TEXT PRIMARY KEY,
    job      TEXT NOT NULL, -- JSON, null for a batch
    basis    TEXT NOT NULL,
    planned  INTEGER NOT NULL,
    due      INTEGER NOT NULL,
    wake     INTEGER NOT NULL,
    gone     INTEGER NOT NULL,
    run      TEXT NOT NULL,
    failures INTEGER NOT NULL
);

-- The latest instants that each has been fired for.
CREATE TABLE ledger (
    id      INTEGER PRIMARY KEY,
    origin  TEXT NOT NULL,
    instant INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    run     TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tokens  INTEGER NOT NULL,
    UNIQUE (origin, instant)
);

-- What each watch has dealt with, and what its latest run was given.
CREATE TABLE watches (origin TEXT PRIMARY KEY, handled TEXT NOT NULL, pending TEXT NOT NULL);

-- Kept for as long as a plan or a sum of usage has the origin.
CREATE TABLE origin_labels (origin TEXT PRIMARY KEY, label TEXT NOT NULL) WITHOUT ROWID;
