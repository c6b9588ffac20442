-- A released format never changes: add the next file, which migrates it.
-- All must run on SQLite 3.34, as on RHEL 9. Releases 0.1 and 0.2 made these tables STRICT, which needs 3.37.
CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value NOT NULL                 -- with no type, so that text which looks like a number stays text
) WITHOUT ROWID;

CREATE TABLE templates (
    id TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    name TEXT,                     -- of a pinned template
    fingerprint TEXT NOT NULL,     -- 16 hex digits
    first_seen REAL NOT NULL,
    last_seen REAL NOT NULL,       -- when this row was written; `counts` may know a later time
    successor TEXT                 -- the live template that superseded this one
);
CREATE INDEX templates_by_successor ON templates (successor) WHERE successor IS NOT NULL;

-- Lifetime counts of live templates, with those of the templates that they superseded.
CREATE TABLE counts (
    template_id TEXT NOT NULL,
    service TEXT NOT NULL,
    level TEXT NOT NULL,
    events INTEGER NOT NULL,
    last_seen REAL NOT NULL,
    example1 TEXT,                 -- "topic partition offset", the newest first
    example2 TEXT,
    example3 TEXT,
    PRIMARY KEY (template_id, service, level)
) WITHOUT ROWID;

-- The same by the minute (seconds since 1970 over 60), for the last hour.
CREATE TABLE activity (
    template_id TEXT NOT NULL,
    minute INTEGER NOT NULL,
    events INTEGER NOT NULL,
    PRIMARY KEY (template_id, minute)
) WITHOUT ROWID;

-- What Prometheus is shown. These counts never move.
CREATE TABLE series (
    template_id TEXT NOT NULL,
    service TEXT NOT NULL,
    level TEXT NOT NULL,
    events INTEGER NOT NULL,
    held_until REAL NOT NULL,      -- shown as 0 until then; 0 once released
    last_active REAL NOT NULL,
    score REAL NOT NULL,           -- recent events, as of last_active
    PRIMARY KEY (template_id, service, level)
) WITHOUT ROWID;

CREATE TABLE counters (
    name TEXT NOT NULL,
    reason TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (name, reason)
) WITHOUT ROWID;

CREATE TABLE offsets (
    topic TEXT NOT NULL,
    partition INTEGER NOT NULL,
    next_offset INTEGER NOT NULL,
    cluster_id TEXT NOT NULL,      -- these two are empty where the broker gave none
    topic_id TEXT NOT NULL,
    PRIMARY KEY (topic, partition)
) WITHOUT ROWID;
