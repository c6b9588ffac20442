-- What checkpoints have stored and Kafka has not yet confirmed. `offsets` says where a partition's first one begins.
CREATE TABLE pending (
    topic TEXT NOT NULL,
    partition INTEGER NOT NULL,
    next_offset INTEGER NOT NULL,  -- where this one ends
    time REAL NOT NULL,
    rows BLOB NOT NULL,            -- MessagePack: each sink's rows, by its name
    PRIMARY KEY (topic, partition, next_offset)
);

-- Lifetime counts of live templates, with those of the templates that they superseded.
ALTER TABLE counts RENAME TO former_counts;
CREATE TABLE counts (
    template_id TEXT NOT NULL,
    service TEXT NOT NULL,
    level TEXT NOT NULL,
    labels TEXT NOT NULL,          -- a JSON object with sorted keys
    number INTEGER NOT NULL,       -- stands for this row in `history` and `origins`, and is never used again
    events INTEGER NOT NULL,
    first_seen REAL NOT NULL,      -- these two by the events' times
    last_seen REAL NOT NULL,
    last_counted REAL NOT NULL,    -- by the clock
    example1 TEXT,                 -- "topic partition offset", the newest first
    example2 TEXT,
    example3 TEXT,
    bytes INTEGER NOT NULL,        -- of its events; format 1 kept none
    PRIMARY KEY (template_id, service, level, labels)
) WITHOUT ROWID;
INSERT INTO counts
SELECT template_id, service, level, '{}', row_number() OVER (), events,
       coalesce(min(first_seen, c.last_seen), c.last_seen), c.last_seen, c.last_seen, example1, example2, example3, 0
FROM former_counts c LEFT JOIN templates ON id = template_id;
DROP TABLE former_counts;
INSERT INTO meta SELECT 'last_number', count(*) FROM counts;

-- The same by the minute and by the hour. migrations.py fills it from `activity`, and drops that.
CREATE TABLE history (
    step INTEGER NOT NULL,         -- 60 or 3600; and 1, for the last minutes
    start INTEGER NOT NULL,        -- seconds since 1970
    cells BLOB NOT NULL,           -- each number's events; see cells.pxi
    PRIMARY KEY (step, start)
);

-- Numbers that have left `counts`, and may still stand in `history`.
CREATE TABLE former_numbers (
    number INTEGER PRIMARY KEY,
    successor INTEGER              -- the number that has its events now, if any has
);
CREATE INDEX former_numbers_by_successor ON former_numbers (successor) WHERE successor IS NOT NULL;

CREATE TABLE origins (
    number INTEGER PRIMARY KEY,
    summary BLOB NOT NULL          -- MessagePack: see history/origins.py
);

-- What Prometheus is shown. These counts never move.
ALTER TABLE series RENAME TO former_series;
CREATE TABLE series (
    template_id TEXT NOT NULL,
    service TEXT NOT NULL,
    level TEXT NOT NULL,
    labels TEXT NOT NULL,
    events INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    held_until REAL NOT NULL,      -- shown as 0 until then; 0 once released
    last_active REAL NOT NULL,
    score REAL NOT NULL,           -- recent events, as of last_active
    PRIMARY KEY (template_id, service, level, labels)
) WITHOUT ROWID;
INSERT INTO series SELECT template_id, service, level, '{}', events, 0, held_until, last_active, score FROM former_series;
DROP TABLE former_series;

-- What the configuration says of its pins. One has a row in `templates` only once it has a past.
CREATE TABLE pins (
    template_id TEXT PRIMARY KEY,
    owner TEXT,
    runbook TEXT,
    muted INTEGER NOT NULL,
    patterns TEXT NOT NULL         -- a JSON array of their texts, without the slots' names
) WITHOUT ROWID;

-- What Prometheus is shown of the values in pins' named slots and fields.
CREATE TABLE pinned_values (
    name TEXT NOT NULL,            -- the pin's
    slot TEXT NOT NULL,
    kind TEXT NOT NULL,            -- seconds, bytes, number, values or skipped
    value TEXT NOT NULL,           -- of `values`; the reason of `skipped`
    counts TEXT NOT NULL,          -- a JSON array: a histogram's count in each bucket, or the one count
    sum REAL NOT NULL,
    held_until REAL NOT NULL,
    last_active REAL NOT NULL,
    PRIMARY KEY (name, slot, kind, value)
) WITHOUT ROWID;
