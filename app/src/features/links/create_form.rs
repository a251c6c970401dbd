//! The form that makes a link.

use leptos::{html, prelude::*};
use linkwren_domain::{
    Error,
    accounts::Role,
    links::{destination::with_scheme, utm},
};
use serde::{Deserialize, Serialize};

use super::alias_field::AliasField;

/// The hours that a link may be given to live, with their labels.
pub const EXPIRY_PRESETS: [(&str, &str); 5] =
    [("1", "In 1 hour"), ("24", "In 1 day"), ("168", "In 7 days"), ("720", "In 30 days"), ("8760", "In 1 year")];

/// The form's fields, as typed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub long_url: String,
    pub alias: String,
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

type Slot = fn(&mut Draft) -> &mut String;

const UTM_FIELDS: [(&str, &str, &str, Slot); 5] = [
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

    fn has_campaign(&self) -> bool {
        let mut draft = self.clone();
        UTM_FIELDS.iter().any(|(_, _, _, slot)| !slot(&mut draft).is_empty())
    }
}

/// `once` is a random token that makes a double submit one link. `error` is why the last submit was refused.
#[island]
pub fn CreateForm(
    draft: Draft,
    error: Option<Error>,
    role: Role,
    short_host: String,
    zone: String,
    form_nonce: String,
    focus: bool,
) -> impl IntoView {
    let blamed = error.as_ref().map(|error| error.field.clone().unwrap_or_else(|| "long_url".to_owned()));
    let fault = move |field: &str| {
        error.as_ref().filter(|_| blamed.as_deref() == Some(field)).map(|error| error.message.clone())
    };
    let [url_fault, alias_fault, title_fault, tags_fault, expiry_fault] =
        ["long_url", "alias", "title", "tags", "expires_at"].map(fault);
    let unfolded = [&draft.alias, &draft.title, &draft.tags, &draft.expiry].iter().any(|typed| !typed.is_empty())
        || draft.has_campaign();
    let take_focus =
        focus && [&alias_fault, &title_fault, &tags_fault, &expiry_fault].iter().all(|fault| fault.is_none());

    let typed = RwSignal::new(draft.clone());
    let url: NodeRef<html::Input> = NodeRef::new();
    // Read from the element, so that what was pasted before the island woke counts too.
    let note_url =
        move || typed.update(|typed| typed.long_url = url.get_untracked().map(|url| url.value()).unwrap_or_default());
    let campaign_fields = UTM_FIELDS.map(|(name, label, example, slot)| {
        let on_input = move |event| {
            typed.update(|typed| *slot(typed) = event_target_value(&event));
            note_url();
        };
        view! {
            <label class="field">
                <span>{label}</span>
                <input name=format!("draft[{name}]") placeholder=example
                    value=slot(&mut draft.clone()).clone() on:input=on_input />
            </label>
        }
    });
    let expiry_options = [("", "Never")].into_iter().chain(EXPIRY_PRESETS).chain([("date", "On a date…")]);
    let expiry_options = expiry_options
        .map(|(value, label)| view! { <option value=value selected=draft.expiry == value>{label}</option> })
        .collect_view();

    view! {
        <form method="post" action="/" class="card create" autocomplete="off">
            <input type="hidden" name="_action" value="create_link" />
            <input type="hidden" name="once" value=form_nonce />
            <div class="create-main">
                <input
                    node_ref=url
                    name="draft[long_url]"
                    aria-label="Long URL"
                    placeholder="Paste a long URL"
                    inputmode="url"
                    autocapitalize="off"
                    spellcheck="false"
                    required
                    autofocus=take_focus
                    value=draft.long_url.clone()
                    aria-invalid=url_fault.is_some().then_some("true")
                    aria-describedby=url_fault.is_some().then_some("long_url-fault")
                    on:input=move |_| note_url()
                />
                <button class="button primary">"Shorten"</button>
            </div>
            <Fault field="long_url" message=url_fault />
            <details class="fold" open=unfolded>
                <summary>"Alias, expiry, tags and UTM"</summary>
                <div class="fields two">
                    <AliasField typed=draft.alias.clone() fault=alias_fault role short_host />
                    <div class="expiry">
                        <label class="field">
                            <span>"Expires"</span>
                            <select name="draft[expiry]">{expiry_options}</select>
                        </label>
                        <div class="expiry-date">
                            <Text name="expires_at" kind="datetime-local" label=format!("Date and time, in {zone}")
                                value=draft.expires_at.clone() fault=expiry_fault />
                        </div>
                    </div>
                    <Text name="title" kind="text" label="Title".to_owned() value=draft.title.clone() fault=title_fault />
                    <Text name="tags" kind="text" label="Tags, separated by commas".to_owned() value=draft.tags.clone()
                        fault=tags_fault />
                </div>
                <fieldset>
                    <legend>"UTM parameters"</legend>
                    <p class="hint">
                        "These go on the destination. A query added to the short link itself is dropped, so set them here."
                    </p>
                    <div class="fields five">{campaign_fields}</div>
                    {move || {
                        let typed = typed.get();
                        (typed.has_campaign() && !typed.long_url.trim().is_empty())
                            .then(|| view! { <p class="hint">"Visitors go to " <code class="wrap">{typed.destination()}
                                </code></p> })
                    }}
                </fieldset>
            </details>
        </form>
    }
}

#[component]
fn Text(name: &'static str, kind: &'static str, label: String, value: String, fault: Option<String>) -> impl IntoView {
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <input
                id=name
                name=format!("draft[{name}]")
                type=kind
                dir="auto"
                value=value
                autofocus=fault.is_some()
                aria-invalid=fault.is_some().then_some("true")
                aria-describedby=fault.is_some().then(|| format!("{name}-fault"))
            />
            <Fault field=name message=fault />
        </div>
    }
}

#[component]
fn Fault(field: &'static str, message: Option<String>) -> impl IntoView {
    message.map(|message| view! { <p class="fault" role="alert" id=format!("{field}-fault")>{message}</p> })
}
