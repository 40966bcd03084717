ALTER TABLE plans ADD COLUMN state TEXT NOT NULL DEFAULT '{}'; -- JSON

-- The times in which an order, or all of them, does not run.
CREATE TABLE pauses (
    subject TEXT NOT NULL,
    skip    INTEGER NOT NULL,
    start   INTEGER NOT NULL,
    until   INTEGER NOT NULL
);

-- The reminders that were sent and can still be snoozed.
CREATE TABLE sent_reminders (key TEXT PRIMARY KEY, chat TEXT NOT NULL, text TEXT NOT NULL, sent INTEGER NOT NULL, exposure TEXT NOT NULL);
