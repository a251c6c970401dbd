-- One row for each link, account or list entry that has ever been looked at. It is opened again by new evidence.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT NOT NULL UNIQUE,
    link_id BIGINT,
    title TEXT NOT NULL,
    summary TEXT NOT NULL,
    is_open BOOLEAN NOT NULL,
    severity BIGINT NOT NULL,
    reporters BIGINT NOT NULL DEFAULT 0,
    opened_at BIGINT NOT NULL,
    -- Counts decisions, so that one made on a stale page is refused.
    revision BIGINT NOT NULL DEFAULT 0,
    announced BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX cases_open ON cases (id) WHERE is_open;

-- Reports and appeals. Like findings, they keep the destination as it was, whatever becomes of the link.
CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id BIGINT NOT NULL,
    reporter BLOB NOT NULL,
    category TEXT NOT NULL,
    details TEXT,
    destination TEXT,
    at BIGINT NOT NULL,
    settled BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX reports_by_case ON reports (case_id, id);

-- What screening found. A row stays once it is cleared, which keeps the same finding from coming back.
CREATE TABLE findings (
    link_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    case_id BIGINT NOT NULL,
    effect TEXT NOT NULL,
    detail TEXT NOT NULL,
    destination TEXT NOT NULL,
    at BIGINT NOT NULL,
    cleared BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (link_id, name)
);
CREATE INDEX findings_by_case ON findings (case_id, link_id);
CREATE INDEX findings_by_name ON findings (name, link_id);

CREATE TABLE rules (
    pattern TEXT PRIMARY KEY,
    allows BOOLEAN NOT NULL,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    at BIGINT NOT NULL,
    swept BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE alias_words (
    word TEXT PRIMARY KEY,
    kind TEXT NOT NULL
);
INSERT INTO alias_words (word, kind) SELECT column1, 'reserved' FROM (VALUES
    ('abuse'), ('account'), ('admin'), ('administrator'), ('api'), ('billing'), ('dashboard'), ('linkwren'), ('login'),
    ('logout'), ('moderator'), ('official'), ('password'), ('passwordreset'), ('register'), ('report'), ('resetpassword'),
    ('security'), ('settings'), ('signin'), ('signup'), ('support'), ('unsubscribe'), ('verify')
) AS words;
INSERT INTO alias_words (word, kind) SELECT column1, 'brand' FROM (VALUES
    ('adobe'), ('amazon'), ('apple'), ('appleid'), ('bankofamerica'), ('barclays'), ('binance'), ('chase'), ('citibank'),
    ('coinbase'), ('dhl'), ('docusign'), ('dropbox'), ('ebay'), ('facebook'), ('fedex'), ('gmail'), ('google'), ('hsbc'),
    ('icloud'), ('instagram'), ('linkedin'), ('mastercard'), ('metamask'), ('microsoft'), ('netflix'), ('office365'),
    ('onedrive'), ('outlook'), ('paypal'), ('santander'), ('sharepoint'), ('spotify'), ('usps'), ('venmo'),
    ('wellsfargo'), ('whatsapp'), ('yahoo')
) AS words;
INSERT INTO alias_words (word, kind) SELECT column1, 'profanity' FROM (VALUES
    ('arse'), ('ass'), ('bastard'), ('bitch'), ('cunt'), ('nigger'), ('porn'), ('shit'), ('slut'), ('twat'), ('wank'),
    ('whore')
) AS words;
INSERT INTO alias_words (word, kind) SELECT column1, 'fragment' FROM (VALUES
    ('asshole'), ('bullshit'), ('cocksuck'), ('dickhead'), ('faggot'), ('fuck'), ('shithead')
) AS words;

CREATE TABLE alias_grants (
    name TEXT NOT NULL,
    account_id BIGINT NOT NULL REFERENCES accounts (id),
    PRIMARY KEY (account_id, name)
);

-- When outside services were last asked about a link, and when they must be asked next, if that is fixed.
CREATE TABLE link_checks (
    link_id INTEGER PRIMARY KEY,
    checked_at BIGINT,
    due_at BIGINT
);
CREATE INDEX link_checks_due ON link_checks (due_at) WHERE due_at IS NOT NULL;

-- The clicks of the busiest links over the last day, in slots of five minutes that start at `at`.
CREATE TABLE traffic (
    link_id BIGINT NOT NULL,
    at BIGINT NOT NULL,
    clicks BIGINT NOT NULL,
    PRIMARY KEY (link_id, at)
) WITHOUT ROWID;
CREATE INDEX traffic_by_time ON traffic (at);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    deed TEXT NOT NULL,
    subject TEXT,
    title TEXT NOT NULL,
    destination TEXT,
    reason TEXT NOT NULL,
    search TEXT NOT NULL
);
CREATE INDEX audit_by_subject ON audit (subject, id);
CREATE TRIGGER audit_is_never_updated BEFORE UPDATE ON audit
BEGIN
    SELECT RAISE(ABORT, 'the audit log is append-only');
END;
CREATE TRIGGER audit_is_never_deleted BEFORE DELETE ON audit
BEGIN
    SELECT RAISE(ABORT, 'the audit log is append-only');
END;
