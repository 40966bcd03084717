-- The index of words holds stems from now on. Open fills it again.
INSERT INTO said (said) VALUES ('delete-all');

-- What the run behind a report had read, one source a line.
ALTER TABLE steps ADD COLUMN sources TEXT;

-- The meaning of what was said: the vectors of a step's passages, one after another, with a signed byte for each dimension.
CREATE TABLE said_vectors (step INTEGER PRIMARY KEY, chat TEXT NOT NULL, vectors BLOB NOT NULL);
CREATE TRIGGER drop_said_vectors AFTER DELETE ON steps WHEN old.chat IS NOT NULL BEGIN
    DELETE FROM said_vectors WHERE step = old.id;
END;

-- The same for the lines of notes, by a hash of their text.
CREATE TABLE line_vectors (hash INTEGER PRIMARY KEY, vectors BLOB NOT NULL);
