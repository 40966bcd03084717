-- No call has more than ten million tokens of a kind. Sums above that came from a provider's absurd figures,
-- and may have overflowed. They are forgotten, with the cost that was worked out from them.
UPDATE usage SET input = 0, cache_read = 0, cache_write = 0, output = 0, cost = 0
WHERE max(input, cache_read, cache_write, output) > calls * 1e7 OR min(input, cache_read, cache_write, output) < 0;
UPDATE ledger SET tokens = 0 WHERE tokens NOT BETWEEN 0 AND 1e12;
UPDATE steps SET details = json_remove(details, '$.usage', '$.density') WHERE details ->> 'usage' IS NOT NULL AND run IN (
    SELECT id FROM runs WHERE max(input, cache_read, cache_write, output) > (steps + 1) * 1e8 OR min(input, cache_read, cache_write, output) < 0);
UPDATE runs SET input = 0, cache_read = 0, cache_write = 0, output = 0, cost = 0
WHERE max(input, cache_read, cache_write, output) > (steps + 1) * 1e8 OR min(input, cache_read, cache_write, output) < 0;

-- The sums say whose allowance they count against.
CREATE TABLE usage_by_guest (
    day         TEXT NOT NULL,
    agent       TEXT NOT NULL,
    origin      TEXT NOT NULL,
    model       TEXT NOT NULL,
    background  INTEGER NOT NULL, -- counts against the budget for background work
    calls       INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cost        REAL NOT NULL,
    guest       TEXT NOT NULL DEFAULT '', -- empty for an owner
    PRIMARY KEY (day, agent, origin, model, background, guest)
) WITHOUT ROWID;
INSERT INTO usage_by_guest SELECT *, '' FROM usage;
DROP TABLE usage;
ALTER TABLE usage_by_guest RENAME TO usage;
