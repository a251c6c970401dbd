use leptos::prelude::document;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::dom;

fn columns(chart: &Element) -> Vec<HtmlElement> {
    dom::within(chart, ".chart-column")
}

/// Makes a chart one stop for Tab, with the arrow keys moving inside it. Without scripting, each column is a stop.
pub fn leave_one_tab_stop(chart: &Element) {
    let (columns, focused) = (columns(chart), document().active_element());
    let stop = columns
        .iter()
        .position(|column| Some(&**column) == focused.as_ref())
        .unwrap_or(columns.len().saturating_sub(1));
    for (index, column) in columns.iter().enumerate() {
        column.set_tab_index(if index == stop { 0 } else { -1 });
    }
}

pub fn step(event: &KeyboardEvent) -> Option<()> {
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
    leave_one_tab_stop(&chart);
    Some(())
}
