-- Deliveries can pile up under one turn, so the model's sight may begin within first_turn, at this step.
ALTER TABLE chats ADD COLUMN first_step INTEGER NOT NULL DEFAULT 0;
-- The latest turn whose requests began otherwise than the history does now.
ALTER TABLE chats ADD COLUMN stale_turn INTEGER NOT NULL DEFAULT 0;

-- What was said in chats, by the id of its step. It holds terms that are split already, and no text.
CREATE VIRTUAL TABLE said USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
CREATE TRIGGER unsay AFTER DELETE ON steps WHEN old.chat IS NOT NULL BEGIN
    DELETE FROM said WHERE rowid = old.id;
END;
