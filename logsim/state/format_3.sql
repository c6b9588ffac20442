-- By the clock. It is 0 for a series that came with the first backlog, or that was known before it was counted here.
ALTER TABLE counts ADD COLUMN first_read REAL NOT NULL DEFAULT 0;

-- The series' sampled events that had a duration, and their sum. They are shown as 0 until `timed_held_until`.
ALTER TABLE series ADD COLUMN timed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN timed_held_until REAL NOT NULL DEFAULT 0;

DROP TABLE origins;                -- the sample says where events came from

-- The events that were chosen in each minute, with their values. See sample_table.py and sample_rows.py.
CREATE TABLE sample (
    tier INTEGER NOT NULL,
    start INTEGER NOT NULL,        -- seconds since 1970
    size INTEGER NOT NULL,         -- of the rows, unpacked
    rows BLOB NOT NULL
);
CREATE INDEX sample_by_start ON sample (start, tier, size);
CREATE INDEX sample_by_tier ON sample (tier, start, size);
