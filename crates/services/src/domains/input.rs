/// A domain's settings, not yet checked. `None` leaves one as it is, and blank text removes it.
#[derive(Clone, Default)]
pub struct DomainInput {
    /// By name.
    pub workspaces: Option<Vec<String>>,
    pub also: Option<Vec<String>>,
    pub root_redirect: Option<String>,
    pub not_found_redirect: Option<String>,
    pub fallback_to_main: Option<bool>,
    pub free_aliases: Option<bool>,
    pub closed: Option<bool>,
    pub name: Option<String>,
    /// A `data:` URL.
    pub logo: Option<String>,
    /// The two association files, as JSON.
    pub apple: Option<String>,
    pub android: Option<String>,
}
