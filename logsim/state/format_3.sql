-- Lifetime counts of live templates, with those of the templates that they superseded.
ALTER TABLE counts RENAME TO former_counts;
CREATE TABLE counts (
    template_id TEXT NOT NULL,
    service TEXT NOT NULL,
    level TEXT NOT NULL,
    labels TEXT NOT NULL,          -- a JSON object with sorted keys
    number INTEGER NOT NULL,       -- stands for this row in `history`, and is never used again
    events INTEGER NOT NULL,
    first_seen REAL NOT NULL,      -- these two by the events' times
    last_seen REAL NOT NULL,
    last_counted REAL NOT NULL,    -- by the clock
    bytes INTEGER NOT NULL,        -- of its events; format 1 kept none
    first_read REAL NOT NULL,      -- by the clock; 0 if it came with the first backlog, or was known before
    PRIMARY KEY (template_id, service, level, labels)
) WITHOUT ROWID;
INSERT INTO counts
SELECT template_id, service, level, labels, number, events, first_seen, last_seen, last_counted, bytes, 0
FROM former_counts;
DROP TABLE former_counts;

-- The series' sampled events that had a duration, and their sum. They are shown as 0 until `timed_held_until`.
ALTER TABLE series ADD COLUMN timed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN timed_held_until REAL NOT NULL DEFAULT 0;

ALTER TABLE offsets ADD COLUMN origin TEXT NOT NULL DEFAULT '';  -- see daemon/kafka/offsets.py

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
