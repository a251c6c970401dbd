-- A link is suspended if its owner is. `link_state.suspended` is neither read nor written from here on.
CREATE INDEX accounts_suspended ON accounts (id) WHERE suspended;

-- The latest hand-over of each account's links. `stopped` says why one ended early.
CREATE TABLE hand_overs (
    from_id BIGINT PRIMARY KEY,
    to_id BIGINT NOT NULL,
    actor_id BIGINT NOT NULL,
    moved BIGINT NOT NULL,
    total BIGINT NOT NULL,
    finished BOOLEAN NOT NULL,
    stopped TEXT
);

-- Links that were screened against other lists than those in force when they were written.
CREATE TABLE rescreens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id BIGINT NOT NULL
);
-- Feeds give entries that they did not give before, so each is swept again.
DELETE FROM options WHERE name LIKE 'swept:%';

-- The codes that were generated for some rows of a file, kept until all its rows are in. `file` is its digest.
CREATE TABLE imported_ranges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id BIGINT NOT NULL,
    file BLOB NOT NULL,
    last_row BIGINT NOT NULL,
    first_row BIGINT NOT NULL,
    codes TEXT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX imported_ranges_by_file ON imported_ranges (account_id, file, last_row);
ALTER TABLE uploads ADD COLUMN links_added BIGINT NOT NULL DEFAULT 0;

-- A change that stops or warns about a link, which a cache in front is told of first.
ALTER TABLE changes ADD COLUMN is_urgent BOOLEAN NOT NULL DEFAULT FALSE;

-- The clock's last reading, and how much of its movement no running server has witnessed.
CREATE TABLE clock (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    seen_at BIGINT NOT NULL,
    skew BIGINT NOT NULL
);
INSERT INTO clock (id, seen_at, skew) SELECT 1, alive_at, 0 FROM counter;

-- What is failing on each node, so that any of them can show it.
CREATE TABLE dependency_failures (
    node TEXT NOT NULL,
    dependency TEXT NOT NULL,
    name TEXT NOT NULL,
    cause TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
