-- What runs have changed. A row outlives its run's trace, so it has all that an undo needs to know of the run.
CREATE TABLE changes (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    run      TEXT NOT NULL,
    root     TEXT NOT NULL,
    call     TEXT NOT NULL,
    chat     TEXT NOT NULL,
    at       INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    subject  TEXT NOT NULL,
    -- JSON in the kind's own form, or empty where there was nothing.
    before   TEXT NOT NULL,
    after    TEXT NOT NULL,
    exposure TEXT NOT NULL,
    destroys INTEGER NOT NULL,
    state    TEXT NOT NULL,
    -- The change that this one put back, or 0.
    reverts  INTEGER NOT NULL,
    -- Set once the chat has heard what it destroyed.
    told     INTEGER NOT NULL DEFAULT 0,
    -- The undo that has last taken it up. That one finds it again after a crash, and the next goes further back.
    claim    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX changes_by_run ON changes (run);
CREATE INDEX changes_by_root ON changes (root);
CREATE INDEX changes_by_chat ON changes (chat);
CREATE INDEX changes_by_age ON changes (at);
CREATE INDEX changes_by_subject ON changes (kind, subject);
CREATE INDEX claimed_changes ON changes (claim) WHERE claim != '';
CREATE INDEX begun_changes ON changes (seq) WHERE state = 'begun';
CREATE INDEX untold_changes ON changes (run) WHERE destroys AND NOT told;
