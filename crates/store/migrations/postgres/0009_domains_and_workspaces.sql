-- The main domain is 0, and its host is a setting. On any other, `links.code` and its two folded forms begin with the
-- domain's id and the character 1F, so that `links` and its indexes stay as they are.
CREATE TABLE domains (
    id BIGINT PRIMARY KEY,
    host TEXT,
    name TEXT,
    root_redirect TEXT,
    root_hold TEXT,
    not_found_redirect TEXT,
    not_found_hold TEXT,
    fallback_to_main BOOLEAN NOT NULL DEFAULT FALSE,
    free_aliases BOOLEAN NOT NULL DEFAULT FALSE,
    closed BOOLEAN NOT NULL DEFAULT FALSE
);
INSERT INTO domains (id) VALUES (0);

-- Every hostname, a domain's own among them.
CREATE TABLE domain_hosts (
    host TEXT PRIMARY KEY,
    domain_id BIGINT NOT NULL
);

CREATE TABLE domain_workspaces (
    domain_id BIGINT NOT NULL,
    workspace_id BIGINT NOT NULL,
    PRIMARY KEY (domain_id, workspace_id)
);

CREATE TABLE domain_files (
    domain_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (domain_id, name)
);

CREATE TABLE default_domains (
    workspace_id BIGINT PRIMARY KEY,
    domain_id BIGINT NOT NULL
);

-- Teams, whose ids are negative. A personal workspace has no row, and has its account's id. From here on these hold a
-- workspace's id: every `owner_id`, both ends of `hand_overs`, and `account_id` in `uploads` and `imported_ranges`.
CREATE TABLE workspaces (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    folded_name TEXT COLLATE "C" NOT NULL UNIQUE,
    created_by BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Why it is suspended.
    suspension TEXT
);
CREATE INDEX workspaces_suspended ON workspaces (id) WHERE suspension IS NOT NULL;

CREATE TABLE members (
    workspace_id BIGINT NOT NULL,
    account_id BIGINT NOT NULL REFERENCES accounts (id),
    role TEXT NOT NULL,
    since BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, account_id)
);
CREATE INDEX members_by_account ON members (account_id, workspace_id);

ALTER TABLE accounts ADD COLUMN is_service BOOLEAN NOT NULL DEFAULT FALSE;
-- Without a team, a key acts in its holder's personal workspace.
ALTER TABLE api_keys ADD COLUMN team_id BIGINT;
ALTER TABLE api_keys ADD COLUMN scope TEXT NOT NULL DEFAULT 'write';
ALTER TABLE api_keys ADD COLUMN expires_at BIGINT;
CREATE INDEX api_keys_by_team ON api_keys (team_id) WHERE team_id IS NOT NULL;
ALTER TABLE passes ADD COLUMN team_id BIGINT;
ALTER TABLE passes ADD COLUMN member_role TEXT;
ALTER TABLE shares ADD COLUMN shared_by BIGINT;
ALTER TABLE shares ADD COLUMN sharer_has_left BOOLEAN NOT NULL DEFAULT FALSE;
-- Only the links with this tag, which is folded.
ALTER TABLE hand_overs ADD COLUMN tag TEXT;

ALTER TABLE listings ADD COLUMN domain_id BIGINT NOT NULL DEFAULT 0;
-- Who made the link for a team, or brought it there.
ALTER TABLE listings ADD COLUMN maker_id BIGINT;
CREATE INDEX listings_by_domain ON listings (domain_id) WHERE domain_id <> 0;
CREATE INDEX listings_by_maker ON listings (maker_id, link_id) WHERE maker_id IS NOT NULL;

-- A free alias can be spelled like any imported code, and must not take its visitors.
UPDATE links SET folded_import = LOWER(code)
WHERE folded_alias IS NULL AND folded_import IS NULL AND LENGTH(code) <= 64 AND code !~ '^[0-9A-Za-z]{7}$';
