//! One statement for two databases: text with placeholders, and values that both drivers can bind.

use std::{borrow::Cow, fmt::Write, str::FromStr};

use jiff::{Timestamp, civil::Date};
use sqlx::{AssertSqlSafe, FromRow, postgres::PgRow, sqlite::SqliteRow};

use super::{
    conn::{Conn, Native},
    error::{Result, StoreError},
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
    Timestamp => Int(|at| at.as_millisecond()),
    Date => Int(|day| i64::from(day.year()) * 10_000 + i64::from(day.month()) * 100 + i64::from(day.day())),
}

pub(crate) fn timestamp(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(corrupt)
}

pub(crate) fn day(number: i64) -> Result<Date> {
    Date::new((number / 10_000) as i16, (number / 100 % 100) as i8, (number % 100) as i8).map_err(corrupt)
}

pub(crate) fn named<T: FromStr<Err: ToString>>(text: &str) -> Result<T> {
    text.parse().map_err(corrupt)
}

pub(crate) fn corrupt(error: impl ToString) -> StoreError {
    StoreError::Corrupt(error.to_string())
}

/// A pattern for `LIKE $N ESCAPE '\'` that finds `text`, taken literally, anywhere.
pub(crate) fn containing(text: &str) -> String {
    format!("%{}%", text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"))
}

pub(crate) trait Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin> Row for T {}

pub(crate) struct Sql {
    /// With `$N` for the first `numbered` values, and a `?` for each of the rest.
    text: Cow<'static, str>,
    values: Vec<Value>,
    numbered: usize,
}

/// A server that has vanished without closing its connections is given up after this.
const LONGEST_STATEMENT: std::time::Duration = std::time::Duration::from_secs(60);

macro_rules! run {
    ($sql:ident, $conn:ident, $query:ident, |$bound:ident, $native:ident| $body:expr) => {
        match $conn.native() {
            Native::Sqlite($native) => {
                // SQLite takes quadratic time over `$N`, so a long statement should hold nothing but `?`.
                let $sql = if $sql.numbered == 0 { $sql } else { $sql.with_numbers() };
                run!(@bind $sql, $query, $bound, $body).await?
            }
            Native::Postgres($native, awaiting_reply) => {
                let $sql = $sql.with_numbers();
                *awaiting_reply = true;
                let reply = tokio::time::timeout(LONGEST_STATEMENT, run!(@bind $sql, $query, $bound, $body)).await;
                let reply = reply.map_err(|_| StoreError::Silent)?;
                *awaiting_reply = false;
                reply?
            }
        }
    };
    (@bind $sql:ident, $query:ident, $bound:ident, $body:expr) => {{
        let $bound = $sql.values.into_iter().fold(sqlx::$query(AssertSqlSafe($sql.text)), |query, value| match value {
            Value::Int(value) => query.bind(value),
            Value::Bool(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
            Value::Bytes(value) => query.bind(value),
        });
        $body
    }};
}

impl Sql {
    pub fn new(text: impl Into<Cow<'static, str>>, values: Vec<Value>) -> Self {
        Self { text: text.into(), numbered: values.len(), values }
    }

    fn with_numbers(mut self) -> Self {
        if self.numbered < self.values.len() {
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

    /// Returns how many rows were touched.
    pub async fn run(self, conn: &mut Conn) -> Result<u64> {
        let sql = self;
        Ok(run!(sql, conn, query, |query, native| async {
            query.execute(native).await.map(|done| done.rows_affected())
        }))
    }

    pub async fn all<T: Row>(self, conn: &mut Conn) -> Result<Vec<T>> {
        let sql = self;
        Ok(run!(sql, conn, query_as, |query, native| query.fetch_all(native)))
    }

    pub async fn optional<T: Row>(self, conn: &mut Conn) -> Result<Option<T>> {
        Ok(self.all(conn).await?.into_iter().next())
    }

    /// For a read alone. It stops at the first row, so SQLite's thread wakes the caller only once.
    pub async fn first<T: Row>(self, conn: &mut Conn) -> Result<Option<T>> {
        let sql = self;
        Ok(run!(sql, conn, query_as, |query, native| query.fetch_optional(native)))
    }

    pub async fn one<T: Row>(self, conn: &mut Conn) -> Result<T> {
        self.optional(conn).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    pub async fn number(self, conn: &mut Conn) -> Result<i64> {
        Ok(self.one::<(i64,)>(conn).await?.0)
    }

    /// Reads rows as `R` and converts each.
    pub async fn all_as<R: Row, T: TryFrom<R, Error = StoreError>>(self, conn: &mut Conn) -> Result<Vec<T>> {
        self.all::<R>(conn).await?.into_iter().map(T::try_from).collect()
    }
}
