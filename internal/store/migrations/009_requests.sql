-- All that waits for a person. A run's requests go when it ends. One without a run goes once it is allowed or has expired.
CREATE TABLE requests (
    id      TEXT PRIMARY KEY,
    kind    TEXT NOT NULL,
    run     TEXT NOT NULL DEFAULT '',
    key     TEXT NOT NULL,
    address TEXT NOT NULL,
    title   TEXT NOT NULL,
    subject TEXT NOT NULL DEFAULT '',
    reason  TEXT NOT NULL DEFAULT '',
    choices TEXT NOT NULL DEFAULT 'null',
    always  TEXT NOT NULL DEFAULT '{}',
    details TEXT NOT NULL DEFAULT 'null',
    created INTEGER NOT NULL DEFAULT (unixepoch() * 1000),
    expires INTEGER NOT NULL DEFAULT 0,
    verdict TEXT NOT NULL DEFAULT 'pending',
    answer  TEXT NOT NULL DEFAULT ''
);
CREATE INDEX requests_by_run ON requests (run, key);
CREATE INDEX expiring_requests ON requests (expires) WHERE verdict = 'pending' AND expires > 0;

-- A run that was waiting for approval is resumed, finds its request here, and parks.
INSERT INTO requests (id, kind, run, key, address, title, subject, always, expires, verdict)
SELECT a.id, 'approval', a.run, a.call, r.address, printf('Agent %s (run %s, for %s) asks to run:', r.agent, r.id, r.address), a.subject,
    json_object('scope', a.scope, 'subject', a.subject), a.expires, a.verdict
FROM approvals AS a JOIN runs AS r ON r.id = a.run ORDER BY a.rowid;
DROP TABLE approvals;

-- A change that was accepted, and not yet applied, is applied at the next start.
INSERT INTO requests (id, kind, key, address, title, details, verdict)
SELECT id, 'change', authors ->> '$[0].agent', 'terminal:local', printf('Held for your approval: agent %s changed files in %s', authors ->> '$[0].agent', workspace),
    json_object('workspace', workspace, 'authors', json(authors), 'changes', json(changes)), verdict
FROM proposals ORDER BY rowid;
UPDATE requests SET reason = 'See it with /changes ' || id || '.' WHERE kind = 'change';
DROP TABLE proposals;

-- Of a watch's request only the id was kept. The watch looks at once, which fills in the rest.
INSERT OR IGNORE INTO requests (id, kind, key, address, title)
SELECT cause, 'watch', substr(origin, 1, length(origin) - 4), address, 'A watch in HEARTBEAT.md asks to run its command.' FROM faults WHERE origin GLOB '*/ask';
UPDATE plans SET due = min(due, unixepoch() * 1000), wake = min(due, unixepoch() * 1000), failures = 0 WHERE origin || '/ask' IN (SELECT origin FROM faults);
DELETE FROM faults WHERE origin GLOB '*/ask';

-- Only a snapshot whose window a crash left open is still needed.
DELETE FROM snapshots WHERE workspace NOT IN (SELECT workspace FROM windows);

-- The id of a run's last step before it was continued, and whether a root's tree has ended once already.
ALTER TABLE runs ADD COLUMN continued_after INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN reopened INTEGER NOT NULL DEFAULT 0;
