-- A link's rules, split, start, limit, password and fallback, as JSON. The three after it are copies, for filters.
ALTER TABLE link_state ADD COLUMN routing TEXT;
ALTER TABLE link_state ADD COLUMN starts_at BIGINT;
ALTER TABLE link_state ADD COLUMN max_clicks BIGINT;
ALTER TABLE link_state ADD COLUMN has_fallback BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE link_state ADD COLUMN clicks_used BIGINT NOT NULL DEFAULT 0;
ALTER TABLE link_state ADD COLUMN locked BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX link_state_by_start ON link_state (starts_at) WHERE starts_at IS NOT NULL;
CREATE INDEX link_state_limited ON link_state (max_clicks) WHERE max_clicks IS NOT NULL;

-- A link with several destinations has them all here, and none in `listings.target`.
CREATE TABLE link_targets (
    link_id BIGINT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (link_id, target)
);
CREATE INDEX link_targets_by_target ON link_targets (target, link_id);

-- Find and replace in destinations. `stopped` says why a stage ended early.
CREATE TABLE replacements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id BIGINT NOT NULL,
    actor_id BIGINT NOT NULL,
    old_text TEXT NOT NULL,
    new_text TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    stage TEXT NOT NULL,
    stopped TEXT
);
CREATE INDEX replacements_by_owner ON replacements (owner_id, id);
CREATE INDEX replacements_under_way ON replacements (id) WHERE stage IN ('applying', 'undoing');

-- `changes` is JSON.
CREATE TABLE replaced_links (
    replacement_id BIGINT NOT NULL,
    link_id BIGINT NOT NULL,
    changes TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT,
    PRIMARY KEY (replacement_id, link_id)
);
CREATE INDEX replaced_links_by_link ON replaced_links (link_id);
