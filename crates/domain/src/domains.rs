//! Short domains. Each has codes of its own, and a link answers on its own domain alone.

use std::collections::{BTreeMap, HashMap};

use url::{Host, Url};

use crate::{
    error::{Error, Result},
    ids::{DomainId, WorkspaceId},
    urls::hostname,
};

crate::named_enum! {
    /// What a domain serves besides links.
    pub enum DomainFile {
        Apple = "apple",
        Android = "android",
        Logo = "logo",
    }
}

impl DomainFile {
    pub const LOGO_PATH: &str = "/.well-known/linkwren-logo";

    pub fn at(path: &str) -> Option<Self> {
        match path {
            "/.well-known/apple-app-site-association" | "/apple-app-site-association" => Some(Self::Apple),
            "/.well-known/assetlinks.json" => Some(Self::Android),
            Self::LOGO_PATH => Some(Self::Logo),
            _ => None,
        }
    }
}

/// Where a domain sends visitors who ask for no link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DomainRedirect {
    pub url: String,
    /// Why it is not followed: a rule or a feed has listed it since it was set.
    pub hold: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domain {
    pub id: DomainId,
    pub host: String,
    /// More hostnames for the same links. Earlier names of the main domain are among its own.
    pub also: Vec<String>,
    /// Those that may make links on it, with their names. With none, all may.
    pub workspaces: Vec<(WorkspaceId, String)>,
    pub root_redirect: Option<DomainRedirect>,
    pub not_found_redirect: Option<DomainRedirect>,
    pub fallback_to_main: bool,
    pub free_aliases: bool,
    /// It takes no new links.
    pub closed: bool,
    /// For its visitor pages.
    pub name: Option<String>,
    pub files: Vec<DomainFile>,
}

impl Domain {
    pub fn new(id: DomainId, host: String) -> Self {
        Self {
            id,
            host,
            also: Vec::new(),
            workspaces: Vec::new(),
            root_redirect: None,
            not_found_redirect: None,
            fallback_to_main: false,
            free_aliases: false,
            closed: false,
            name: None,
            files: Vec::new(),
        }
    }

    pub fn is_main(&self) -> bool {
        self.id == DomainId::MAIN
    }

    /// Its place in a list, where the main one comes before any name.
    pub fn cursor(&self) -> String {
        if self.is_main() { "-".to_owned() } else { self.host.clone() }
    }

    pub fn hosts(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.host).chain(&self.also)
    }

    pub fn is_for(&self, workspace: WorkspaceId) -> bool {
        self.workspaces.is_empty() || self.workspaces.iter().any(|(id, _)| *id == workspace)
    }

    /// The domains whose links answer on it, its own first.
    pub fn answers_for(&self) -> impl Iterator<Item = DomainId> + use<> {
        std::iter::once(self.id).chain(self.fallback_to_main.then_some(DomainId::MAIN))
    }
}

/// A hostname as it is kept and compared: in lower case and punycode, with no final dot.
pub fn normal_host(typed: &str) -> Option<String> {
    let typed = typed.trim();
    Host::parse(typed.strip_suffix('.').unwrap_or(typed)).ok().map(|host| host.to_string())
}

/// A name that DNS could hold. An address that was pasted with its scheme is taken for its name.
pub fn parse_host(field: &str, typed: &str) -> Result<String> {
    let bare = typed.trim().trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && label.trim_matches('-') == label
    };
    let is_name = |host: &String| {
        host.len() <= 253 && host.split('.').all(is_label) && matches!(Host::parse(host), Ok(Host::Domain(_)))
    };
    normal_host(bare).filter(is_name).ok_or_else(|| {
        let rule = "Give a name such as go.example.com, with no port or path.";
        Error::invalid(field, format!("“{:.80}” is not a hostname. {rule}", typed.trim().escape_debug().to_string()))
    })
}

/// All of an installation's domains, at one moment.
#[derive(Debug)]
pub struct DomainTable {
    /// It changes with any of them.
    pub version: String,
    main: Domain,
    /// By id.
    others: Vec<Domain>,
    /// Every hostname but the main domain's own, with its domain's place in [`Self::iter`].
    by_host: HashMap<String, usize>,
    defaults: HashMap<WorkspaceId, DomainId>,
}

impl DomainTable {
    /// The main domain's host is a setting, and not stored.
    pub fn new(version: String, main_host: &str, domains: Vec<Domain>, defaults: Vec<(WorkspaceId, DomainId)>) -> Self {
        let mut others: BTreeMap<DomainId, Domain> = domains.into_iter().map(|domain| (domain.id, domain)).collect();
        let mut main = others.remove(&DomainId::MAIN).unwrap_or_else(|| Domain::new(DomainId::MAIN, String::new()));
        main_host.clone_into(&mut main.host);
        main.also.retain(|host| host != main_host);
        let others: Vec<Domain> = others.into_values().collect();
        let hosts =
            others.iter().zip(1..).flat_map(|(domain, place)| domain.hosts().map(move |host| (host.clone(), place)));
        let by_host = hosts.chain(main.also.iter().map(|host| (host.clone(), 0))).collect();
        Self { version, main, others, by_host, defaults: defaults.into_iter().collect() }
    }

    /// As it would be with these added.
    pub fn with(&self, hosts: impl IntoIterator<Item = String>) -> Self {
        let first = self.iter().map(|domain| domain.id.0).max().unwrap_or(0) + 1;
        let new = (first..).zip(hosts).map(|(id, host)| Domain::new(DomainId(id), host));
        let defaults = Vec::from_iter(self.defaults.clone());
        Self::new(self.version.clone(), &self.main.host, self.iter().cloned().chain(new).collect(), defaults)
    }

    pub fn main(&self) -> &Domain {
        &self.main
    }

    pub fn has_several(&self) -> bool {
        !self.others.is_empty()
    }

    /// The main one first, and then as they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Domain> {
        std::iter::once(&self.main).chain(&self.others)
    }

    pub fn get(&self, id: DomainId) -> Option<&Domain> {
        let other = || self.others.get(self.others.binary_search_by_key(&id, |domain| domain.id).ok()?);
        if id == DomainId::MAIN { Some(&self.main) } else { other() }
    }

    fn at(&self, place: usize) -> &Domain {
        place.checked_sub(1).and_then(|place| self.others.get(place)).unwrap_or(&self.main)
    }

    /// By any of its hostnames, however that is typed.
    pub fn named(&self, typed: &str) -> Option<&Domain> {
        let host = normal_host(typed)?;
        self.by_host.get(&host).map(|place| self.at(*place)).or((host == self.main.host).then_some(&self.main))
    }

    /// The one that a request with this name in its `Host` reaches. An unknown name reaches the main one.
    pub fn reached_by(&self, host: &str) -> &Domain {
        let place = match host.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => self.by_host.get(&host.to_ascii_lowercase()),
            false => self.by_host.get(host),
        };
        self.at(place.copied().unwrap_or(0))
    }

    /// Whether a URL is on a hostname other than `short_url`'s that leads here.
    pub fn has_other_host_of(&self, url: &Url) -> bool {
        self.by_host.contains_key(hostname(url))
    }

    /// Where a workspace's links go when no domain is named. A choice that it can no longer use does not count.
    pub fn default_for(&self, workspace: WorkspaceId) -> &Domain {
        let chosen = self.defaults.get(&workspace).and_then(|id| self.get(*id));
        chosen.filter(|domain| domain.is_for(workspace) && !domain.closed).unwrap_or(&self.main)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hostname_is_kept_in_one_form() {
        for (typed, kept) in [
            (" Go.Example.COM. ", Some("go.example.com")),
            ("https://go.example.com/", Some("go.example.com")),
            ("bücher.test", Some("xn--bcher-kva.test")),
            ("go", Some("go")),
            ("go.example.com:8080", None),
            ("go.example.com/path", None),
            ("*.example.com", None),
            ("go..example.com", None),
            ("-go.example.com", None),
            ("192.0.2.1", None),
            ("[::1]", None),
            ("a b.example", None),
            ("", None),
        ] {
            assert_eq!(parse_host("host", typed).ok().as_deref(), kept, "{typed}");
        }
    }
}
