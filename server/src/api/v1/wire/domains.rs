use linkwren_domain::{
    domains::{self, DomainFile},
    urls::BaseUrls,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

/// The files by which phones let an app open the domain's links.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AppLinks {
    /// Served at `/.well-known/apple-app-site-association`.
    #[schema(value_type = Option<Object>)]
    pub apple: Option<Value>,
    /// Served at `/.well-known/assetlinks.json`.
    #[schema(value_type = Option<Vec<Object>>)]
    pub android: Option<Value>,
}

#[derive(Serialize, ToSchema)]
pub struct Domain {
    /// In lower case and punycode.
    host: String,
    /// Whether it is the one of the setting `short_url`.
    main: bool,
    /// Those that may make links on it. With none, all may. Only an admin sees others than their own.
    workspaces: Vec<String>,
    /// More hostnames for the same links.
    also: Vec<String>,
    root_redirect: Option<String>,
    not_found_redirect: Option<String>,
    fallback_to_main: bool,
    free_aliases: bool,
    closed: bool,
    name: Option<String>,
    logo_url: Option<String>,
    app_links: AppLinks,
}

impl Domain {
    pub fn new(domain: domains::Domain, files: linkwren_services::domains::AppLinks, urls: &BaseUrls) -> Self {
        let json = |text: Option<String>| serde_json::from_str(&text?).ok();
        let logo = urls.short_url(Some(&domain.host), DomainFile::LOGO_PATH.trim_start_matches('/'));
        Self {
            main: domain.is_main(),
            host: domain.host,
            workspaces: domain.workspaces.into_iter().map(|(_, name)| name).collect(),
            also: domain.also,
            root_redirect: domain.root_redirect.map(|to| to.url),
            not_found_redirect: domain.not_found_redirect.map(|to| to.url),
            fallback_to_main: domain.fallback_to_main,
            free_aliases: domain.free_aliases,
            closed: domain.closed,
            name: domain.name,
            logo_url: domain.files.contains(&DomainFile::Logo).then_some(logo),
            app_links: AppLinks { apple: json(files.apple), android: json(files.android) },
        }
    }
}
