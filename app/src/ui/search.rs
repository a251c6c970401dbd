use leptos::prelude::*;
use linkwren_domain::{Result, paging::Paged};
use serde::Deserialize;

use super::{
    format::href,
    icon::{Icon, IconKind},
};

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

/// A search that is refused finds nothing, and its page says why beside the field.
pub fn or_fault<T>(found: Result<Paged<T>>) -> Result<(Paged<T>, Option<String>)> {
    match found {
        Err(error) if error.field.as_deref() == Some("q") => {
            Ok((Paged { items: Vec::new(), next_cursor: None }, Some(error.message)))
        }
        found => Ok((found?, None)),
    }
}

/// The children are its filters. With scripting, it applies as it is changed.
#[component]
pub fn SearchBar(
    label: &'static str,
    value: String,
    #[prop(default = None)] fault: Option<String>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let button = if children.is_some() { "Apply" } else { "Search" };
    view! {
        // After Back, the browser would put back choices that the list was not made with.
        <form class="toolbar" role="search" autocomplete="off">
            <div class="search grow">
                <Icon kind=IconKind::Search />
                <input type="search" name="q" dir="auto" data-key="/" aria-label=label
                    placeholder=placeholder.unwrap_or(label) value=value aria-invalid=fault.is_some().then_some("true")
                    aria-describedby=fault.is_some().then_some("search-fault") />
            </div>
            {children.map(|children| children())}
            <button class="button unhydrated">{button}</button>
            {fault.map(|fault| view! { <p id="search-fault" class="fault" role="alert">{fault}</p> })}
        </form>
    }
}
