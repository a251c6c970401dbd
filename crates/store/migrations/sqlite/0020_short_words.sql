-- The index's runs in order, so that a shorter word is found as the beginning of some.
CREATE VIRTUAL TABLE search_runs USING fts5vocab (search_index, instance);

-- For that, each text is indexed with two more characters at its end.
INSERT INTO search_index (search_index) VALUES ('delete-all');
DELETE FROM search_queue;
DELETE FROM search_mark;
