-- The links up to this id are in the index or in its queue. There is no row until there are enough links to need one.
CREATE TABLE search_mark (link_id BIGINT NOT NULL);

CREATE TABLE search_queue (link_id BIGINT PRIMARY KEY);

-- A copy, since each click that `listings` counts would enter its text into an index there again.
CREATE TABLE search_index (
    link_id BIGINT PRIMARY KEY,
    search TEXT NOT NULL
);

CREATE FUNCTION queue_added_listings() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO search_queue SELECT link_id FROM added WHERE link_id <= (SELECT link_id FROM search_mark) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER listing_added AFTER INSERT ON listings REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION queue_added_listings();

-- Also above the mark, which may be moving. The update locks the row, so it is not taken before this edit can be read.
CREATE FUNCTION queue_changed_listing() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO search_queue SELECT NEW.link_id FROM search_mark ON CONFLICT (link_id) DO UPDATE SET link_id = NEW.link_id;
    RETURN NULL;
END $$;
-- With partitions, a deletion erases a destination that is in a column of its own.
CREATE TRIGGER listing_changed AFTER UPDATE OF search ON listings
FOR EACH ROW WHEN (OLD.search <> NEW.search OR NEW.standing = 'deleted') EXECUTE FUNCTION queue_changed_listing();
