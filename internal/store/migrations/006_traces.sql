CREATE INDEX runs_by_chat ON runs (address);

-- These let pruning find what has grown old without reading what has not.
CREATE INDEX ended_roots ON runs (ended) WHERE parent = '' AND ended > 0;
CREATE INDEX history_by_age ON steps (at) WHERE chat IS NOT NULL;
-- A reply keeps its details until its turn's tool traffic is dropped.
CREATE INDEX traffic_by_age ON steps (at) WHERE chat IS NOT NULL AND details != '{}';
