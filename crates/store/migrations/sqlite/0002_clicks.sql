CREATE TABLE rollups (
    link_id BIGINT NOT NULL,
    day BIGINT NOT NULL,
    clicks BIGINT NOT NULL,
    bots BIGINT NOT NULL,
    PRIMARY KEY (link_id, day)
) WITHOUT ROWID;

-- Writes that are already in the rollups, so that a repeat counts nothing.
CREATE TABLE applied_batches (
    id BIGINT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
