-- What became of each request, for a page that still shows it. An outcome can quote a typed answer, so it ages.
CREATE TABLE outcomes (
    seq     INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    created INTEGER NOT NULL,
    text    TEXT NOT NULL
);
