use leptos::prelude::*;
use linkwren_domain::{
    moderation::{Case, Decision},
    text::count,
};
use linkwren_services::screening::{FeedStatus, ScreeningStatus};

use super::{
    decisions::{ConfirmDecision, Decide, Decisions},
    parts::{Heading, filtered_case_path},
};
use crate::{
    ui::{Ago, Empty, Form, FormAction, Pager, Search, SearchBar, Selection, StatusBadge, Tick, or_fault},
    web::{CurrentUser, Page, PageResult, Params, Section},
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(mut search): Params<Search>) -> PageResult {
    let (mut cases, fault) = or_fault(services.moderation.queue(&actor, &search.q, &search.cursor, None).await)?;
    // This page has been cleared, and those before it may not have been.
    if cases.items.is_empty() && fault.is_none() && !std::mem::take(&mut search.cursor).is_empty() {
        cases = services.moderation.queue(&actor, &search.q, "", None).await?;
    }
    let ((first, next), screening) =
        (search.pages("/moderation", cases.next_cursor.as_deref()), services.screening.status());
    let action = FormAction::of::<Decide>();
    Ok(Page::new(Section::Moderation, "Moderation", move || {
        let (is_searching, is_refused) = (!search.q.trim().is_empty(), fault.is_some());
        let bar = (is_searching || !cases.items.is_empty())
            .then(|| view! { <SearchBar label="Code, domain, reason or status" value=search.q.clone() fault /> });
        let list = if is_refused {
            ().into_any()
        } else if cases.items.is_empty() && is_searching {
            view! { <Empty title="No case matches">"Try a domain, or a word such as phishing, appeal or live."</Empty> }
                .into_any()
        } else if cases.items.is_empty() {
            view! { <Empty title="No open cases">"Reports, appeals and what screening finds arrive here."</Empty> }
                .into_any()
        } else {
            let rows = cases
                .items
                .into_iter()
                .enumerate()
                .map(|(index, case)| row(action, index, case, &search.q))
                .collect_view();
            view! {
                <Form action class="queue">
                    <div class="bulk">
                        <Selection />
                        <span class="scripted"><kbd>"J"</kbd>" "<kbd>"K"</kbd>" move, "<kbd>"X"</kbd>" ticks"</span>
                    </div>
                    <ul class="rows">{rows}</ul>
                    <Decisions offered=Decision::ALL.to_vec() />
                </Form>
            }
            .into_any()
        };
        view! {
            <Heading actor current="Queue" />
            <Screening status=screening />
            <ConfirmDecision />
            <section class="card" aria-label="Open cases">{bar}{list}</section>
            <Pager first next />
        }
    }))
}

fn row(action: FormAction, index: usize, case: Case, search: &str) -> impl IntoView + use<> {
    let (name, value) = (format!("cases[{index}]"), format!("{} {}", case.revision, case.subject));
    // One that has changed loses its tick, and must be looked at again.
    let ticked = action.posted().is_some_and(|posted| posted.typed().any(|(_, typed)| typed == value));
    let signs = [(case.reporters, "reporter"), (case.recent_clicks, "recent click")]
        .into_iter()
        .filter(|(number, _)| *number > 0);
    let appeal = (case.is_appealed && case.summary != Case::APPEALED).then(|| Case::APPEALED.to_owned());
    let about: Vec<String> =
        signs.map(|(number, noun)| count(number, noun)).chain(appeal).chain([case.summary]).collect();
    view! {
        <li class="row" id=format!("case-{}-{}", case.id, case.revision)>
            <Tick name value what=case.title.clone() ticked />
            <div class="row-text">
                <a class="clip strong" href=filtered_case_path(&case.subject, search)>{case.title.clone()}" "<span class="hint">
                    {case.long_url}</span></a>
                <div class="row-line hint"><span class="clip">{about.join(" · ")}</span><Ago at=case.opened_at /></div>
            </div>
            <span class="marks">
                {case.status.map(|status| view! { <StatusBadge status /> })}
                <span class="badge" data-severity=case.severity.as_str()>{case.severity.as_str()}</span>
            </span>
        </li>
    }
}

#[component]
fn Screening(status: ScreeningStatus) -> impl IntoView {
    if status.is_unconfigured() {
        return view! {
            <section class="banner caution stack" aria-label="Screening">
                <p>
                    <strong>"No threat feed or screening service is configured,"</strong>
                    " so known phishing pages can be shortened. Add one or both of these lines to linkwren.toml, and restart."
                </p>
                <pre class="lines">{ScreeningStatus::SUGGESTION}</pre>
            </section>
        }
        .into_any();
    }
    let feed = |feed: FeedStatus| match feed.entries {
        None => view! { <li class="fault">{format!("{} has not loaded; the server's log says why.", feed.name)}</li> }
            .into_any(),
        Some(entries) => {
            let refreshed = feed.refreshed_at.map(|at| view! { ", refreshed "<Ago at /> });
            view! { <li>{format!("Screening with {}: {} listed", feed.name, linkwren_domain::text::grouped(entries as u64))}{refreshed}</li> }.into_any()
        }
    };
    let services = status.services.into_iter().map(|name| view! { <li>{format!("Screening with {name}")}</li> });
    view! { <ul class="hint" aria-label="Screening">
    {status.feeds.into_iter().map(feed).collect_view()}{services.collect_view()}</ul> }
    .into_any()
}
