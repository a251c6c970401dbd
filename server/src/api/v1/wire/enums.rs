use linkwren_domain::{accounts, analytics, audit, links, moderation, webhooks, workspaces};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Declares an enum, and its conversions to and from the domain's. A variant that one of them lacks does not compile.
macro_rules! wire_enum {
    ($(#[$doc:meta])* $name:ident for $domain:ty { $($variant:ident),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            $($variant),+
        }

        impl From<$domain> for $name {
            fn from(value: $domain) -> Self {
                match value {
                    $(<$domain>::$variant => Self::$variant),+
                }
            }
        }

        impl From<$name> for $domain {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant),+
                }
            }
        }
    };
}

wire_enum! {
    /// How a link answers its visitors. A `live` link redirects, a `warned` one shows a warning first, a
    /// `scheduled` one answers 404, and the others 410. One that is `scheduled`, `expired` or `used_up` may have a fallback.
    Status for links::Status { Live, Warned, Disabled, Scheduled, Expired, UsedUp, TakenDown, Deleted }
}

wire_enum! {
    /// The order of a list of links: newest first, or most clicked first.
    Sort for links::Sort { Newest, Clicks }
}

wire_enum! { HealthState for links::HealthState { Ok, Unknown, Broken } }

wire_enum! { ReportSort for analytics::ReportSort { Clicks, UniqueVisitors, Bots, CreatedAt } }

wire_enum! { Severity for moderation::Severity { Low, Medium, High } }

wire_enum! { Category for moderation::Category { Phishing, Malware, Spam, Trademark, Other } }

wire_enum! {
    /// How far a replacement has got. `applying` and `undoing` end by themselves.
    Stage for links::replacement::Stage { Preview, Applying, Applied, Undoing, Undone }
}

wire_enum! {
    /// What a replacement has done to a link. An undo leaves one that was `changed` either `restored` or `kept`.
    Outcome for links::replacement::Outcome { Planned, Skipped, Changed, Restored, Kept }
}

wire_enum! {
    /// What an entry of the audit log is about. More may be added.
    Topic for audit::Topic { Moderation, SignIn, Account, Workspace, Key, Webhook, Domain, Export, System }
}

wire_enum! { MemberRole for workspaces::MemberRole { Viewer, Editor, Owner } }

wire_enum! { KeyScope for accounts::KeyScope { Read, Create, Write } }

wire_enum! { DeliveryState for webhooks::DeliveryState { Pending, Delivered, Failed } }
