-- The terms of each trace that has ended, by the seq of its root. They are split already, and the text is not kept.
CREATE VIRTUAL TABLE trace_terms USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii);

-- The roots whose trees have ended, and are not in trace_terms yet.
CREATE TABLE unindexed_traces (seq INTEGER PRIMARY KEY);
INSERT INTO unindexed_traces SELECT seq FROM runs WHERE parent = '' AND id NOT IN (SELECT root FROM runs WHERE ended = 0);

CREATE TRIGGER unindex_trace AFTER DELETE ON runs WHEN old.parent = '' BEGIN
    DELETE FROM trace_terms WHERE rowid = old.seq;
    DELETE FROM unindexed_traces WHERE seq = old.seq;
END;

CREATE INDEX roots_by_start ON runs (created) WHERE parent = '';

-- What was last said of a fault, or would have been had it been news.
ALTER TABLE faults ADD COLUMN notice TEXT NOT NULL DEFAULT '';
