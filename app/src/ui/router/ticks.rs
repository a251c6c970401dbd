//! The ticks of a list. A row that a filter hides is no part of any action, and is ticked again when it returns.

use std::{cell::RefCell, collections::HashSet};

use web_sys::HtmlInputElement;

use crate::ui::dom;

thread_local!(static TICKED: RefCell<HashSet<String>> = RefCell::default());

fn boxes() -> Vec<HtmlInputElement> {
    dom::all("[data-select]")
}

pub fn remember() {
    TICKED.with_borrow_mut(|ticked| {
        for tick in boxes() {
            let _ = if tick.checked() { ticked.insert(tick.value()) } else { ticked.remove(&tick.value()) };
        }
    });
}

pub fn forget() {
    TICKED.take();
}

pub fn restore() {
    TICKED.with_borrow(|ticked| {
        boxes().iter().filter(|tick| ticked.contains(&tick.value())).for_each(|tick| tick.set_checked(true));
    });
}
