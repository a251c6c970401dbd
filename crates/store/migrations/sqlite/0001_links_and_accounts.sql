-- Times are Unix milliseconds. Days are numbers of the form YYYYMMDD.

CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value BLOB NOT NULL
);

-- What admins set in the dashboard.
CREATE TABLE options (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE counter (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    next_value BIGINT NOT NULL,
    alive_at BIGINT NOT NULL
);

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    deactivated BOOLEAN NOT NULL DEFAULT FALSE,
    suspended BOOLEAN NOT NULL DEFAULT FALSE,
    signed_itself_up BOOLEAN NOT NULL,
    session_epoch BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id BIGINT NOT NULL REFERENCES accounts (id),
    secret_hash BLOB NOT NULL UNIQUE,
    name TEXT NOT NULL,
    hint TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    last_used_at BIGINT
);
CREATE INDEX api_keys_by_account ON api_keys (account_id);

-- One-time links: set-up, invitations and password resets.
CREATE TABLE passes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    secret_hash BLOB NOT NULL UNIQUE,
    purpose TEXT NOT NULL,
    email TEXT,
    role TEXT NOT NULL,
    issued_by BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    id_hash BLOB PRIMARY KEY,
    data TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Written once. Deletion erases the destination; nothing removes a row. The id is a counter value.
CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    folded_alias TEXT,
    -- An imported code keeps its case. If an alias could be spelled like it, this keeps that alias from being claimed.
    folded_import TEXT,
    destination TEXT,
    creator_id BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX links_by_alias ON links (folded_alias) WHERE folded_alias IS NOT NULL;
CREATE INDEX links_by_import ON links (folded_import) WHERE folded_import IS NOT NULL;

CREATE TABLE link_state (
    link_id INTEGER PRIMARY KEY,
    disabled BOOLEAN NOT NULL DEFAULT FALSE,
    deleted BOOLEAN NOT NULL DEFAULT FALSE,
    expires_at BIGINT,
    verdict TEXT,
    hold TEXT,
    advisory TEXT,
    advisory_until BIGINT,
    suspended BOOLEAN NOT NULL DEFAULT FALSE,
    replacement TEXT
);

-- All that lists need, off the redirect path. `standing`, `expires_at` and `search` are copies, kept so that a
-- filter reads one table. `target` is the canonical destination with its host reversed, so that a domain or a URL
-- prefix is one range of the index.
CREATE TABLE listings (
    link_id INTEGER PRIMARY KEY,
    owner_id BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    clicks BIGINT NOT NULL DEFAULT 0,
    -- The part of `clicks` that another shortener counted.
    imported_clicks BIGINT NOT NULL DEFAULT 0,
    -- The last day for which the link has a rollup.
    active_on BIGINT,
    standing TEXT NOT NULL,
    expires_at BIGINT,
    title TEXT,
    tags TEXT NOT NULL,
    target TEXT,
    search TEXT NOT NULL
);
CREATE INDEX listings_by_activity ON listings (owner_id, active_on, link_id) WHERE active_on IS NOT NULL;
CREATE INDEX listings_by_target ON listings (target, link_id);
CREATE INDEX listings_held ON listings (owner_id) WHERE standing IN ('warned', 'taken_down');
CREATE INDEX listings_by_age ON listings (owner_id, created_at, link_id);
CREATE INDEX listings_by_clicks ON listings (owner_id, clicks, link_id);

CREATE TABLE link_tags (
    owner_id BIGINT NOT NULL,
    folded_tag TEXT NOT NULL,
    link_id BIGINT NOT NULL,
    PRIMARY KEY (owner_id, folded_tag, link_id)
) WITHOUT ROWID;

CREATE TABLE link_history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    what TEXT NOT NULL,
    old_value TEXT,
    new_value TEXT
);
CREATE INDEX link_history_by_link ON link_history (link_id, id);

CREATE TABLE idempotency_keys (
    account_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    link_id BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (account_id, name)
) WITHOUT ROWID;
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

-- The change feed. An entry without a link concerns them all. The nonce tells a restored feed from the one it replaced.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY,
    nonce BIGINT NOT NULL,
    link_id BIGINT,
    at BIGINT NOT NULL
);
INSERT INTO changes (seq, nonce, at) VALUES (0, 0, 0);

CREATE TABLE nodes (
    name TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);
