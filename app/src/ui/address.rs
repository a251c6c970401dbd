//! A page's address with all its state, from which the addresses of its links and forms follow.

use leptos::prelude::*;

use super::{form::Hidden, format::href};

#[derive(Clone)]
pub struct Address {
    pub path: String,
    pairs: Vec<(&'static str, String)>,
}

impl Address {
    pub fn new<'a>(path: String, pairs: impl IntoIterator<Item = (&'static str, &'a str)>) -> Self {
        Self { path, pairs: Vec::new() }.with(pairs)
    }

    /// A blank value takes its parameter away.
    pub fn with<'a>(&self, changes: impl IntoIterator<Item = (&'static str, &'a str)>) -> Self {
        let mut changed = self.clone();
        for (name, value) in changes {
            changed.pairs.retain(|(known, _)| *known != name);
            changed.pairs.extend((!value.is_empty()).then(|| (name, value.to_owned())));
        }
        changed
    }

    pub fn without(&self, names: &[&'static str]) -> Self {
        self.with(names.iter().map(|name| (*name, "")))
    }

    /// The same state, for another page or a file.
    pub fn at(&self, path: String) -> Self {
        Self { path, pairs: self.pairs.clone() }
    }

    pub fn href(&self) -> String {
        href(&self.path, self.pairs.iter().map(|(name, value)| (*name, value.as_str())))
    }

    /// For a form that leads here.
    pub fn hidden_fields(&self) -> impl IntoView + use<> {
        self.pairs.clone().into_iter().map(|(name, value)| view! { <Hidden name value /> }).collect_view()
    }
}
