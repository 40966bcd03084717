-- A user's message keeps the parts that its text was put together from. See llm.Brief.
ALTER TABLE inbox ADD COLUMN brief TEXT NOT NULL DEFAULT '{}';

-- Older messages are taken apart here, once. Each was a request, then a heartbeat's advice, remarks and the time.
CREATE TEMP TABLE wording AS SELECT
    char(10, 10) || 'For each long task, call the spawn tool, with the task and all that it needs to know as its prompt. '
        || 'Then answer the quick ones.' AS advice,
    char(10, 10) || 'Earlier runs reported this. Do not repeat an alert unless something has changed:' AS reports,
    char(10) || '[Now: ' AS clock;

UPDATE inbox SET brief = json_object('request', substr(message ->> 'text', 1, length(message ->> 'text') - length(advice)))
FROM wording WHERE substr(message ->> 'text', -length(advice)) = advice;

WITH inputs AS (
    -- The time is the last line, which fits in tail.
    SELECT id, said, message ->> 'text' AS text, substr(message ->> 'text', -64) AS tail
    FROM steps WHERE message ->> 'role' = 'user'
), timed AS (
    SELECT id, said, substr(text, 1, length(text) - length(tail) + instr(tail, clock)) AS body,
        substr(tail, instr(tail, clock) + length(clock)) AS now
    FROM inputs, wording WHERE instr(tail, clock)
), divided AS (
    SELECT id, body, now, coalesce(iif(substr(body, 1, length(said)) = said, length(said)),
        nullif(instr(body, reports), 0), length(body)) AS asked
    FROM timed, wording
)
UPDATE steps SET message = json_set(message, '$.brief', json_object(
    'request', rtrim(replace(substr(body, 1, asked), advice, ''), char(10)),
    'remarks', trim(substr(body, asked + 1), char(10)),
    'now', substr(now, 1, instr(now, ',') - 1)))
FROM divided, wording WHERE steps.id = divided.id;

DROP TABLE wording;
