//! The form that makes a link. Hydrated, it calls its server function as an action. Otherwise it posts to the page.

use leptos::{ev, form::FromFormData, html, prelude::*};
use linkwren_domain::{Error, ErrorKind, accounts::Role};
use web_sys::{HtmlElement, HtmlFormElement, HtmlInputElement, HtmlSelectElement};

use super::{
    alias_field::AliasField,
    create::{CreateLink, Draft, Place, UTM_FIELDS},
};
use crate::{
    ui::{dom, navigate},
    web::{FormOutcome, Problem},
};

/// The hours that a link may be given to live, with their labels.
const EXPIRY_PRESETS: [(&str, &str); 5] =
    [("1", "In 1 hour"), ("24", "In 1 day"), ("168", "In 7 days"), ("720", "In 30 days"), ("8760", "In 1 year")];

fn blamed(error: &Error) -> &str {
    error.field.as_deref().filter(|field| !["workspace", "domain"].contains(field)).unwrap_or("long_url")
}

fn text_fields(form: &HtmlFormElement) -> Vec<HtmlInputElement> {
    dom::within(form, "input:not([type=hidden], [list])")
}

/// What was typed after `sent` stays.
fn clear(form: &HtmlFormElement, sent: Vec<String>) {
    let fields = std::iter::zip(text_fields(form), sent);
    fields.filter(|(field, sent)| field.value() == *sent).for_each(|(field, _)| field.set_value(""));
    dom::within::<HtmlSelectElement>(form, ".expiry select").iter().for_each(|menu| menu.set_value(""));
}

fn focus_field(form: &HtmlFormElement, field: &str) {
    for control in dom::within::<HtmlElement>(form, &format!("[name='draft[{field}]']")) {
        let _ = control.closest("details").ok().flatten().map(|fold| fold.set_attribute("open", ""));
        let _ = control.focus();
    }
}

/// `error` is why the post that this page answers was refused.
#[island]
pub fn CreateForm(
    draft: Draft,
    error: Option<Error>,
    role: Role,
    place: Place,
    zone: String,
    token: String,
    focus: bool,
) -> impl IntoView {
    let unfolded = [&draft.alias, &draft.title, &draft.tags, &draft.expiry].iter().any(|typed| !typed.is_empty())
        || draft.has_campaign();
    let take_focus = focus && error.as_ref().is_none_or(|error| blamed(error) == "long_url");
    let (error, made, typed) = (RwSignal::new(error), RwSignal::new(0_u32), RwSignal::new(draft.clone()));
    let first = place.domains.first().map(|(host, _)| host.clone()).unwrap_or_default();
    let domain = RwSignal::new(Some(draft.domain.clone()).filter(|host| !host.is_empty()).unwrap_or(first));
    let (path, workspace, place) = (place.path.clone(), place.workspace.clone(), StoredValue::new(place));
    let fault = move |field: &'static str| {
        Signal::derive(move || error.get().filter(|error| blamed(error) == field).map(|error| error.message))
    };
    let (create, form): (ServerAction<CreateLink>, NodeRef<html::Form>) = (ServerAction::new(), NodeRef::new());
    let sent: StoredValue<Vec<String>> = StoredValue::new(Vec::new());
    let on_submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        if let Some(call) = CreateLink::from_event(&event).ok().filter(|_| !create.pending().get_untracked()) {
            sent.set_value(form.get_untracked().iter().flat_map(text_fields).map(|field| field.value()).collect());
            create.dispatch(call);
        }
    };
    Effect::new(move || match (create.value().get(), form.get_untracked().filter(|form| form.is_connected())) {
        (Some(Ok(FormOutcome::Go { to: Some(to), .. })), Some(form)) => {
            clear(&form, sent.get_value());
            error.set(None);
            typed.set(Draft::default());
            made.update(|made| *made += 1);
            navigate(&to);
        }
        (Some(Err(Problem(refusal))), Some(form)) => {
            focus_field(&form, blamed(&refusal));
            error.set(Some(refusal));
        }
        _ => {}
    });
    // Read from the form, so that what was pasted before the island woke counts too.
    let on_input = move |_| {
        let fields = form.get_untracked().and_then(|form| web_sys::FormData::new_with_form(&form).ok());
        typed.set(
            fields
                .and_then(|fields| CreateLink::from_form_data(&fields).ok())
                .map(|call| call.draft)
                .unwrap_or_default(),
        );
        let chosen = typed.with_untracked(|typed| typed.domain.clone());
        if chosen != domain.get_untracked() {
            domain.set(chosen);
        }
    };
    let campaign_fields = UTM_FIELDS.map(|(name, label, example, slot)| {
        view! {
            <label class="field">
                <span>{label}</span>
                <input name=format!("draft[{name}]") placeholder=example value=slot(&mut draft.clone()).clone() />
            </label>
        }
    });
    let expiry_options = [("", "Never")].into_iter().chain(EXPIRY_PRESETS).chain([("date", "On a date…")]);
    let expiry_options = expiry_options
        .map(|(value, label)| view! { <option value=value selected=draft.expiry == value>{label}</option> })
        .collect_view();
    let (url_fault, has_ended) =
        (fault("long_url"), move || error.get().is_some_and(|error| error.kind == ErrorKind::Unauthenticated));

    view! {
        // The server judges the fields. The browser would refuse in silence a half-typed date that is out of sight.
        <form method="post" action=path class="card create" autocomplete="off" novalidate data-keep=""
            aria-busy=move || create.pending().get().to_string() node_ref=form on:submit=on_submit on:input=on_input>
            <input type="hidden" name="_action" value="create_link" />
            <input type="hidden" name="once" value=move || format!("{token}-{}", made.get()) />
            <input type="hidden" name="workspace" value=workspace />
            <div class="create-main">
                <input
                    name="draft[long_url]"
                    aria-label="Long URL"
                    placeholder="Paste a long URL"
                    inputmode="url"
                    autocapitalize="off"
                    spellcheck="false"
                    data-key="c"
                    required
                    autofocus=take_focus
                    value=draft.long_url.clone()
                    aria-invalid=move || url_fault.get().map(|_| "true")
                    aria-describedby=move || url_fault.get().map(|_| "long_url-fault")
                />
                <DomainField place=place.get_value() chosen=domain.get_untracked() />
                <button class="button primary">"Shorten"</button>
            </div>
            <Fault field="long_url" message=url_fault />
            {move || has_ended().then(|| view! {
                <p class="hint"><a href="/login" target="_blank">"Sign in in another tab"</a>", and then press Shorten again."</p>
            })}
            <details class="fold" open=unfolded>
                <summary>"Alias, expiry, tags and UTM"</summary>
                <div class="fields two">
                    <AliasField typed=draft.alias.clone() fault=fault("alias") role place domain=domain.into() />
                    <div class="expiry">
                        <label class="field">
                            <span>"Expires"</span>
                            <select name="draft[expiry]">{expiry_options}</select>
                        </label>
                        <div class="expiry-date">
                            <Text name="expires_at" kind="datetime-local" label=format!("Date and time, in {zone}")
                                value=draft.expires_at.clone() fault=fault("expires_at") />
                        </div>
                    </div>
                    <Text name="title" kind="text" label="Title".to_owned() value=draft.title.clone() fault=fault("title") />
                    <Text name="tags" kind="text" label="Tags, separated by commas".to_owned() value=draft.tags.clone()
                        fault=fault("tags") />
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

/// Out of sight while there is nothing to choose.
#[component]
fn DomainField(place: Place, chosen: String) -> impl IntoView {
    let (count, hosts) = (place.domains.len(), place.domains.into_iter().map(|(host, _)| host));
    let options = hosts
        .map(|host| view! { <option selected=host == chosen value=host.clone()>{host.clone()}</option> })
        .collect_view();
    match count {
        _ if place.has_more => view! {
            <input name="draft[domain]" aria-label="Domain" list="domains" value=chosen /><datalist id="domains">{options}</datalist>
        }
        .into_any(),
        0 | 1 => view! { <input type="hidden" name="draft[domain]" value=chosen /> }.into_any(),
        _ => view! { <select name="draft[domain]" aria-label="Domain">{options}</select> }.into_any(),
    }
}

#[component]
fn Text(
    name: &'static str,
    kind: &'static str,
    label: String,
    value: String,
    fault: Signal<Option<String>>,
) -> impl IntoView {
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <input
                id=name
                name=format!("draft[{name}]")
                type=kind
                dir="auto"
                value=value
                autofocus=fault.get_untracked().is_some()
                aria-invalid=move || fault.get().map(|_| "true")
                aria-describedby=move || fault.get().map(|_| format!("{name}-fault"))
            />
            <Fault field=name message=fault />
        </div>
    }
}

#[component]
fn Fault(field: &'static str, message: Signal<Option<String>>) -> impl IntoView {
    move || {
        message.get().map(|message| view! { <p class="fault" role="alert" id=format!("{field}-fault")>{message}</p> })
    }
}
