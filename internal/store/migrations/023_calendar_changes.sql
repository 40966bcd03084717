-- The calendar's receipts become changes in the ledger. A receipt's id stands as the run, so its button still works.
INSERT INTO changes (run, root, call, chat, at, kind, subject, before, after, exposure, destroys, state, reverts)
SELECT id, id, '', address, at, 'event', change ->> 'url',
    iif(coalesce(change ->> 'before', '') = '', '', json_object(
        'server', change ->> 'server', 'username', change ->> 'username', 'text', change ->> 'before')),
    iif(coalesce(change ->> 'after', '') = '', '', json_object(
        'server', change ->> 'server', 'username', change ->> 'username', 'text', change ->> 'after',
        'etag', coalesce(change ->> 'etag', ''))),
    '', 0, 'done', 0
FROM calendar_receipts ORDER BY at;

-- Whoever was waiting for an undo hears that it has not been made.
INSERT INTO outbox (key, address, run, text, buttons, file_name, created)
SELECT lower(hex(randomblob(16))), undo_for, '',
    'I was upgraded before I could undo that change to the calendar. To try again: /undo ' || id, 'null', '',
    unixepoch() * 1000
FROM calendar_receipts WHERE undo_for != '';

DROP TABLE calendar_receipts;
