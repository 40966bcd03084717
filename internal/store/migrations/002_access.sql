CREATE TABLE paired (user TEXT NOT NULL UNIQUE, name TEXT NOT NULL, owner INTEGER NOT NULL, at INTEGER NOT NULL);
CREATE TABLE pairing_codes (code TEXT PRIMARY KEY, owner INTEGER NOT NULL, expires INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE wrong_guesses (user TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;

-- Requests of runs that are still open.
CREATE TABLE approvals (
    id      TEXT PRIMARY KEY,
    run     TEXT NOT NULL,
    call    TEXT NOT NULL,
    scope   TEXT NOT NULL,
    subject TEXT NOT NULL,
    expires INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    UNIQUE (run, call)
);
CREATE TABLE always_allowed (id TEXT PRIMARY KEY, scope TEXT NOT NULL, subject TEXT NOT NULL, UNIQUE (scope, subject));
