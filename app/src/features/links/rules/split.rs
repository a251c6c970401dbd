//! The split, and query forwarding.

use leptos::prelude::*;
use linkwren_domain::{
    Error,
    links::{
        Destination, LinkInput, LinkView,
        routing::{MAX_SIDES, RoutingInput, Side},
    },
};
use serde::{Deserialize, Serialize};

use super::saving::{Which, save};
use crate::{
    features::links::parse::parse_url,
    ui::{Form, FormAction, Hidden, Switch},
    web::{FormOutcome, Problem, current_user},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TypedSide {
    url: String,
    weight: String,
}

#[component]
pub fn Split(link: LinkView) -> impl IntoView {
    let (action, split) = (FormAction::of::<SaveSplit>(), &link.state.routing().split);
    let mut sides: Vec<(String, u32)> = split.iter().map(|side| (side.long_url.clone(), side.weight)).collect();
    let has_split = !sides.is_empty();
    sides.extend(link.long_url().filter(|_| !has_split).map(|url| (url, 1)));
    sides.resize((sides.len() + 2).min(MAX_SIDES), (String::new(), 1));
    let rows = sides.into_iter().enumerate().map(move |(at, (url, weight))| {
        let [url_name, weight_name] = ["url", "weight"].map(|field| format!("sides[{at}][{field}]"));
        let (url, weight) = (action.typed(&url_name).unwrap_or(url), action.typed(&weight_name).unwrap_or(weight.to_string()));
        view! {
            <input name=url_name value=url aria-label=format!("URL of side {}", at + 1) autocomplete="off" />
            <input name=weight_name value=weight type="number" min="1" aria-label=format!("Weight of side {}", at + 1) />
        }
    });
    let fault = action.posted().and_then(|posted| posted.take_error(|_| true));
    view! {
        <details class="card panel-fold fold" open=action.posted().is_some()>
            <summary>{if has_split { "Change the split" } else { "Split the rest between several pages" }}</summary>
            <Form action class="stack">
                <Which link keeps=action />
                <p class="hint">"Those whom no rule takes are shared out by weight, and each keeps their side. A blank URL is left out."</p>
                <div class="sides"><span aria-hidden="true">"URL"</span><span aria-hidden="true">"Weight"</span>{rows.collect_view()}</div>
                {fault.map(|error| view! { <p class="fault" role="alert">{error.message}</p> })}
                <div class="buttons">
                    <button class="button primary">"Save split"</button>
                    {has_split.then(|| view! { <button class="button" name="end" value="true" formnovalidate>"End the split"</button> })}
                </div>
            </Form>
        </details>
    }
}

#[component]
pub fn Forwarding(link: LinkView, editable: bool) -> impl IntoView {
    let (is_on, code) = (link.state.routing().forward_query, link.exact_name());
    let (state, label) =
        if is_on { ("The query is forwarded", "Stop forwarding") } else { ("The query is dropped", "Forward it") };
    if !editable {
        return view! { <p class="hint">{state}"."</p> }.into_any();
    }
    view! {
        <Form action={FormAction::of::<SetForwarding>()} class="card panel">
            <Hidden name="code" value=code />
            <Switch is_on state label hint="That is what follows a ? in the short link. Forwarded, it joins the destination's own, and replaces parameters of the same name." />
        </Form>
    }
    .into_any()
}

#[server(prefix = "/fn", endpoint = "save_split")]
pub async fn save_split(
    code: String,
    version: String,
    #[server(default)] sides: Vec<TypedSide>,
    #[server(default)] end: bool,
) -> Result<FormOutcome, Problem> {
    let side = |(typed, number): (&TypedSide, usize)| {
        let named = |message: &str| Error::invalid("split", format!("Side {number}: {message}"));
        let weight = typed.weight.trim().parse().map_err(|_| named("Give its weight as a whole number."))?;
        let url = parse_url("split", &typed.url).and_then(|url| Destination::parse(&url));
        Ok(Side { long_url: url.map_err(|error| named(&error.message))?.as_str().to_owned(), weight })
    };
    let filled = sides.iter().zip(1..).filter(|(typed, _)| !end && !typed.url.trim().is_empty());
    let split: Vec<Side> = filled.map(side).collect::<Result<_, Error>>()?;
    save(&code, Some(&version), |routing| {
        routing.split = split;
        Ok(if routing.split.is_empty() { "The link has no split." } else { "Saved the split." }.to_owned())
    })
    .await
}

#[server(prefix = "/fn", endpoint = "set_forwarding")]
pub async fn set_forwarding(code: String, on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let routing = RoutingInput { forward_query: Some(on), ..RoutingInput::default() };
    services.links.update(&actor, &code, LinkInput { routing, ..LinkInput::default() }).await?;
    Ok(FormOutcome::notice(if on {
        "The query is forwarded from the next click."
    } else {
        "The query is dropped from the next click."
    }))
}
