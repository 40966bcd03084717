-- Why a run failed, for code to read. Its result says it in words.
ALTER TABLE runs ADD COLUMN cause TEXT NOT NULL DEFAULT '';
UPDATE runs SET cause = iif(result LIKE '%today''s budget for background work is used up', 'budget', 'other') WHERE status = 'failed';

-- The rule that refused an awaited child moves from the result's text to its details.
UPDATE steps SET details = json_set(details, '$.tool.refused_by', substr(refusal.text, 1, instr(refusal.text, ':') - 1))
FROM (SELECT id, substr(message ->> 'text', instr(message ->> 'text', 'Subagent error: refused by ') + 27) AS text FROM steps
      WHERE instr(message, 'Subagent error: refused by ') AND message ->> 'role' = 'tool'
      AND (message ->> 'is_error' OR message ->> 'text' LIKE '## Task 1%')) AS refusal
WHERE steps.id = refusal.id;

-- What a person wrote or read of a step in a chat, where that is not simply the text of a user's or the model's message.
ALTER TABLE steps ADD COLUMN said TEXT;
UPDATE steps SET said = substr(message ->> 'text', 1, instr(message ->> 'text', char(10, 10) || '[Now: ') - 1)
WHERE chat IS NOT NULL AND message ->> 'role' = 'user' AND instr(message ->> 'text', char(10, 10) || '[Now: ');
UPDATE steps SET said = trim(coalesce(message ->> 'text', '') || coalesce((
    SELECT group_concat(char(10) || (call.value ->> '$.args.content'), '') FROM json_each(steps.message, '$.calls') AS call
    WHERE call.value ->> 'name' = 'message' AND NOT EXISTS (SELECT 1 FROM steps AS result WHERE result.run = steps.run
        AND result.message ->> 'call_id' = call.value ->> 'id' AND result.message ->> 'is_error')), ''), char(10))
WHERE chat IS NOT NULL AND message ->> 'role' = 'assistant' AND instr(message, '"name":"message"');
