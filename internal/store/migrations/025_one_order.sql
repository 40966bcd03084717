-- A row is now one order, whether it was made in a chat or stands in HEARTBEAT.md. A row that stood for a batch of
-- the file has no spec. Its tasks take it over when the file is next read, since only the file can name them.
ALTER TABLE plans RENAME TO orders;
ALTER TABLE orders RENAME COLUMN job TO spec;
CREATE INDEX orders_by_run ON orders (run);

-- The checks that a run has left for an order to sleep on.
CREATE TABLE sleeps (origin TEXT NOT NULL, run TEXT NOT NULL, details TEXT NOT NULL, PRIMARY KEY (origin, run));
