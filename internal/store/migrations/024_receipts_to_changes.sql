-- Receipts become changes, under the receipt's id in place of a run's, so that the buttons in old messages still work.
-- The Go step has moved their files. A receipt did not say what a job was changed to, so that is taken as it stands.
CREATE TEMP VIEW job_states AS
SELECT origin, json_object(
    'Origin', origin, 'Job', json(job), 'Basis', basis,
    'Planned', strftime('%Y-%m-%dT%H:%M:%fZ', nullif(planned, 0) / 1000.0, 'unixepoch'),
    'Due', strftime('%Y-%m-%dT%H:%M:%fZ', nullif(due, 0) / 1000.0, 'unixepoch'),
    'Wake', strftime('%Y-%m-%dT%H:%M:%fZ', nullif(wake, 0) / 1000.0, 'unixepoch')) AS plan,
    (SELECT json_group_array(json_object(
        'Subject', subject, 'Skip', json(iif(skip, 'true', 'false')),
        'Start', strftime('%Y-%m-%dT%H:%M:%fZ', start / 1000.0, 'unixepoch'),
        'Until', strftime('%Y-%m-%dT%H:%M:%fZ', until / 1000.0, 'unixepoch')) ORDER BY start)
     FROM pauses WHERE 'job:' || subject = origin) AS pauses
FROM plans WHERE origin GLOB 'job:*';

INSERT INTO changes (run, root, call, chat, at, kind, subject, before, after, exposure, destroys, state, reverts)
SELECT receipt, receipt, '', address, unixepoch() * 1000, 'order', substr(origin, length('job:') + 1),
    iif(was IS NULL, '', json_object('plan', json(was), 'pauses', json(pauses))),
    iif(plan IS NULL, '', json_object('plan', json(plan), 'pauses', json(pauses))),
    'outside content', 0, 'done', 0
FROM (
    SELECT receipts.rowid AS position, receipts.id AS receipt, address, value AS origin, NULL AS was
    FROM receipts, json_each(details, '$.added')
    UNION ALL
    SELECT receipts.rowid, receipts.id, address, value ->> 'Origin', value
    FROM receipts, json_each(details, '$.replaced')
) LEFT JOIN job_states USING (origin)
WHERE origin GLOB 'job:*' AND coalesce(was, plan) IS NOT NULL
ORDER BY position;

DROP VIEW job_states;
DROP TABLE receipts;
DELETE FROM contents WHERE hash NOT IN (
    SELECT atom FROM requests, json_tree(details) AS part WHERE part.key = 'hash' AND type = 'text');
