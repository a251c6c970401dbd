-- `visitors` is a sketch and `detail` holds the hours and breakdowns. The clicks crate knows their formats.
CREATE TABLE rollups (
    link_id BIGINT NOT NULL,
    day BIGINT NOT NULL,
    clicks BIGINT NOT NULL,
    bots BIGINT NOT NULL,
    visitors BLOB NOT NULL,
    detail BLOB NOT NULL,
    PRIMARY KEY (link_id, day)
) WITHOUT ROWID;

-- What it takes to compare a day's rollups with its archive.
CREATE TABLE click_days (
    day BIGINT PRIMARY KEY,
    counted BIGINT NOT NULL DEFAULT 0,
    rebuilt_through BIGINT,
    repaired_from BIGINT
);

-- Writes that are already in the rollups, so that a repeat counts nothing.
CREATE TABLE applied_batches (
    id BIGINT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- Read-only links to a link's figures. The token is kept so that the owner can copy it again; it opens nothing that
-- this database does not show anyway.
CREATE TABLE shares (
    link_id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE
);
