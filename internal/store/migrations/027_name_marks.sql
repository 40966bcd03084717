-- The names that exposed runs have given to files. Each is found by its longest word.
CREATE TABLE name_marks (
  word     TEXT NOT NULL,
  name     TEXT NOT NULL,
  exposure TEXT NOT NULL,
  PRIMARY KEY (word, name)
) WITHOUT ROWID;
