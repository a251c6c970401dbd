ALTER TABLE accounts ADD COLUMN is_proven BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE accounts ADD COLUMN totp_secret BLOB;
-- The half minute of the last code that was taken.
ALTER TABLE accounts ADD COLUMN totp_step BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN muted TEXT NOT NULL DEFAULT '';
-- While groups at the provider give more, `own_role` is what there would be without them.
ALTER TABLE accounts ADD COLUMN own_role TEXT;
ALTER TABLE members ADD COLUMN own_role TEXT;
ALTER TABLE members ADD COLUMN is_from_group BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    account_id BIGINT NOT NULL,
    PRIMARY KEY (issuer, subject),
    UNIQUE (account_id, issuer)
);

CREATE TABLE recovery_codes (
    account_id BIGINT NOT NULL,
    secret_hash BLOB NOT NULL,
    PRIMARY KEY (account_id, secret_hash)
);

-- Those in which an account has signed in. Each has an allowance of guesses to itself.
CREATE TABLE known_browsers (
    account_id BIGINT NOT NULL,
    secret_hash BLOB NOT NULL,
    last_at BIGINT NOT NULL,
    PRIMARY KEY (account_id, secret_hash)
);

ALTER TABLE sessions ADD COLUMN account_id BIGINT;
UPDATE sessions SET account_id = json_extract(data, '$.account.id');
CREATE INDEX sessions_by_account ON sessions (account_id, expires_at);

-- A link's second secret, which is made when it is mailed, and so proves the address.
ALTER TABLE passes ADD COLUMN mailed_hash BLOB;
CREATE INDEX passes_by_mailed_hash ON passes (mailed_hash) WHERE mailed_hash IS NOT NULL;
CREATE INDEX passes_by_email ON passes (email);

ALTER TABLE audit ADD COLUMN network TEXT;
ALTER TABLE audit ADD COLUMN topic TEXT NOT NULL DEFAULT 'moderation';
ALTER TABLE audit ADD COLUMN workspace_id BIGINT;
CREATE INDEX audit_by_workspace ON audit (workspace_id, id) WHERE workspace_id IS NOT NULL;
CREATE INDEX audit_by_topic ON audit (topic, id);

-- Mail. `letter` is JSON. A row that is done with loses it and its `due_at`, and counts against the limits for a day.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recipient TEXT NOT NULL,
    mailbox TEXT NOT NULL,
    kind TEXT NOT NULL,
    sender_id BIGINT,
    letter TEXT,
    queued_at BIGINT NOT NULL,
    due_at BIGINT,
    attempts BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_by_mailbox ON outbox (mailbox, kind, queued_at);
CREATE INDEX outbox_by_sender ON outbox (sender_id, queued_at) WHERE sender_id IS NOT NULL;

-- What moderation has done that a workspace's owners have had no note of.
CREATE TABLE untold (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    workspace_id BIGINT NOT NULL,
    what TEXT NOT NULL,
    reason TEXT NOT NULL
);
ALTER TABLE link_health ADD COLUMN is_told BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE cases ADD COLUMN is_told BOOLEAN NOT NULL DEFAULT FALSE;
