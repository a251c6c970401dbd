//! The fields of a link that its owner sets. Creation, edits and imports all check them here, and nowhere else.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::{destination::Destination, model::Link, routing::RoutingInput, state::LinkState};
use crate::{
    accounts::Actor,
    error::{Error, Result},
    ids::{DomainId, LinkId},
    text,
    text::fold,
    urls::BaseUrls,
};

pub const MAX_TITLE: usize = 500;
pub const MAX_TAG: usize = 200;
pub const MAX_TAGS: usize = 20;

/// The fields as a form, a request or a file gave them, not yet checked. `None` is a field that was left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct LinkInput {
    pub long_url: Option<String>,
    /// A blank one is no title.
    pub title: Option<String>,
    pub tags: Option<Vec<String>>,
    /// `Some(None)` is never.
    pub expires_at: Option<Option<Timestamp>>,
    pub disabled: Option<bool>,
    pub locked: Option<bool>,
    pub routing: RoutingInput,
}

/// The same fields, known to be valid.
#[derive(Clone, Debug)]
pub struct LinkFields {
    destination: Option<Destination>,
    title: Option<Option<String>>,
    tags: Option<Vec<String>>,
    expires_at: Option<Option<Timestamp>>,
    disabled: Option<bool>,
    locked: Option<bool>,
    routing: RoutingInput,
    password_hash: Option<Option<String>>,
}

impl LinkFields {
    pub fn parse(input: &LinkInput, urls: &BaseUrls) -> Result<Self> {
        let LinkInput { long_url, title, tags, expires_at, disabled, locked, routing } = input;
        Ok(Self {
            destination: long_url.as_deref().map(|url| parse_destination(url, urls)).transpose()?,
            title: title.as_deref().map(|title| text::line("title", title, MAX_TITLE)).transpose()?,
            tags: tags.as_ref().map(parse_tags).transpose()?,
            expires_at: expires_at.map(|at| at.map(to_milliseconds)),
            disabled: *disabled,
            locked: *locked,
            routing: routing.checked(&|url| parse_destination(url, urls))?,
            password_hash: routing.password.as_ref().is_some_and(Option::is_none).then_some(None),
        })
    }

    /// A new one, which takes effect only through [`Self::set_password_hash`].
    pub fn password(&self) -> Option<&str> {
        self.routing.password.as_ref()?.as_deref()
    }

    pub fn set_password_hash(&mut self, hash: String) {
        self.password_hash = Some(Some(hash));
    }

    /// Sets the fields that were given, and leaves the others as they are.
    pub fn apply_to(&self, link: &mut Link) {
        let Self { destination, title, tags, expires_at, disabled, locked, routing, password_hash } = self;
        if let Some(destination) = destination {
            link.set_destination(destination.as_str());
        }
        let mut routing = routing.applied_to(link.state.routing());
        set(&mut routing.password_hash, password_hash);
        link.state.set_routing(routing);
        set(&mut link.state.locked, locked);
        set(&mut link.title, title);
        set(&mut link.tags, tags);
        set(&mut link.state.expires_at, expires_at);
        set(&mut link.state.disabled, disabled);
    }

    /// A link with these fields, in the creator's workspace and on the main domain. It has no id or code yet.
    pub fn new_link(&self, creator: &Actor, created_at: Timestamp) -> Link {
        let mut link = Link {
            id: LinkId::NONE,
            domain: DomainId::MAIN,
            host: None,
            code: String::new(),
            is_alias: false,
            original: self.destination().map(|destination| destination.as_str().to_owned()),
            owner: creator.workspace.id,
            workspace: creator.workspace.name.clone(),
            creator: creator.id,
            created_by: creator.name.clone(),
            maker: Some(creator.id).filter(|id| creator.workspace.id.is_team() && id.0 > 0),
            created_at: to_milliseconds(created_at),
            title: None,
            tags: Vec::new(),
            clicks: 0,
            imported_clicks: 0,
            imported_bots: 0,
            health: None,
            state: LinkState::default(),
        };
        self.apply_to(&mut link);
        link
    }

    pub fn destination(&self) -> Option<&Destination> {
        self.destination.as_ref()
    }

    pub fn required_destination(&self) -> Result<&Destination> {
        self.destination().ok_or_else(|| Error::invalid("long_url", "Give the URL to shorten."))
    }

    /// What no single field shows, of a link that they have been applied to.
    pub fn require_consistent(&self, link: &Link) -> Result<()> {
        let (routing, sets_start) = (link.state.routing(), self.routing.starts_at.is_some());
        let never_opens = routing.starts_at.zip(link.state.expires_at).is_some_and(|(start, end)| end <= start);
        if never_opens && (sets_start || self.expires_at.is_some()) {
            let field = if sets_start { "starts_at" } else { "expires_at" };
            return Err(Error::invalid(field, "The link would expire before it starts."));
        }
        routing.require_small()
    }

    /// An expiry that has passed may only be the `current` one, sent back along with other fields. Imports do not ask.
    pub fn require_future_expiry(&self, current: Option<Timestamp>, now: Timestamp) -> Result<()> {
        match self.expires_at.flatten() {
            Some(at) if at <= now && Some(at) != current => {
                Err(Error::invalid("expires_at", "The expiry is in the past. Choose a later time."))
            }
            _ => Ok(()),
        }
    }
}

fn set<T: Clone>(field: &mut T, given: &Option<T>) {
    if let Some(value) = given {
        field.clone_from(value);
    }
}

/// Cut to the precision that is stored, so that a link reads the same before and after it is saved.
fn to_milliseconds(at: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(at.as_millisecond()).unwrap_or(at)
}

/// Refuses one on the main short host.
pub fn parse_destination(url: &str, urls: &BaseUrls) -> Result<Destination> {
    let destination = Destination::parse(url)?;
    if urls.is_short_host(destination.url()) { Err(leads_back_here()) } else { Ok(destination) }
}

pub fn leads_back_here() -> Error {
    Error::invalid("long_url", "This is already a short link of this service. Give its destination instead.")
}

/// Blanks and repeats included.
const MAX_TAGS_GIVEN: usize = 1000;

/// Trims tags and drops blanks and repeats. Tags keep their spelling and are compared by [`fold`].
pub fn parse_tags<'a>(given: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>> {
    let mut kept: Vec<String> = Vec::new();
    for (index, tag) in given.into_iter().enumerate() {
        if index == MAX_TAGS_GIVEN {
            return Err(Error::invalid("tags", format!("Give at most {MAX_TAGS} tags, each once.")));
        }
        let Some(tag) = text::line("tag", tag, MAX_TAG).map_err(|error| error.on("tags"))? else { continue };
        if tag.contains([',', '|']) {
            return Err(Error::invalid("tags", "A tag cannot hold a comma or a |, which separate tags."));
        }
        if !kept.iter().any(|known| fold(known) == fold(&tag)) {
            kept.push(tag);
        }
        if kept.len() > MAX_TAGS {
            return Err(Error::invalid("tags", format!("A link has at most {MAX_TAGS} tags.")));
        }
    }
    Ok(kept)
}

impl LinkInput {
    /// For an import, where a long title is no reason to lose a link: puts text on one line and cuts it to its limits.
    /// Returns whether anything had to go.
    pub fn truncate_to_fit(&mut self) -> bool {
        let mut truncated = false;
        let mut fit = |text: &str, length: usize| {
            let line = text.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<&str>>().join(" ");
            truncated |= line.trim().chars().count() > length;
            format!("{:.length$}", line.trim()).trim_end().to_owned()
        };
        self.title = self.title.as_deref().map(|title| fit(title, MAX_TITLE));
        let Some(tags) = &mut self.tags else { return truncated };
        let mut seen = HashSet::new();
        *tags =
            tags.iter().map(|tag| fit(tag, MAX_TAG)).filter(|tag| !tag.is_empty() && seen.insert(fold(tag))).collect();
        truncated |= tags.len() > MAX_TAGS;
        tags.truncate(MAX_TAGS);
        truncated
    }
}

/// A request for a link: its fields, and what can be chosen only at creation.
#[derive(Clone, Debug, Default)]
pub struct NewLink {
    pub input: LinkInput,
    pub alias: Option<String>,
    /// A hostname. Without one, the workspace's default.
    pub domain: Option<String>,
    /// An expiry counted from creation, so that a repeated request is still the same request.
    pub lifetime_hours: Option<u32>,
}

impl NewLink {
    /// The input of a link that is made at this time.
    pub fn input_at(&self, now: Timestamp) -> LinkInput {
        let end_of_life =
            self.lifetime_hours.and_then(|hours| now.checked_add(SignedDuration::from_hours(hours.into())).ok());
        LinkInput { expires_at: self.input.expires_at.flatten().or(end_of_life).map(Some), ..self.input.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(input: &LinkInput) -> Result<LinkFields> {
        let url: url::Url = "https://s.example".parse().unwrap();
        LinkFields::parse(input, &BaseUrls { dashboard: url.clone(), api: url.clone(), short: url })
    }

    fn titled(title: &str) -> LinkInput {
        LinkInput { title: Some(title.to_owned()), ..LinkInput::default() }
    }

    #[test]
    fn tags_are_trimmed_and_repeats_dropped() {
        let given = [" Ads ", "", "ads", "Über", "über"].map(String::from);
        assert_eq!(parse_tags(&given).unwrap(), ["Ads", "Über"]);
    }

    #[test]
    fn limits_count_characters_and_name_the_field() {
        assert!(parse(&titled(&"🐦".repeat(MAX_TITLE))).is_ok());
        assert_eq!(parse(&titled(&"a".repeat(MAX_TITLE + 1))).unwrap_err().field.unwrap(), "title");
        assert_eq!(parse_tags(&["a\0b".to_owned()]).unwrap_err().field.unwrap(), "tags");
        assert!(parse_tags(&(0..=MAX_TAGS).map(|n| n.to_string()).collect::<Vec<_>>()).is_err());
    }

    #[test]
    fn a_field_that_is_left_out_stays_and_a_blank_one_goes() {
        let input = LinkInput { long_url: Some("https://a.example/".to_owned()), ..titled("Menu") };
        let mut link = parse(&input).unwrap().new_link(&Actor::operator(), Timestamp::UNIX_EPOCH);
        assert_eq!(link.state, LinkState::default());

        let moved = LinkInput { long_url: Some("https://b.example/".to_owned()), ..LinkInput::default() };
        parse(&moved).unwrap().apply_to(&mut link);
        assert_eq!(link.title.as_deref(), Some("Menu"));

        parse(&titled(" ")).unwrap().apply_to(&mut link);
        assert_eq!((link.title.as_deref(), link.destination()), (None, Some("https://b.example/")));
    }

    #[test]
    fn what_was_cut_to_fit_is_valid() {
        let tags = (0..2 * MAX_TAGS).map(|n| format!("{n}\t{}", "é ".repeat(MAX_TAG))).collect();
        let mut input = LinkInput { tags: Some(tags), ..titled(&"a\r\n".repeat(MAX_TITLE)) };
        assert!(input.truncate_to_fit());
        assert!(parse(&input).is_ok());
        assert!(!input.truncate_to_fit());
    }
}
