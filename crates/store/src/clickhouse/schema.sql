CREATE TABLE IF NOT EXISTS rollups (
    link Int64, day Int64, version UInt64, clicks Int64, bots Int64, visitors String, detail String
) ENGINE = ReplacingMergeTree(version) PARTITION BY intDiv(day, 10) ORDER BY (link, day) SETTINGS index_granularity = 256;

CREATE TABLE IF NOT EXISTS increments (
    batch Int64, link Int64, added_clicks Int64, added_bots Int64, bytes Int64,
    clicks Int64, bots Int64, visitors String, detail String
) ENGINE = MergeTree PARTITION BY batch ORDER BY link SETTINGS index_granularity = 1024
