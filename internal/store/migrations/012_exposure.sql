-- An exposure says where text that a stranger could have written came from. It is empty where there is none.
-- Nothing is known of what was stored before, so that counts as exposed.
ALTER TABLE steps ADD COLUMN exposure TEXT NOT NULL DEFAULT 'text from before an upgrade';
ALTER TABLE inbox ADD COLUMN exposure TEXT NOT NULL DEFAULT 'text from before an upgrade';
ALTER TABLE reports ADD COLUMN exposure TEXT NOT NULL DEFAULT 'text from before an upgrade';
ALTER TABLE requests ADD COLUMN exposure TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN exposure TEXT NOT NULL DEFAULT '';
UPDATE runs SET exposure = 'text from before an upgrade' WHERE ended = 0;
ALTER TABLE chats ADD COLUMN summary_exposure TEXT NOT NULL DEFAULT '';
UPDATE chats SET summary_exposure = 'text from before an upgrade' WHERE summary != '';

-- What a person typed of a step in a chat, without what they quoted or forwarded.
ALTER TABLE steps ADD COLUMN typed TEXT;
CREATE INDEX typed_steps ON steps (chat) WHERE typed IS NOT NULL;

-- Files that hold outside text, by their real paths.
CREATE TABLE exposed_files (path TEXT PRIMARY KEY, exposure TEXT NOT NULL) WITHOUT ROWID;

-- Addresses that an exposed run added to instruction files, where they do not count as the owner's words.
-- The lines that it added to HEARTBEAT.md are here too, after "line:".
CREATE TABLE planted (address TEXT PRIMARY KEY) WITHOUT ROWID;

-- Lasting changes by exposed runs, with what it takes to undo them.
CREATE TABLE receipts (id TEXT PRIMARY KEY, address TEXT NOT NULL, details TEXT NOT NULL);
