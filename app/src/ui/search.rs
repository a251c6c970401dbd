use leptos::prelude::*;
use serde::Deserialize;

use super::format::href;

/// The query of a list that is searched and paged.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    pub q: String,
    pub cursor: String,
}

impl Search {
    /// The paths of the first and the next page.
    pub fn pages(&self, path: &str, next: Option<&str>) -> (Option<String>, Option<String>) {
        let page = |cursor: &str| href(path, [("q", self.q.as_str()), ("cursor", cursor)]);
        ((!self.cursor.is_empty()).then(|| page("")), next.map(page))
    }
}

#[component]
pub fn SearchBar(label: &'static str, value: String) -> impl IntoView {
    view! {
        <form class="toolbar" role="search">
            <input type="search" name="q" class="grow" aria-label=label placeholder=label value=value />
            <button class="button">"Search"</button>
        </form>
    }
}
