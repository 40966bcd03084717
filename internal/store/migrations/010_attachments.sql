-- The files from chats that Vigil saved in workspaces, and so may remove again. at is 0 once one has to make room.
CREATE TABLE attachments (
    workspace TEXT NOT NULL,
    path      TEXT NOT NULL,
    guest     INTEGER NOT NULL,
    size      INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    PRIMARY KEY (workspace, path)
) WITHOUT ROWID;
