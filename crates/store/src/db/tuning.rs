//! Two switches of SQLite that no pragma reaches.
#![expect(unsafe_code, reason = "they exist only in SQLite's C interface")]

use std::{ffi::c_int, ptr::null_mut, sync::Once};

use libsqlite3_sys::{SQLITE_CONFIG_MEMSTATUS, SQLITE_DBCONFIG_ENABLE_QPSG, sqlite3_config, sqlite3_db_config};
use sqlx::SqliteConnection;

/// SQLite counts its memory under one lock for all threads. Call this before opening a connection.
pub(crate) fn stop_counting_memory() {
    static ONCE: Once = Once::new();
    // SAFETY: the option takes one int. Whoever else opens a database in this crate waits here first, and once SQLite is
    // in use the call only returns an error.
    ONCE.call_once(|| _ = unsafe { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0 as c_int) });
}

/// Without this, a statement on a table with a partial index is parsed and planned again for each new value.
pub(crate) async fn keep_plans(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    let mut handle = connection.lock_handle().await?;
    // SAFETY: the handle is open and locked, and the option takes an int and a pointer that may be null.
    unsafe {
        sqlite3_db_config(handle.as_raw_handle().as_ptr(), SQLITE_DBCONFIG_ENABLE_QPSG, 1 as c_int, null_mut::<c_int>())
    };
    Ok(())
}
