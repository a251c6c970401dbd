-- With ClickHouse: the batches that it holds and that are not yet in the rollups. `earliest` is the time of the first click.
CREATE TABLE click_batches (
    id BIGINT PRIMARY KEY,
    day BIGINT NOT NULL,
    earliest BIGINT NOT NULL,
    -- The number of the fold that is taking it in.
    fold BIGINT
);

-- The number of the day's latest fold and, while that is under way, the last link that it has finished.
ALTER TABLE click_days ADD COLUMN fold BIGINT NOT NULL DEFAULT 0;
ALTER TABLE click_days ADD COLUMN fold_after BIGINT;
ALTER TABLE click_days ADD COLUMN fold_replaces BOOLEAN NOT NULL DEFAULT FALSE;
