-- A code for a channel's first owner works only where there is none yet.
ALTER TABLE pairing_codes ADD COLUMN first_owner INTEGER NOT NULL DEFAULT 0;
