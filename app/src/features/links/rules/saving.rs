//! Saving rules and splits. A page edits them by position, so it must have shown them as they are.

use leptos::prelude::*;
use linkwren_domain::{
    Error, ErrorKind,
    links::{
        Link, LinkInput, LinkView,
        routing::{Routing, RoutingInput},
    },
    urls::encode_segment,
};

use crate::{
    ui::{FormAction, Hidden},
    web::{FormOutcome, Problem, current_user, path_in},
};

fn version(routing: &Routing) -> String {
    let json = serde_json::to_string(&(&routing.rules, &routing.split)).unwrap_or_default();
    linkwren_services::digest(json)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The hidden fields of a form that [`save`] handles. One that was refused keeps its version, as it keeps its
/// text, unless it was for being stale: the page then shows what has changed.
#[component]
pub fn Which(link: LinkView, #[prop(optional)] keeps: Option<FormAction>) -> impl IntoView {
    let was_stale = |action: &FormAction| {
        action.posted().is_some_and(|it| it.outcome.is_err_and(|error| error.kind == ErrorKind::Conflict))
    };
    let version = keeps
        .filter(|action| !was_stale(action))
        .and_then(|action| action.typed("version"))
        .unwrap_or_else(|| version(link.state.routing()));
    view! { <Hidden name="code" value=link.exact_name() /><Hidden name="version" value=version /> }
}

/// Without `shown`, the change fits whatever is there. It returns what to say of it.
pub async fn save(
    code: &str,
    shown: Option<&str>,
    change: impl FnOnce(&mut Routing) -> Result<String, Error>,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let mut routing = services.links.get(&actor, code).await?.state.routing().clone();
    let expected = shown.map_or_else(|| version(&routing), str::to_owned);
    let require_as_shown = |routing: &Routing| {
        let stale = || {
            Error::conflict(
                "The rules or the split changed after this page was loaded, so nothing was done. Look them over, and try again.",
            )
        };
        (version(routing) == expected).then_some(()).ok_or_else(stale)
    };
    require_as_shown(&routing)?;
    let done = change(&mut routing)?;
    let routing = RoutingInput { rules: Some(routing.rules), split: Some(routing.split), ..RoutingInput::default() };
    let (input, check) =
        (LinkInput { routing, ..LinkInput::default() }, |link: &Link| require_as_shown(link.state.routing()));
    let link = services.links.update_checked(&actor, code, input, None, check).await?;
    let closure = link.state.closure(jiff::Timestamp::now()).map(|closure| format!(" For now the link {closure}."));
    Ok(FormOutcome::redirect_with_notice(
        path_in(&actor, &format!("/links/{}/rules", encode_segment(&link.name()))),
        done + &closure.unwrap_or_default(),
    ))
}
