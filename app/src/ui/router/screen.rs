//! Putting a fetched page on the screen: its address, its content, the fields, the focus and the scroll.

use leptos::prelude::{document, window};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Document, Element, Event, HtmlElement, HtmlFormElement, Url};

use super::{
    morph::morph,
    ticks,
    visit::{Answer, Cause, Visit},
};
use crate::ui::{chart_keys::leave_one_tab_stop, dom};

/// Without the fragment.
pub fn address() -> String {
    window().location().href().unwrap_or_default().split('#').next().unwrap_or_default().to_owned()
}

/// Each visit that ends is counted, for whoever drives the page from outside.
pub fn mark_busy(is_busy: bool) {
    let Some(root) = document().document_element() else { return };
    let visits: u32 = root.get_attribute("data-visits").and_then(|visits| visits.parse().ok()).unwrap_or(0);
    let _ = root.toggle_attribute_with_force("data-busy", is_busy);
    let _ = root.set_attribute("data-visits", &(visits + u32::from(!is_busy)).to_string());
}

/// What follows any change of the page.
pub fn settle() {
    dom::all(".chart").iter().for_each(leave_one_tab_stop);
    // On a phone the navigation scrolls sideways.
    for entry in dom::all::<HtmlElement>(".sidebar nav [aria-current]") {
        entry
            .parent_element()
            .inspect(|nav| nav.set_scroll_left(entry.offset_left() + (entry.offset_width() - nav.client_width()) / 2));
    }
    let _ = Event::new("change").and_then(|event| window().dispatch_event(&event));
}

/// The next Back must find the page where it was left. A search that is being typed is one entry.
fn record(url: &str, cause: Cause, was_typing: bool) -> Option<()> {
    let history = window().history().ok()?;
    if matches!(cause, Cause::History { .. }) || url == address() || (was_typing && cause == Cause::Typing) {
        return history.replace_state_with_url(&history.state().ok()?, "", Some(url)).ok();
    }
    history.replace_state(&window().scroll_y().ok()?.into(), "").ok()?;
    history.push_state_with_url(&JsValue::NULL, "", Some(url)).ok()
}

/// Puts them back to what the list on the screen was made with.
pub fn reset_filters() {
    dom::all("form:not([method])").iter().for_each(HtmlFormElement::reset);
}

/// Lets the fields of the forms that this visit speaks for take what the server says.
fn release_fields(visit: &Visit, answer: &Answer) {
    match &visit.post {
        Some(post) if answer.status == 200 => {
            for form in dom::all("form[method]").into_iter().filter(|form| post.is_from(form)) {
                let _ = form.set_attribute("data-keep", "");
                form.reset();
            }
        }
        None if !visit.cause.is_filter() => reset_filters(),
        _ => {}
    }
}

/// So that the result of an action is not swept away by a filter that was chosen meanwhile.
fn keep_notice(page: &Document) -> Option<()> {
    let notice = document().query_selector("main > .toast").ok()??.clone_node_with_deep(true).ok()?;
    page.query_selector("main").ok()??.append_child(&notice).ok().map(drop)
}

fn focus_first(selector: &str) -> Option<()> {
    dom::all::<HtmlElement>(selector).into_iter().find(|control| control.offset_width() > 0)?.focus().ok()
}

/// The list that the focus is in, and its row there.
fn focused_row() -> Option<(Element, u32)> {
    let row = document().active_element()?.closest(".rows > li").ok()??;
    let before = std::iter::successors(row.previous_element_sibling(), Element::previous_element_sibling).count();
    Some((row.parent_element()?, before as u32))
}

/// What had the focus has gone. It goes to the row that has taken its place, or else to the page.
fn refocus(row: Option<(Element, u32)>) {
    let heir = row.filter(|(list, _)| list.is_connected()).and_then(|(list, at)| {
        let rows: Vec<Element> = dom::within(&list, ":scope > li");
        dom::within::<HtmlElement>(rows.get(at as usize).or(rows.last())?, "a").into_iter().next()
    });
    heir.and_then(|link| link.focus().ok()).or_else(|| focus_first("main"));
}

/// `shown` is the address that was on the screen, and whether typing led there.
pub fn show(visit: &Visit, answer: &Answer, (shown, was_typing): (String, bool)) -> Option<()> {
    let (page, path) = (answer.page.as_ref()?, |url: &str| Url::new(url).ok().map(|url| url.pathname()));
    let is_same_screen = path(&shown) == path(&answer.url) && page.title() == document().title();
    let (row, scroll) = (focused_row(), window().scroll_y().ok()?);
    record(&answer.url, visit.cause, was_typing);
    dom::all::<HtmlElement>("[popover]").iter().for_each(|dialog| _ = dialog.hide_popover());
    dom::all::<Element>("details.menu").iter().for_each(|menu| _ = menu.remove_attribute("open"));
    if is_same_screen {
        ticks::remember();
        release_fields(visit, answer);
        visit.cause.is_filter().then(|| keep_notice(page));
    } else {
        ticks::forget();
        document().query_selector("main").ok()??.set_text_content(None);
    }
    document().set_title(&page.title());
    morph(&document().body()?.into(), &page.body()?.into());
    ticks::restore();
    settle();

    let has_focus = document().active_element().and_then(|focused| focused.dyn_into::<HtmlElement>().ok());
    if !is_same_screen {
        focus_first("main [autofocus]").or_else(|| focus_first("main"));
    } else if has_focus.is_none_or(|focused| focused.local_name() == "body" || focused.offset_width() == 0) {
        refocus(row);
    }
    let scroll = match visit.cause {
        Cause::History { scroll } => scroll,
        _ if is_same_screen => scroll,
        _ => 0.0,
    };
    window().scroll_to_with_x_and_y(0.0, scroll);
    if visit.cause == Cause::Post && !answer.was_redirected {
        focus_first("[aria-invalid], form[role=alertdialog] [autofocus], main > [role=alert]");
    }
    Some(())
}
