-- Imported codes that have the shape of generated ones, which the scanner filter must let pass. `seq` is the entry of
-- the change feed that announced them.
CREATE TABLE lookalikes (
    seq BIGINT NOT NULL,
    code TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (seq, code)
);

CREATE TABLE import_quota (
    account_id BIGINT PRIMARY KEY,
    day BIGINT NOT NULL,
    used BIGINT NOT NULL
);

-- Files from the dashboard. They are kept here for a day, so that any node can go on with one.
CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    account_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    stage TEXT NOT NULL,
    report TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

-- The file, and its result sheet, in deflated pieces.
CREATE TABLE upload_parts (
    upload_id TEXT NOT NULL REFERENCES uploads (id) ON DELETE CASCADE,
    is_result BOOLEAN NOT NULL,
    part BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (upload_id, is_result, part)
);
