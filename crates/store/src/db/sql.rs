//! One statement for two databases: text with placeholders, and values that both drivers can bind.

use std::{borrow::Cow, fmt::Write};

use jiff::{Timestamp, civil::Date};
use linkwren_domain::ids::{
    AccountId, ApiKeyId, AuditEntryId, CaseId, DecisionId, DeliveryId, DomainId, ImportId, LinkId, OneTimeLinkId,
    ReplacementId, ReportId, UploadId, WebhookId, WorkspaceId,
};
use sqlx::AssertSqlSafe;

use super::{
    conn::{Conn, Native},
    error::{Result, StoreError},
    row::{Column, Row},
};

/// `sql!("SELECT ... WHERE a = $1", value)`. The text is always a literal of ours; values only ever travel as binds.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::db::sql::Sql::new($text, vec![$($crate::db::sql::Value::from($value)),*])
    };
}
pub(crate) use sql;

/// In one statement. Each length is a statement of its own to prepare and cache.
pub(crate) const MOST_ROWS: usize = 100;

pub(crate) enum Value {
    Int(Option<i64>),
    Bool(Option<bool>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

/// One column of many rows. Only Postgres takes it.
enum Array {
    Int(Vec<Option<i64>>),
    Bool(Vec<Option<bool>>),
    Text(Vec<Option<String>>),
    Bytes(Vec<Option<Vec<u8>>>),
}

impl Array {
    fn of(value: Value) -> Self {
        match value {
            Value::Int(value) => Self::Int(vec![value]),
            Value::Bool(value) => Self::Bool(vec![value]),
            Value::Text(value) => Self::Text(vec![value]),
            Value::Bytes(value) => Self::Bytes(vec![value]),
        }
    }

    fn push(&mut self, value: Value) {
        match (self, value) {
            (Self::Int(all), Value::Int(value)) => all.push(value),
            (Self::Bool(all), Value::Bool(value)) => all.push(value),
            (Self::Text(all), Value::Text(value)) => all.push(value),
            (Self::Bytes(all), Value::Bytes(value)) => all.push(value),
            _ => debug_assert!(false, "a column has one type"),
        }
    }
}

macro_rules! values {
    ($($type:ty => $variant:ident($convert:expr),)+) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl From<Option<$type>> for Value {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }
    )+};
}

values! {
    i64 => Int(std::convert::identity),
    usize => Int(|number| i64::try_from(number).unwrap_or(i64::MAX)),
    bool => Bool(std::convert::identity),
    String => Text(std::convert::identity),
    &str => Text(str::to_owned),
    &[u8] => Bytes(<[u8]>::to_vec),
    Vec<u8> => Bytes(std::convert::identity),
    AccountId => Int(|id| id.0),
    ApiKeyId => Int(|id| id.0),
    AuditEntryId => Int(|id| id.0),
    CaseId => Int(|id| id.0),
    DecisionId => Int(|id| id.0),
    DeliveryId => Int(|id| id.0),
    DomainId => Int(|id| id.0),
    ImportId => Int(|id| id.0),
    WebhookId => Int(|id| id.0),
    WorkspaceId => Int(|id| id.0),
    ReplacementId => Int(|id| id.0),
    ReportId => Int(|id| id.0),
    LinkId => Int(|id| id.0),
    OneTimeLinkId => Int(|id| id.0),
    &UploadId => Text(|id| id.0.clone()),
    Timestamp => Int(|at| at.as_millisecond()),
    Date => Int(day_number),
}

/// YYYYMMDD.
pub(crate) fn day_number(day: Date) -> i64 {
    i64::from(day.year()) * 10_000 + i64::from(day.month()) * 100 + i64::from(day.day())
}

/// A pattern for `LIKE $N ESCAPE '\'` that finds `text`, taken literally, anywhere.
pub(crate) fn containing(text: &str) -> String {
    format!("%{}%", text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"))
}

/// Makes a value from a row.
type ReadRow<T> = fn(&Row) -> Result<T>;

pub(crate) struct Sql {
    /// With `$N` for the first `numbered` values, and a `?` for each of the rest.
    text: Cow<'static, str>,
    values: Vec<Value>,
    numbered: usize,
    /// Bound after the values.
    arrays: Vec<Array>,
}

/// A server that has vanished without closing its connections is given up after this.
const LONGEST_STATEMENT: std::time::Duration = std::time::Duration::from_secs(60);

macro_rules! run {
    ($sql:ident, $conn:ident, |$bound:ident, $native:ident, $row:ident| $body:expr) => {
        match $conn.native()? {
            Native::Sqlite($native) => {
                // SQLite takes quadratic time over `$N`, so a long statement should hold nothing but `?`.
                let $sql = if $sql.numbered == 0 { $sql } else { $sql.with_numbers() };
                let $row = Row::Sqlite;
                let $bound = run!(@bind $sql);
                $body.await?
            }
            Native::Postgres($native, awaiting_reply) => {
                let ($sql, $row) = ($sql.with_numbers(), Row::Postgres);
                *awaiting_reply = true;
                let $bound = $sql.arrays.into_iter().fold(run!(@bind $sql), |query, array| match array {
                    Array::Int(values) => query.bind(values),
                    Array::Bool(values) => query.bind(values),
                    Array::Text(values) => query.bind(values),
                    Array::Bytes(values) => query.bind(values),
                });
                let reply = tokio::time::timeout(LONGEST_STATEMENT, $body).await;
                let reply = reply.map_err(|_| StoreError::Silent)?;
                *awaiting_reply = false;
                reply?
            }
        }
    };
    (@bind $sql:ident) => {
        $sql.values.into_iter().fold(sqlx::query(AssertSqlSafe($sql.text)), |query, value| match value {
            Value::Int(value) => query.bind(value),
            Value::Bool(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
            Value::Bytes(value) => query.bind(value),
        })
    };
}

impl Conn {
    /// Inserts rows of named values. Where `key` is there already, it updates all the other columns but those `kept`.
    /// There must be at least one row.
    pub(crate) fn upsert(
        &self,
        table: &'static str,
        key: &'static str,
        kept: &[&str],
        rows: impl IntoIterator<Item = impl AsRef<[(&'static str, Value)]> + IntoIterator<Item = (&'static str, Value)>>,
    ) -> Sql {
        let mut rows = rows.into_iter().peekable();
        let names: Vec<&str> = rows.peek().into_iter().flat_map(AsRef::as_ref).map(|(name, _)| *name).collect();
        let updated = names.iter().filter(|name| **name != key && !kept.contains(name));
        let updates: Vec<String> = updated.map(|name| format!("{name} = excluded.{name}")).collect();

        let mut upsert = Sql::new(format!("INSERT INTO {table} ({}) ", names.join(", ")), Vec::new());
        upsert.table(self, rows.map(|row| row.into_iter().map(|(_, value)| value)));
        upsert.text.to_mut().push_str(&format!(" ON CONFLICT ({key}) DO UPDATE SET {}", updates.join(", ")));
        upsert
    }
}

impl Sql {
    pub fn new(text: impl Into<Cow<'static, str>>, values: Vec<Value>) -> Self {
        Self { text: text.into(), numbered: values.len(), values, arrays: Vec::new() }
    }

    fn with_numbers(mut self) -> Self {
        if self.numbered < self.values.len() + self.arrays.len() {
            let mut text = String::with_capacity(self.text.len() * 2);
            for (number, piece) in (self.numbered + 1..).zip(self.text.split_inclusive('?')) {
                // Writing to memory does not fail.
                let _ = match piece.strip_suffix('?') {
                    Some(before) => write!(text, "{before}${number}"),
                    None => text.write_str(piece),
                };
            }
            self.text = text.into();
        }
        self
    }

    pub fn push(&mut self, text: &'static str) -> &mut Self {
        self.text.to_mut().push_str(text);
        self
    }

    /// Appends a placeholder for `value`.
    pub fn bind(&mut self, value: impl Into<Value>) -> &mut Self {
        self.values.push(value.into());
        self.push("?")
    }

    /// Appends `(?, ?, ...)`. There must be at least one value.
    pub fn list(&mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> &mut Self {
        for (index, value) in values.into_iter().enumerate() {
            self.push(if index == 0 { "(" } else { ", " }).bind(value);
        }
        self.push(")")
    }

    /// Appends the rows of a `VALUES` clause. There must be at least one.
    pub fn rows<const N: usize>(&mut self, rows: impl IntoIterator<Item = [Value; N]>) -> &mut Self {
        for (index, row) in rows.into_iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " }).list(row);
        }
        self
    }

    /// Appends a query that gives these rows, of which there must be one. No value may be bound after it. Postgres gets
    /// an array for each column, as it would set up an expression for each value of a `VALUES`.
    pub fn table(&mut self, conn: &Conn, rows: impl IntoIterator<Item = impl IntoIterator<Item = Value>>) -> &mut Self {
        let mut rows = rows.into_iter();
        if !conn.is_postgres() {
            rows.enumerate()
                .for_each(|(index, row)| _ = self.push(if index == 0 { "VALUES " } else { ", " }).list(row));
            return self;
        }
        self.arrays = rows.next().into_iter().flatten().map(Array::of).collect();
        rows.for_each(|row| std::iter::zip(&mut self.arrays, row).for_each(|(array, value)| array.push(value)));
        (0..self.arrays.len())
            .for_each(|index| _ = self.push(if index == 0 { "SELECT * FROM UNNEST(?" } else { ", ?" }));
        self.push(")")
    }

    /// Returns how many rows were touched.
    pub async fn run(self, conn: &mut Conn) -> Result<u64> {
        let sql = self;
        Ok(run!(sql, conn, |query, native, _row| async {
            query.execute(native).await.map(|done| done.rows_affected())
        }))
    }

    async fn fetch_all(self, conn: &mut Conn) -> Result<Vec<Row>> {
        let sql = self;
        Ok(run!(sql, conn, |query, native, row| query.map(row).fetch_all(native)))
    }

    async fn fetch_first(self, conn: &mut Conn) -> Result<Option<Row>> {
        let sql = self;
        Ok(run!(sql, conn, |query, native, row| query.map(row).fetch_optional(native)))
    }

    pub async fn all<T>(self, conn: &mut Conn, read: ReadRow<T>) -> Result<Vec<T>> {
        self.fetch_all(conn).await?.iter().map(read).collect()
    }

    pub async fn optional<T>(self, conn: &mut Conn, read: ReadRow<T>) -> Result<Option<T>> {
        self.fetch_all(conn).await?.first().map(read).transpose()
    }

    /// For a read alone. It stops at the first row, so SQLite's thread wakes the caller only once.
    pub async fn first<T>(self, conn: &mut Conn, read: ReadRow<T>) -> Result<Option<T>> {
        self.fetch_first(conn).await?.as_ref().map(read).transpose()
    }

    pub async fn one<T>(self, conn: &mut Conn, read: ReadRow<T>) -> Result<T> {
        self.optional(conn, read).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    /// For a statement that gives one column.
    pub async fn scalars<T: Column>(self, conn: &mut Conn) -> Result<Vec<T>> {
        self.all(conn, Row::scalar).await
    }

    pub async fn optional_scalar<T: Column>(self, conn: &mut Conn) -> Result<Option<T>> {
        self.optional(conn, Row::scalar).await
    }

    pub async fn scalar<T: Column>(self, conn: &mut Conn) -> Result<T> {
        self.one(conn, Row::scalar).await
    }

    pub async fn number(self, conn: &mut Conn) -> Result<i64> {
        self.scalar(conn).await
    }
}
