-- `events` are names, with a space between. A secret is kept as it is, since it signs.
CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id BIGINT NOT NULL,
    url TEXT NOT NULL,
    events TEXT NOT NULL,
    secret BLOB NOT NULL,
    former_secret BLOB,
    rotated_at BIGINT,
    created_at BIGINT NOT NULL,
    off_reason TEXT,
    failing_since BIGINT,
    -- Of the deliveries that are due, as the worker last measured.
    waiting_bytes BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX webhooks_by_owner ON webhooks (owner_id);

-- The outbox, and the record of what became of it. A row that is done with loses its `due_at`.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    event_type TEXT NOT NULL,
    link_id BIGINT,
    bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    due_at BIGINT,
    attempts BIGINT NOT NULL DEFAULT 0,
    tried_at BIGINT,
    status BIGINT,
    reply TEXT,
    data TEXT NOT NULL
);
CREATE INDEX deliveries_due ON deliveries (webhook_id, due_at, id, bytes) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_done ON deliveries (webhook_id, tried_at) WHERE due_at IS NULL;
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_by_link ON deliveries (link_id) WHERE link_id IS NOT NULL;
CREATE INDEX deliveries_by_age ON deliveries (created_at);

-- Rows are added, so that writers share no lock, and the worker adds them up.
CREATE TABLE dropped_events (
    webhook_id BIGINT NOT NULL,
    events BIGINT NOT NULL
);
CREATE INDEX dropped_events_by_webhook ON dropped_events (webhook_id);

-- What a batch with an idempotency key answered, as JSON.
CREATE TABLE batch_keys (
    account_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    expires_at BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    results TEXT NOT NULL,
    PRIMARY KEY (account_id, name)
);
