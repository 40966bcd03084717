-- A chat.VoiceNote as JSON, for a file that is speech.
ALTER TABLE outbox ADD COLUMN voice TEXT NOT NULL DEFAULT 'null';
