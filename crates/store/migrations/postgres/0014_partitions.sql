-- Links by id. Once the mappings are partitioned, `links` has only those on their way and the names that were chosen.
CREATE VIEW whole_links AS SELECT id, code, folded_alias, folded_import, destination, creator_id, created_at FROM links;

-- The servers that hold mappings. One without a remainder has been left, and is still to be emptied.
CREATE TABLE partitions (
    name TEXT PRIMARY KEY,
    address TEXT NOT NULL,
    remainder BIGINT
);
