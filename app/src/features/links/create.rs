//! A new link as it is typed, and the server function that makes it.

use leptos::prelude::*;
use linkwren_domain::links::{destination::with_scheme, utm};
use serde::{Deserialize, Serialize};

use crate::web::{FormOutcome, Problem};

/// The form's fields, as typed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub long_url: String,
    pub alias: String,
    /// Blank for the default.
    pub domain: String,
    pub title: String,
    pub tags: String,
    /// Blank for never, a preset, or "date".
    pub expiry: String,
    pub expires_at: String,
    pub utm_source: String,
    pub utm_medium: String,
    pub utm_campaign: String,
    pub utm_term: String,
    pub utm_content: String,
}

/// Where the form's links can go.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Place {
    /// The workspace's name, and the path of its list of links.
    pub workspace: String,
    pub path: String,
    /// The hosts to choose from, the default first, each with whether its aliases are free.
    pub domains: Vec<(String, bool)>,
    /// There are more than these, so one is typed.
    pub has_more: bool,
    /// What follows a host in a short link: any port, and a slash.
    pub after_host: String,
}

impl Place {
    /// `None` for a host that is not among these.
    pub fn is_free(&self, host: &str) -> Option<bool> {
        self.domains.iter().find(|(known, _)| known == host).map(|(_, is_free)| *is_free)
    }
}

type Slot = fn(&mut Draft) -> &mut String;

pub const UTM_FIELDS: [(&str, &str, &str, Slot); 5] = [
    ("utm_source", "Source", "newsletter", |draft| &mut draft.utm_source),
    ("utm_medium", "Medium", "email", |draft| &mut draft.utm_medium),
    ("utm_campaign", "Campaign", "spring-sale", |draft| &mut draft.utm_campaign),
    ("utm_term", "Term", "", |draft| &mut draft.utm_term),
    ("utm_content", "Content", "", |draft| &mut draft.utm_content),
];

impl Draft {
    /// The URL with its scheme and campaign parameters. The preview and the server both use this.
    pub fn destination(&self) -> String {
        let mut draft = self.clone();
        let values = UTM_FIELDS.map(|(name, _, _, slot)| (name, std::mem::take(slot(&mut draft))));
        utm::apply(&with_scheme(&self.long_url), &values.each_ref().map(|(name, value)| (*name, value.as_str())))
    }

    pub fn has_campaign(&self) -> bool {
        let mut draft = self.clone();
        UTM_FIELDS.iter().any(|(_, _, _, slot)| !slot(&mut draft).is_empty())
    }
}

/// `once` is a random token that makes a repeated post one link, on any node.
#[server(prefix = "/fn", endpoint = "create_link")]
pub async fn create_link(
    #[server(default)] draft: Draft,
    #[server(default)] once: String,
    #[server(default)] workspace: String,
) -> Result<FormOutcome, Problem> {
    use std::hash::{DefaultHasher, Hash, Hasher};

    use linkwren_domain::{
        Error,
        links::{LinkInput, NewLink},
    };

    use super::parse::{parse_time, split_tags};

    let context = crate::web::request_context()?.enter(&workspace).await;
    let (actor, services) = (context.actor()?, context.services);
    linkwren_domain::links::slips::refuse_slips(&draft.long_url)?;
    let (expires_at, lifetime_hours) = match draft.expiry.as_str() {
        "" => (None, None),
        "date" => (Some(parse_time("expires_at", &draft.expires_at, &services.config.zone_of(&actor))?), None),
        hours => {
            (None, Some(hours.parse().map_err(|_| Error::invalid("expires_at", "Choose an expiry from the list."))?))
        }
    };
    // The same form sent twice is one link. After Back and an edit, it is another.
    let mut typed = DefaultHasher::new();
    format!("{draft:?}").hash(&mut typed);
    let key = (!once.is_empty()).then(|| format!("form:{once}:{:x}", typed.finish()));
    let input = LinkInput {
        long_url: Some(draft.destination()),
        title: Some(draft.title),
        tags: Some(split_tags(&draft.tags)),
        expires_at: Some(expires_at),
        ..LinkInput::default()
    };
    let new = NewLink {
        input,
        alias: Some(draft.alias),
        domain: Some(draft.domain).filter(|host| !host.is_empty()),
        lifetime_hours,
    };
    let link = services.links.create(&actor, new, key.as_deref()).await?;
    Ok(FormOutcome::redirect(crate::ui::href(&crate::web::path_in(&actor, "/"), [("created", link.name().as_str())])))
}
