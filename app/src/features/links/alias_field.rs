use std::time::Duration;

use leptos::{html, prelude::*, task::spawn_local};
use linkwren_domain::{
    accounts::Role,
    links::{
        Alias,
        alias::{FREE_RULE, RULE},
    },
};

use super::create::Place;
use crate::web::Problem;

const PAUSE: Duration = Duration::from_millis(200);

/// Why the alias cannot be had, if it cannot. That is an answer, not a failure.
#[server(prefix = "/fn", endpoint = "check_alias")]
async fn check_alias(
    alias: String,
    #[server(default)] domain: String,
    #[server(default)] workspace: String,
) -> Result<Option<String>, Problem> {
    let context = crate::web::request_context()?.enter(&workspace).await;
    match context.services.links.check_alias(&context.actor()?, &alias, Some(&domain)).await {
        Err(error) if error.field.is_none() => Err(error.into()),
        verdict => Ok(verdict.err().map(|refusal| refusal.message)),
    }
}

#[derive(Clone)]
enum Advice {
    Rule,
    /// Not valid yet, which is no fault while someone is typing.
    Hint(String),
    Free,
    Refused(String),
}

/// Checks the rules as the server would, on each key, and asks the server whether the name is free on each pause.
#[component]
pub fn AliasField(
    typed: String,
    fault: Signal<Option<String>>,
    role: Role,
    place: StoredValue<Place>,
    domain: Signal<String>,
) -> impl IntoView {
    let focus = fault.get_untracked().is_some();
    let advice = RwSignal::new(fault.get_untracked().map_or(Advice::Rule, Advice::Refused));
    let keystrokes: StoredValue<u32> = StoredValue::new(0);
    // The form's answer is newer than any question that is still under way.
    let answered = move |fault: &Option<String>, _: Option<&Option<String>>, _: Option<()>| {
        keystrokes.update_value(|count| *count += 1);
        advice.set(fault.clone().map_or(Advice::Rule, Advice::Refused));
    };
    Effect::watch(move || fault.get(), answered, false);
    let (field, is_free) =
        (NodeRef::<html::Input>::new(), move |host: String| place.with_value(|place| place.is_free(&host)));
    let check = move || {
        let (text, host) =
            (field.get_untracked().map(|field| field.value()).unwrap_or_default(), domain.get_untracked());
        keystrokes.update_value(|count| *count += 1);
        let mine = keystrokes.get_value();
        let is_latest = move || keystrokes.get_value() == mine;
        // The rules of free aliases need Unicode's tables, which only the server has.
        match Alias::parse(&text, role) {
            _ if text.trim().is_empty() => advice.set(Advice::Rule),
            Err(error) if is_free(host.clone()) == Some(false) => advice.set(Advice::Hint(error.message)),
            _ => {
                advice.set(Advice::Hint("Checking…".to_owned()));
                let ask = async move {
                    let answer = check_alias(text, host, place.with_value(|place| place.workspace.clone())).await;
                    if is_latest() {
                        advice.set(match answer {
                            Ok(refusal) => refusal.map_or(Advice::Free, Advice::Refused),
                            Err(_) => Advice::Rule,
                        });
                    }
                };
                set_timeout(
                    move || {
                        if is_latest() {
                            spawn_local(ask)
                        }
                    },
                    PAUSE,
                );
            }
        }
    };
    Effect::watch(move || domain.get(), move |_, _, _: Option<()>| check(), false);
    let look = move || match advice.get() {
        Advice::Rule | Advice::Hint(_) => "hint",
        Advice::Free => "hint good",
        Advice::Refused(_) => "fault",
    };
    let words = move || match advice.get() {
        Advice::Rule => if is_free(domain.get()) == Some(true) { FREE_RULE } else { RULE }.to_owned(),
        Advice::Free => "Available. It will be yours for good.".to_owned(),
        Advice::Hint(words) | Advice::Refused(words) => words,
    };
    view! {
        <div class="field">
            <label for="alias">"Alias"</label>
            <div class="prefixed">
                <span>{move || place.with_value(|place| format!("{}{}", domain.get(), place.after_host))}</span>
                <input
                    id="alias"
                    name="draft[alias]"
                    placeholder="spring-sale"
                    autocapitalize="off"
                    spellcheck="false"
                    value=typed
                    autofocus=focus
                    aria-describedby="alias-advice"
                    aria-invalid=move || matches!(advice.get(), Advice::Refused(_)).then_some("true")
                    node_ref=field
                    on:input=move |_| check()
                />
            </div>
            <p id="alias-advice" class=look aria-live="polite">{words}</p>
        </div>
    }
}
