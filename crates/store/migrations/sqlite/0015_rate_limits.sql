-- Only used on Postgres.
CREATE TABLE rate_limits (
    digest BLOB PRIMARY KEY,
    whole_at BIGINT NOT NULL
);
