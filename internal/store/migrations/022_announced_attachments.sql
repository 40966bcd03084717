-- The chat that sent a file, or empty for the owner's, and when it was told that the file will be removed, or 0.
ALTER TABLE attachments ADD COLUMN chat TEXT NOT NULL DEFAULT '';
ALTER TABLE attachments ADD COLUMN announced INTEGER NOT NULL DEFAULT 0;
