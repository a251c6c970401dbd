use jiff::Timestamp;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct NewLink {
    pub long_url: String,
    pub alias: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// An expiry counted from creation, so that a repeated request is still the same request.
    pub lifetime_hours: Option<u32>,
    pub title: Option<String>,
    pub tags: Vec<String>,
}

/// `None` leaves a field as it is.
#[derive(Clone, Debug, Default)]
pub struct LinkPatch {
    pub disabled: Option<bool>,
    /// `Some(None)` removes the expiry.
    pub expires_at: Option<Option<Timestamp>>,
    /// A blank title removes it.
    pub title: Option<String>,
    pub tags: Option<Vec<String>>,
    pub long_url: Option<String>,
}
