//! What a request says of a link, alone or in a batch.

use linkwren_domain::{
    Error, Result,
    links::{
        LinkInput, NewLink,
        routing::{self, RoutingInput},
    },
};
use linkwren_services::links::Reuse;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    extract::{present, timestamp},
    wire::{Rule, Side},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateLink {
    /// Required. An absolute `http` or `https` URL of at most 8,192 bytes.
    long_url: Option<String>,
    /// A code of your choice: letters, digits, `-` and `_`; 8 to 64 characters, or 3 to 7 with a hyphen. On a
    /// domain with `free_aliases`: 1 to 64 letters and digits of any script, with `-`, `_`, `.` and `/` inside.
    alias: Option<String>,
    /// The hostname of the domain that the link stays on for good. Left out: the workspace's default, else the main one.
    domain: Option<String>,
    /// When the link stops working.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// At most 500 characters.
    title: Option<String>,
    /// At most 20, of 200 characters each.
    tags: Option<Vec<String>>,
    /// Up to 50. The first whose conditions all hold decides where a visitor goes.
    #[schema(value_type = Option<Vec<Rule>>)]
    rules: Option<Vec<routing::Rule>>,
    /// 2 to 10 sides, for the visitors whom no rule takes. A visitor keeps their side.
    #[schema(value_type = Option<Vec<Side>>)]
    split: Option<Vec<routing::Side>>,
    /// Adds the short link's query to the destination's.
    forward_query: Option<bool>,
    /// Until then the link answers 404.
    #[schema(format = DateTime)]
    starts_at: Option<String>,
    /// After this many the link answers 410. Machines use none, and do not learn the destination.
    max_clicks: Option<i64>,
    /// Visitors must give it: 1 to 256 characters. It is never sent back.
    password: Option<String>,
    /// Answers while the link is scheduled, expired or used up.
    fallback_url: Option<String>,
    /// While true, nothing but a moderator changes how the link answers.
    locked: Option<bool>,
    /// Answers 200 with the workspace's live link that has this destination, domain and settings, if there is one. An
    /// alias, a title and tags must match if they are given. A link with a password never does.
    reuse: Option<bool>,
    /// Another name for `long_url`.
    url: Option<String>,
    /// Another name for `alias`.
    name: Option<String>,
}

fn either(names: [&str; 2], first: Option<String>, second: Option<String>) -> Result<Option<String>> {
    match (first, second) {
        (Some(first), Some(second)) if first != second => Err(Error::invalid(
            names[0],
            format!("{} and {} are one field, but they differ. Give one.", names[0], names[1]),
        )),
        (first, second) => Ok(first.or(second)),
    }
}

impl CreateLink {
    pub fn parse(self) -> Result<(NewLink, Option<Reuse>)> {
        let long_url = either(["long_url", "url"], self.long_url, self.url)?
            .ok_or_else(|| Error::invalid("long_url", "Give the URL to shorten as long_url."))?;
        let alias = either(["alias", "name"], self.alias, self.name)?;
        let input = LinkInput {
            long_url: Some(long_url),
            title: self.title,
            tags: self.tags,
            expires_at: Some(self.expires_at.map(|at| timestamp("expires_at", &at)).transpose()?),
            disabled: None,
            locked: self.locked,
            routing: RoutingInput {
                rules: self.rules,
                split: self.split,
                forward_query: self.forward_query,
                starts_at: self.starts_at.map(|at| timestamp("starts_at", &at)).transpose()?.map(Some),
                max_clicks: self.max_clicks.map(Some),
                password: self.password.map(Some),
                fallback_url: self.fallback_url.map(Some),
            },
        };
        let new = NewLink { input, alias, domain: self.domain, lifetime_hours: None };
        Ok((new, (self.reuse == Some(true)).then_some(Reuse::Exact)))
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateLink {
    /// A new destination. The short link stays the same.
    long_url: Option<String>,
    /// Switches the link off, or on again.
    disabled: Option<bool>,
    /// Null removes the expiry.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Option<String>>,
    /// Null removes the title.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    title: Option<Option<String>>,
    /// Replaces all the tags.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    tags: Option<Option<Vec<String>>>,
    /// Replaces all the rules.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<Rule>>)]
    rules: Option<Option<Vec<routing::Rule>>>,
    /// Replaces the split. Null or an empty list removes it.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<Side>>)]
    split: Option<Option<Vec<routing::Side>>>,
    forward_query: Option<bool>,
    /// Null removes the start.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Option<String>>,
    /// Clicks count from when the link got a limit. Null removes it, and forgets the count.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<i64>)]
    max_clicks: Option<Option<i64>>,
    /// Null removes the password.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    password: Option<Option<String>>,
    /// Null removes the fallback.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    fallback_url: Option<Option<String>>,
    /// Only an owner of the link's workspace unlocks it, in a request that changes nothing else of how it answers.
    locked: Option<bool>,
    /// Moves the link, with its figures, to the workspace of this name. The key's holder must be an owner where the link
    /// is, and an editor or an owner where it goes. Its share link stops working.
    workspace: Option<String>,
}

impl UpdateLink {
    /// With the workspace that it is to move to.
    pub fn parse(self) -> Result<(LinkInput, Option<String>)> {
        let time = |field: &str, at: Option<Option<String>>| {
            at.map(|at| at.map(|at| timestamp(field, &at)).transpose()).transpose()
        };
        let input = LinkInput {
            disabled: self.disabled,
            locked: self.locked,
            routing: RoutingInput {
                rules: self.rules.map(Option::unwrap_or_default),
                split: self.split.map(Option::unwrap_or_default),
                forward_query: self.forward_query,
                starts_at: time("starts_at", self.starts_at)?,
                max_clicks: self.max_clicks,
                password: self.password,
                fallback_url: self.fallback_url,
            },
            expires_at: time("expires_at", self.expires_at)?,
            title: self.title.map(Option::unwrap_or_default),
            tags: self.tags.map(Option::unwrap_or_default),
            long_url: self.long_url,
        };
        Ok((input, self.workspace))
    }
}
