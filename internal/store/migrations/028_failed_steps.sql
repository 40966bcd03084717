-- The results of calls that failed or were refused. A search of the text costs a step less than parsing it would.
CREATE INDEX failed_steps ON steps (run) WHERE instr(message, '"is_error":true');

-- Their traces are indexed again, to be found as failed.
INSERT OR IGNORE INTO unindexed_traces SELECT seq FROM runs
WHERE id IN (SELECT root FROM runs WHERE id IN (SELECT run FROM steps WHERE instr(message, '"is_error":true')))
    AND id NOT IN (SELECT root FROM runs WHERE ended = 0);
