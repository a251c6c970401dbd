use jiff::Timestamp;
use leptos::prelude::*;
use linkwren_domain::links::{Edit, EditKind, HistoryEntry};

use super::format::When;

#[component]
pub fn History(entries: Vec<HistoryEntry>, made: (String, Timestamp), is_cut: bool) -> impl IntoView {
    let cut = is_cut.then(
        || view! { <li><p class="hint">{format!("Only the latest {} changes are shown.", entries.len())}</p></li> },
    );
    view! {
        <ol class="timeline">
            {entries.into_iter().map(entry).collect_view()}
            {cut}
            <li><p class="wrap"><strong>{made.0}</strong>" made the link"</p><p class="hint"><When at=made.1 /></p></li>
        </ol>
    }
}

fn entry(HistoryEntry { at, by, edit: Edit { what, before, after } }: HistoryEntry) -> impl IntoView {
    let action = match what {
        EditKind::Destination => "changed the destination",
        EditKind::Expiry => "changed the expiry",
        EditKind::Rules => "changed the rules",
        EditKind::Split => "changed the split",
        EditKind::Fallback => "changed the fallback",
        EditKind::Start => "changed the start",
        EditKind::Limit => "changed the click limit",
        EditKind::Forwarding => "changed query forwarding",
        EditKind::PasswordSet => "set a password",
        EditKind::PasswordRemoved => "removed the password",
        EditKind::Locked => "locked the link",
        EditKind::Unlocked => "unlocked the link",
        EditKind::Title => "changed the title",
        EditKind::Tags => "changed the tags",
        EditKind::Disabled => "disabled the link",
        EditKind::Enabled => "enabled the link",
        EditKind::Deleted => "deleted the link",
        EditKind::Moved => "moved the link",
        EditKind::Warned => "put the link behind a warning",
        EditKind::TakenDown => "took the link down",
        EditKind::Reinstated => "reinstated the link",
        EditKind::Upheld => "turned the appeal down",
        EditKind::AppealReopened => "took the appeal up again",
    };
    let value = move |label: &'static str, value: Option<String>| {
        let shown = match value
            .as_deref()
            .filter(|_| matches!(what, EditKind::Expiry | EditKind::Start))
            .and_then(|at| at.parse().ok())
        {
            Some(at) => view! { <When at /> }.into_any(),
            None => view! { <bdi class="lines">{value.unwrap_or_else(|| "none".to_owned())}</bdi> }.into_any(),
        };
        view! { <dt>{label}</dt><dd>{shown}</dd> }
    };
    let values = match (before, after) {
        (None, None) => Vec::new(),
        (_, reason) if what.is_moderation() => vec![value("Reason", reason)],
        (before, after) if matches!(what, EditKind::Rules | EditKind::Split) => {
            let lines = [("Removed", before), ("Added", after)].into_iter().filter(|(_, lines)| lines.is_some());
            lines.map(|(label, lines)| value(label, lines)).collect()
        }
        (before, after) => vec![value("From", before), value("To", after)],
    };
    view! {
        <li>
            <p class="wrap"><strong>{by}</strong>{format!(" {action}")}</p>
            {(!values.is_empty()).then(|| view! { <dl class="facts">{values}</dl> })}
            <p class="hint"><When at /></p>
        </li>
    }
}
