//! Keeps a page's figures current, by fetching it again and patching the elements marked `data-live`, each of which has
//! an id. Nothing else moves, so no row slips away from under the pointer.

use std::time::Duration;

use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};
use web_sys::Element;

use super::{
    morph::morph_children,
    screen,
    visit::{Cause, Visit},
};
use crate::ui::{chart_keys::leave_one_tab_stop, dom};

const EVERY_MS: f64 = 3000.0;
const AT_LEAST_EVERY_MS: f64 = 60_000.0;
/// A page that is slow to make is asked for that much less often.
const PAUSE_PER_WAIT: f64 = 20.0;

/// `idle_since` is `None` during a visit, and another number after each.
pub fn keep_current(idle_since: impl Fn() -> Option<u32> + Copy + 'static, has_stopped: RwSignal<bool>) {
    schedule(EVERY_MS, idle_since, has_stopped);
}

fn schedule(after_ms: f64, idle_since: impl Fn() -> Option<u32> + Copy + 'static, has_stopped: RwSignal<bool>) {
    let tick = async move {
        let (began, is_wanted) = (Date::now(), !dom::all::<Element>("[data-refreshes]").is_empty());
        if is_wanted && idle_since().is_some() && !document().hidden() && !has_stopped.get_untracked() {
            refresh(idle_since, has_stopped).await;
        }
        schedule(((Date::now() - began) * PAUSE_PER_WAIT).clamp(EVERY_MS, AT_LEAST_EVERY_MS), idle_since, has_stopped);
    };
    set_timeout(|| spawn_local(tick), Duration::from_millis(after_ms as u64));
}

async fn refresh(idle_since: impl Fn() -> Option<u32>, has_stopped: RwSignal<bool>) -> Option<()> {
    let (before, visit) = (idle_since(), Visit::to(&screen::address(), Cause::Filter)?);
    let answer = visit.send().await.filter(|_| idle_since() == before)?;
    let Some(page) = answer.page.filter(|_| answer.status == 200 && !answer.was_redirected) else {
        // A server that is failing or busy may recover.
        return (answer.status < 429).then(|| has_stopped.set(true));
    };
    for region in dom::all::<Element>("[data-live]") {
        page.get_element_by_id(&region.id()).inspect(|fresh| _ = morph_children(&region, fresh));
    }
    dom::all(".chart").iter().for_each(leave_one_tab_stop);
    Some(())
}
