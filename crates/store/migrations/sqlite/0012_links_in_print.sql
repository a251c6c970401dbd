-- What the last check of a link's destinations found. A change to them removes the row.
CREATE TABLE link_health (
    link_id INTEGER PRIMARY KEY,
    health TEXT NOT NULL,
    health_detail TEXT NOT NULL,
    health_checked_at BIGINT NOT NULL,
    failing_since BIGINT
);
CREATE INDEX link_health_broken ON link_health (link_id) WHERE health = 'broken';
CREATE INDEX link_state_locked ON link_state (link_id) WHERE locked;

-- The missing codes that people ask for most.
CREATE TABLE misprints (
    domain_id BIGINT NOT NULL,
    spelling TEXT NOT NULL,
    visits BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    PRIMARY KEY (domain_id, spelling)
);

-- The links that were made of misprints, and follow the edits of those that were meant.
CREATE TABLE misprint_links (
    meant_id BIGINT NOT NULL,
    link_id BIGINT NOT NULL,
    PRIMARY KEY (meant_id, link_id)
);
CREATE INDEX misprint_links_by_link ON misprint_links (link_id);
