-- migrate_snapshots.go has dealt with the snapshots of format 6.
DROP TABLE snapshots;
DROP TABLE windows;

-- Format 6 applied an accepted change only once the commands under way had ended. The owner is asked again.
INSERT INTO outbox (key, address, run, text, buttons, file_name)
SELECT hex(randomblob(8)), details ->> '$.authors[0].chat', '',
    'A change that was accepted before the upgrade has not been applied. An owner can apply it with /accept ' || id,
    'null', ''
FROM requests WHERE kind = 'change' AND verdict = 'allowed';
UPDATE requests SET verdict = 'pending' WHERE kind = 'change' AND verdict = 'allowed';

-- Format 6 did not record when a message was queued, so its wait counts from now.
UPDATE outbox SET created = unixepoch() * 1000 WHERE created = 0;

-- A grant of format 6 lists no keys, which would make it narrower than its agent's. It gets what a grant has by
-- default, unless the home has had keys already (and so has a salt): then it has been running without them.
-- A guest's grant, known by the tools that it lacks, never has any.
UPDATE runs SET rights = json_insert(rights, '$.grant.credentials', json('[{"match":["*"]}]'))
WHERE rights -> '$.grant.tools' NOT GLOB '*"except":*"exec"*"mcp_[*]"*'
    AND NOT EXISTS (SELECT 1 FROM notes WHERE kind = 'credential_salt');
UPDATE plans SET job = json_insert(job, '$.rights.grant.credentials', json('[{"match":["*"]}]'))
WHERE job -> '$.rights.grant.tools' NOT GLOB '*"except":*"exec"*"mcp_[*]"*'
    AND NOT EXISTS (SELECT 1 FROM notes WHERE kind = 'credential_salt');
