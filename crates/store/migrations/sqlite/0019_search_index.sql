-- The links up to this id are in the index or in its queue. There is no row until there are enough links to need one.
CREATE TABLE search_mark (link_id BIGINT NOT NULL);

-- `indexed` is the outdated text that the index still holds for the link.
CREATE TABLE search_queue (
    link_id INTEGER PRIMARY KEY,
    indexed TEXT
);
CREATE INDEX search_queue_outdated ON search_queue (link_id) WHERE indexed IS NOT NULL;

-- Which links have which runs of three characters. An erased destination must not linger in it.
CREATE VIRTUAL TABLE search_index USING fts5 (
    search, content = '', detail = none, columnsize = 0, tokenize = 'trigram case_sensitive 1'
);
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER listing_added AFTER INSERT ON listings
WHEN new.link_id <= (SELECT link_id FROM search_mark) AND NOT EXISTS (SELECT 1 FROM search_queue WHERE link_id = new.link_id)
BEGIN
    INSERT INTO search_queue VALUES (new.link_id, NULL);
END;

CREATE TRIGGER listing_changed AFTER UPDATE OF search ON listings
WHEN old.search <> new.search AND old.link_id <= (SELECT link_id FROM search_mark)
    AND NOT EXISTS (SELECT 1 FROM search_queue WHERE link_id = old.link_id)
BEGIN
    INSERT INTO search_queue VALUES (old.link_id, old.search);
END;
