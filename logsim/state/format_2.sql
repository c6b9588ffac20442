-- What checkpoints have stored and Kafka has not yet confirmed. `offsets` says where a partition's first one begins.
CREATE TABLE pending (
    topic TEXT NOT NULL,
    partition INTEGER NOT NULL,
    next_offset INTEGER NOT NULL,  -- where this one ends
    time REAL NOT NULL,
    rows BLOB NOT NULL,            -- MessagePack: each sink's rows, by its name
    PRIMARY KEY (topic, partition, next_offset)
) STRICT;
