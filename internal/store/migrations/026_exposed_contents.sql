-- What marked files have held, so that the mark is found again after a rename or a copy that no run made.
CREATE TABLE exposed_contents (
    size     INTEGER NOT NULL,
    inode    INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    changed  INTEGER NOT NULL,
    hash     TEXT NOT NULL,
    exposure TEXT NOT NULL,
    PRIMARY KEY (size, inode, modified)
) WITHOUT ROWID;
