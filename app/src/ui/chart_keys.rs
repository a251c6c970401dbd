use leptos::{ev, prelude::*};
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::dom;

fn columns(chart: &Element) -> Vec<HtmlElement> {
    dom::within(chart, ".chart-column")
}

/// Makes a chart one stop for Tab, with the arrow keys moving inside it. Without scripting, each column is a stop.
pub fn leave_one_tab_stop(chart: &Element, at: Option<usize>) {
    let columns = columns(chart);
    let stop = at.unwrap_or(columns.len().saturating_sub(1));
    for (index, column) in columns.iter().enumerate() {
        column.set_tab_index(if index == stop { 0 } else { -1 });
    }
}

fn step(event: &KeyboardEvent) -> Option<()> {
    let focused = document().active_element()?;
    let chart = focused.closest(".chart").ok()??;
    let columns = columns(&chart);
    let at = columns.iter().position(|column| **column == focused)?;
    let to = match event.key().as_str() {
        "ArrowLeft" => at.saturating_sub(1),
        "ArrowRight" => at + 1,
        "Home" => 0,
        "End" => columns.len() - 1,
        _ => return None,
    };
    event.prevent_default();
    columns.get(to)?.focus().ok()?;
    leave_one_tab_stop(&chart, Some(to));
    Some(())
}

/// One on a page serves all its charts.
#[island]
pub fn ChartKeys() -> impl IntoView {
    Effect::new(|| {
        dom::all(".chart").iter().for_each(|chart| leave_one_tab_stop(chart, None));
        window_event_listener(ev::keydown, |event| step(&event).unwrap_or_default());
    });
    view! { <span class="unseen scripted">"In a chart, the arrow keys move from one column to the next."</span> }
}
