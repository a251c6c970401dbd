-- When each allowance will be whole again, in microseconds. A crash only makes them all whole.
CREATE UNLOGGED TABLE rate_limits (
    digest BYTEA PRIMARY KEY,
    whole_at BIGINT NOT NULL
);
