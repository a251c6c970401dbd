-- Like `imported_clicks`, for machines.
ALTER TABLE listings ADD COLUMN imported_bots BIGINT NOT NULL DEFAULT 0;

-- A file that has added links. `file` is its digest. `actor_id` began its undo or redo, which has got to `after_link`.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id BIGINT NOT NULL,
    file BLOB NOT NULL,
    name TEXT NOT NULL,
    made_by TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    stage TEXT NOT NULL,
    links BIGINT NOT NULL DEFAULT 0,
    disabled BIGINT NOT NULL DEFAULT 0,
    actor_id BIGINT NOT NULL DEFAULT 0,
    after_link BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX imports_by_owner ON imports (owner_id, id);
CREATE INDEX imports_by_file ON imports (file);
CREATE INDEX imports_under_way ON imports (id) WHERE stage IN ('undoing', 'redoing');

-- Its links, in runs of ids. `marks` has a digit for each, which is 1 if the undo has disabled it.
CREATE TABLE imported_links (
    import_id BIGINT NOT NULL,
    first_link BIGINT NOT NULL,
    marks TEXT NOT NULL,
    PRIMARY KEY (import_id, first_link)
);
CREATE INDEX imported_links_by_link ON imported_links (first_link);

-- What imports from `source` have put into a link's rollups: in all, and on the last of their days.
CREATE TABLE imported_days (
    link_id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    clicks BIGINT NOT NULL,
    bots BIGINT NOT NULL,
    last_day BIGINT,
    last_clicks BIGINT NOT NULL,
    last_bots BIGINT NOT NULL
);
