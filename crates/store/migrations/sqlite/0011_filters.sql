-- A workspace's clicks on one day and domain. It is one of three things: the sum of its links' rollups; in `links`, the ids
-- of the few that there are; or, with a random number in `stale`, a note that they must be added up again.
CREATE TABLE workspace_rollups (
    owner_id BIGINT NOT NULL,
    day BIGINT NOT NULL,
    domain_id BIGINT NOT NULL,
    stale BIGINT,
    links BLOB,
    clicks BIGINT,
    bots BIGINT,
    visitors BLOB,
    detail BLOB,
    PRIMARY KEY (owner_id, day, domain_id)
) WITHOUT ROWID;
INSERT INTO workspace_rollups (owner_id, day, domain_id, stale)
SELECT DISTINCT i.owner_id, r.day, i.domain_id, 0 FROM rollups r JOIN listings i ON i.link_id = r.link_id;
CREATE INDEX workspace_rollups_stale ON workspace_rollups (owner_id, day, domain_id) WHERE stale IS NOT NULL;

-- Until it has been tried from the archive.
ALTER TABLE click_days ADD COLUMN predates_filters BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE click_days SET predates_filters = TRUE;

CREATE TABLE campaign_shares (
    owner_id BIGINT NOT NULL,
    folded_tag TEXT NOT NULL,
    token TEXT NOT NULL UNIQUE,
    shared_by BIGINT NOT NULL,
    PRIMARY KEY (owner_id, folded_tag)
);

ALTER TABLE accounts ADD COLUMN time_zone TEXT;
