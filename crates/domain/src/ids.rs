/// A counter value. It is never used twice, not even after a restore.
pub type LinkId = i64;
pub type AccountId = i64;
