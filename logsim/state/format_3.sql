-- By the clock. It is 0 for a series that came with the first backlog, or that was known before it was counted here.
ALTER TABLE counts ADD COLUMN first_read REAL NOT NULL DEFAULT 0;
