use leptos::{ev, prelude::*};
use web_sys::HtmlElement;

use super::dom;

fn columns() -> Vec<HtmlElement> {
    dom::all(".chart-column")
}

/// Makes the chart one stop for Tab, with the arrow keys moving inside it. Without scripting, each column is a stop.
pub fn leave_one_tab_stop(at: Option<usize>) {
    let columns = columns();
    let stop = at.unwrap_or(columns.len().saturating_sub(1));
    for (index, column) in columns.iter().enumerate() {
        column.set_tab_index(if index == stop { 0 } else { -1 });
    }
}

#[island]
pub fn ChartKeys() -> impl IntoView {
    Effect::new(|| {
        leave_one_tab_stop(None);
        window_event_listener(ev::keydown, |event| {
            let (columns, focused) = (columns(), document().active_element());
            let Some(at) = columns.iter().position(|column| Some(&**column) == focused.as_ref()) else { return };
            let to = match event.key().as_str() {
                "ArrowLeft" => at.saturating_sub(1),
                "ArrowRight" => at + 1,
                "Home" => 0,
                "End" => columns.len() - 1,
                _ => return,
            };
            event.prevent_default();
            if let Some(column) = columns.get(to) {
                leave_one_tab_stop(Some(to));
                let _ = column.focus();
            }
        });
    });
    view! { <span class="unseen scripted">"In the chart, the arrow keys move from one column to the next."</span> }
}
