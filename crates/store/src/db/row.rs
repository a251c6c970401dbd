//! A row from either database, whose columns are read by name, straight into the domain's types.

use jiff::{Timestamp, civil::Date};
use linkwren_domain::{
    accounts::{KeyScope, Purpose, Role},
    audit::Topic,
    domains::DomainFile,
    ids::{
        AccountId, ApiKeyId, AuditEntryId, CaseId, DecisionId, DeliveryId, DomainId, ImportId, LinkId, OneTimeLinkId,
        ReplacementId, ReportId, UploadId, WebhookId, WorkspaceId,
    },
    imports::ImportStage,
    links::{
        EditKind, HealthState, Status, Threat, Verdict,
        replacement::{Outcome, Stage, UrlChange},
        routing::Routing,
    },
    moderation::{Effect, Severity, WordKind},
    workspaces::MemberRole,
};
use sqlx::{Decode, Postgres, Row as _, Sqlite, Type, postgres::PgRow, sqlite::SqliteRow};

use super::error::{Result, corrupt};

pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn get<T: Column>(&self, name: &str) -> Result<T> {
        T::from_stored(match self {
            Self::Sqlite(row) => row.try_get(name)?,
            Self::Postgres(row) => row.try_get(name)?,
        })
    }

    /// The value of a row that has only one.
    pub(super) fn scalar<T: Column>(&self) -> Result<T> {
        T::from_stored(match self {
            Self::Sqlite(row) => row.try_get(0)?,
            Self::Postgres(row) => row.try_get(0)?,
        })
    }
}

/// A type that a column can be read as.
pub(crate) trait Column: Sized {
    type Stored: for<'r> Decode<'r, Sqlite> + Type<Sqlite> + for<'r> Decode<'r, Postgres> + Type<Postgres>;

    fn from_stored(stored: Self::Stored) -> Result<Self>;
}

impl<T: Column> Column for Option<T> {
    type Stored = Option<T::Stored>;

    fn from_stored(stored: Self::Stored) -> Result<Self> {
        stored.map(T::from_stored).transpose()
    }
}

macro_rules! columns {
    ($($stored:ty as $($type:ty),+ => $convert:expr;)+) => {$($(
        impl Column for $type {
            type Stored = $stored;

            fn from_stored(stored: $stored) -> Result<Self> {
                $convert(stored)
            }
        }
    )+)+};
}

columns! {
    i64 as i64 => Ok;
    bool as bool => Ok;
    String as String => Ok;
    Vec<u8> as Vec<u8> => Ok;
    i64 as AccountId, ApiKeyId, AuditEntryId, CaseId, DecisionId, LinkId, OneTimeLinkId, ReportId => |id| Ok(Self(id));
    i64 as DeliveryId, DomainId, ImportId, ReplacementId, WebhookId, WorkspaceId => |id| Ok(Self(id));
    String as DomainFile, HealthState, ImportStage, KeyScope, MemberRole, Outcome, Stage, Topic => |name: String| name.parse().map_err(corrupt);
    String as Box<Routing>, Vec<UrlChange> => |json: String| serde_json::from_str(&json).map_err(corrupt);
    String as UploadId => |id| Ok(Self(id));
    String as EditKind, Effect, Purpose, Role, Status, Threat, Verdict, WordKind => |name: String| name.parse().map_err(corrupt);
    i64 as Severity => |rank| Ok(Self::ALL.get(rank as usize).copied().unwrap_or(Self::High));
    i64 as Timestamp => |milliseconds| Self::from_millisecond(milliseconds).map_err(corrupt);
    i64 as Date => |yyyymmdd: i64| Self::new((yyyymmdd / 10_000) as i16, (yyyymmdd / 100 % 100) as i8, (yyyymmdd % 100) as i8).map_err(corrupt);
}
