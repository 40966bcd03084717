-- The contents of instruction files, kept while a snapshot or a proposal names them.
CREATE TABLE contents (
    hash TEXT PRIMARY KEY,
    data BLOB
);

CREATE TABLE snapshots (
    workspace TEXT PRIMARY KEY,
    taken     INTEGER NOT NULL,
    watched   TEXT NOT NULL,
    entries   TEXT NOT NULL
);

-- A row says that narrower runs may have changed the workspace since its snapshot.
CREATE TABLE windows (
    workspace TEXT PRIMARY KEY,
    authors   TEXT NOT NULL
);

CREATE TABLE proposals (
    id        TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    authors   TEXT NOT NULL,
    changes   TEXT NOT NULL,
    size      INTEGER NOT NULL,
    verdict   TEXT NOT NULL
);
