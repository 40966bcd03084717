-- What has come to a hook, once for each order that listens, until a run has dealt with it.
CREATE TABLE events (
    id     INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    at     INTEGER NOT NULL,
    retry  INTEGER NOT NULL,
    run    TEXT NOT NULL, -- empty while it waits
    text   TEXT NOT NULL
);

CREATE INDEX events_by_origin ON events (origin);
