//! All the evidence on one screen, and the decision.

use leptos::prelude::*;
use linkwren_domain::{
    accounts::Account,
    links::LinkView,
    moderation::{Cause, Decision, Revision, Rule, Subject},
    text::count,
};
use linkwren_services::{
    access::{Action, Resource, authorize},
    moderation::{CaseFile, REPORTS_SHOWN, queue_cursor},
};
use serde::Deserialize;

use super::{
    audit::entry,
    decisions::{ConfirmDecision, Decide, Decisions},
    evidence::{Causes, Evidence, LinkCases},
    parts::{filtered_case_path, link_row},
    undo::ConfirmUndo,
};
use crate::{
    features::workspaces::Suspension,
    ui::{
        Ago, Chart, ChartKeys, Form, FormAction, Hidden, History, Icon, IconKind, Panel, StatusBadge, case_path,
        columns_by_day, href, link_path, time_in_full, traits,
    },
    web::{CurrentUser, Page, PageResult, Params, Section},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Which {
    subject: String,
    /// The queue's search.
    q: String,
    /// How many reports are on the pages before this one.
    skip: u32,
}

/// Those that would change something.
fn offered(subject: &Subject, file: &CaseFile) -> Vec<Decision> {
    let is_pending = file.case.as_ref().is_some_and(|case| case.is_pending);
    let is_suspended = file.owner.as_ref().is_some_and(|owner| owner.suspended);
    let is_of_use = |decision: &Decision| match (decision, subject) {
        (Decision::Reinstate, Subject::Link(_)) => !file.causes.is_empty(),
        (Decision::Reinstate, Subject::Account(_)) => is_suspended,
        (Decision::Suspend, _) => file.owner.is_some(),
        (Decision::Dismiss, Subject::Account(_)) => is_pending,
        // On an entry it is the same as dismissing.
        (Decision::Reinstate, Subject::Entry(_)) => false,
        (_, Subject::Entry(name)) => is_pending || Rule::pattern_in(name).is_none(),
        _ => true,
    };
    Decision::ALL.iter().copied().filter(|decision| decision.applies_to(subject)).filter(is_of_use).collect()
}

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(which): Params<Which>) -> PageResult {
    authorize(&actor, Action::Moderate, Resource::Site)?;
    let (subject, skipped): (Subject, usize) = (which.subject.parse()?, which.skip as usize);
    let file = services.moderation.case_file(&actor, &subject, skipped).await?;
    let named = file.link.as_ref().map(|link| link.label()).or(file.owner.as_ref().map(|owner| owner.email.clone()));
    let title = named.or(file.case.as_ref().map(|case| case.title.clone())).unwrap_or_default();
    let (offered, revision) =
        (offered(&subject, &file), file.case.as_ref().map_or(Revision::NONE, |case| case.revision));
    let (pending, queue) = (file.case.filter(|case| case.is_pending), href("/moderation", [("q", which.q.as_str())]));
    // The one after this, so that a case which was skipped does not keep coming back.
    let mut next = String::new();
    if let Some(case) = pending.as_ref().filter(|case| case.is_open) {
        let following = services.moderation.queue(&actor, &which.q, &queue_cursor(case), Some(1)).await?.items.pop();
        next = following.map_or(queue.clone(), |case| filtered_case_path(&case.subject, &which.q));
    }
    let ((reports, total_reports), here) = (file.reports, filtered_case_path(&which.subject, &which.q));
    let has_more = ((skipped + REPORTS_SHOWN) as i64) < total_reports;
    let pages =
        ((skipped > 0).then(|| here.clone()), has_more.then(|| format!("{here}&skip={}", skipped + REPORTS_SHOWN)));
    let (related, total) = file.related;
    let related_title = match subject {
        Subject::Link(_) => "The owner's other links",
        Subject::Account(_) => "The account's links",
        Subject::Entry(_) => "The links that it holds",
    };

    Ok(Page::new(Section::Moderation, format!("Case {title}"), move || {
        let made = file.link.as_ref().map(|link| (link.created_by.clone(), link.created_at));
        let current = file.link.as_ref().and_then(|link| link.long_url());
        let skip = (!next.is_empty()).then(|| {
            view! { <a href=next.clone() data-key="n">"Skip "<kbd class="scripted"
            aria-hidden="true">"N"</kbd></a> }
        });
        let state = match pending {
            Some(case) if case.is_open => view! {
                <span class="badge" data-severity=case.severity.as_str()>{case.severity.as_str()}</span>
                <span class="wrap">{case.summary}" · opened "<Ago at=case.opened_at /></span>
            }
            .into_any(),
            Some(case) => format!("{} · out of the queue while this stays stopped", case.summary).into_any(),
            None => "No open case".into_any(),
        };
        let decisions = file.decisions.into_iter().map(|decision| entry(decision, false)).collect::<Vec<_>>();
        view! {
            <header class="heading">
                <a class="back" href=queue data-key="q"><Icon kind=IconKind::Back />"Queue"</a>
                <h1 class="wrap">{title.clone()}</h1>
                <p class="hint marks">{state}{skip}</p>
            </header>
            <ConfirmDecision />
            <ConfirmUndo />
            <Form action={FormAction::of::<Decide>()} class="card panel">
                <Hidden name="cases[0]" value=format!("{revision} {subject}") />
                <Hidden name="next" value=next />
                <Hidden name="q" value=which.q />
                <Facts link=file.link owner=file.owner enforced=file.enforced purged=file.purged causes=file.causes />
                {file.dismissal_releases.then(|| view! { <p class="banner caution">
                    "Screening is holding this. Dismiss releases it, Warn lets visitors through after a warning, and Take down stops it."</p> })}
                {match offered.is_empty() {
                    true => view! { <p>"This is a block rule. It is removed under "<a href="/moderation/rules">"Rules"</a>"."</p> }.into_any(),
                    false => view! { <Decisions offered /> }.into_any(),
                }}
            </Form>
            <div class="columns">
                <div class="stack">
                    {made.as_ref().map(|_| view! {
                        <Evidence findings=file.findings reports total=total_reports pending=file.pending_reports pages current />
                    })}
                    <LinkCases cases=file.link_cases />
                    <Panel title=related_title lead=format!("{} in all.", count(total, "link"))>
                        <ul class="rows inset">{related.into_iter().map(|link| link_row(link, None)).collect_view()}</ul>
                    </Panel>
                </div>
                <div class="stack">
                    {made.map(|made| view! {
                        <Panel title="Recent clicks">
                            {file.recent.is_none().then(|| view! { <p class="hint">{linkwren_domain::analytics::NO_FIGURES}</p> })}
                            {file.recent.map(|days| view! {
                                <ChartKeys />
                                <Chart id="recent" label="Recent clicks" columns=columns_by_day(&days, &[]) />
                            })}
                        </Panel>
                        <Panel title="History"><History entries=file.history made is_cut=file.is_history_cut /></Panel>
                    })}
                    {file.team.map(|team| view! { <Suspension team /> })}
                    {(!decisions.is_empty()).then(|| view! { <Panel title="Audit log"><ol class="timeline">{decisions}
                        </ol></Panel> })}
                </div>
            </div>
        }
    }))
}

/// All of them, whatever the link hides from its visitors.
fn other_destinations(link: &LinkView) -> impl IntoView + use<> {
    let routing = link.state.routing();
    let rules = routing
        .rules
        .iter()
        .zip(1..)
        .map(|(rule, n)| (format!("Rule {n}"), rule.when.subject(time_in_full), &rule.long_url));
    let sides = routing.split.iter().map(|side| ("Split".to_owned(), routing.percent(side), &side.long_url));
    let fallback = routing.fallback_url.iter().map(|url| ("Fallback".to_owned(), "While it is closed".to_owned(), url));
    let row = |(name, who, url): (String, String, &String)| view! { <dt>{name}</dt><dd>{who}": "<code>{url.clone()}</code></dd> };
    let traits = Some(traits(&link.state).join(" · ")).filter(|words| !words.is_empty());
    (
        rules.chain(sides).chain(fallback).map(row).collect_view(),
        traits.map(|words| view! { <dt>"It has"</dt><dd>{words}</dd> }),
    )
}

#[component]
fn Facts(
    link: Option<LinkView>,
    owner: Option<Account>,
    enforced: (usize, usize),
    purged: (usize, usize),
    causes: Vec<Cause>,
) -> impl IntoView {
    let nodes = format!("enforced on {} of {}", enforced.0, count(enforced.1 as u64, "node"));
    let caches = format!("purged from {} of {}", purged.0, count(purged.1 as u64, "cache"));
    let is_teams = link.as_ref().is_some_and(|link| link.owner.is_team());
    let link = link.map(|link| {
        view! {
            <dt>"Destination"</dt>
            <dd><code>{link.long_url().unwrap_or_else(|| "Erased by its owner; see the evidence".to_owned())}</code></dd>
            {other_destinations(&link)}
            {(enforced.1 > 0).then(|| view! {
                <dt>"Nodes"</dt>
                <dd class:fault={enforced.0 < enforced.1}>{nodes}</dd>
            })}
            {(purged.1 > 0).then(|| view! { <dt>"Edge"</dt><dd class:fault={purged.0 < purged.1}>{caches}</dd> })}
            <dt>"Link"</dt>
            <dd>
                <a href=link_path(&link, "")>{link.short_url.clone()}</a>" "<StatusBadge status=link.status />
                {format!(" · {}", count(link.clicks, "click"))}
                {link.title.clone().map(|title| view! { " · "<bdi>{title}</bdi> })}
            </dd>
            {is_teams.then(|| view! { <dt>"Workspace"</dt><dd><bdi>{link.workspace.clone()}</bdi></dd> })}
        }
    });
    let owner = owner.map(|owner| {
        view! {
            <dt>{if is_teams { "Made by" } else { "Owner" }}</dt>
            <dd>
                <a href=case_path(&Subject::Account(owner.id).to_string())>{owner.email.clone()}</a>
                {if owner.signed_itself_up { " · signed itself up " } else { " · was added " }}<Ago
                    at=owner.created_at />" "
                {owner.blocked_reason().map(|state| view! { <span class="badge" data-status="taken_down">{state}</span> })}
            </dd>
        }
    });
    (link.is_some() || owner.is_some()).then(|| view! { <dl class="facts">{link}{owner}<Causes causes /></dl> })
}
