use std::time::Duration;

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DomParser, Element, HtmlElement, Response, SupportedType};

use super::{chart_keys::leave_one_tab_stop, dom};

const EVERY_MS: f64 = 3000.0;
/// A page that is slow to make is asked for that much less often.
const PAUSE_PER_WAIT: f64 = 20.0;

/// Keeps the page's figures current. It fetches the page again and swaps the content of the elements marked
/// `data-live`, each of which has an id and holds no island. So figures are only ever rendered on the server.
#[island]
pub fn Live() -> impl IntoView {
    let ended: RwSignal<bool> = RwSignal::new(false);
    Effect::new(move || schedule(EVERY_MS, ended));
    let notice =
        || view! { <p class="toast" role="status">"These figures have stopped updating. Load the page again."</p> };
    view! { <span hidden></span>{move || ended.get().then(notice)} }
}

fn schedule(after_ms: f64, ended: RwSignal<bool>) {
    let tick = async move {
        let began = js_sys::Date::now();
        if document().hidden() || refresh().await != Some(false) {
            schedule(((js_sys::Date::now() - began) * PAUSE_PER_WAIT).clamp(EVERY_MS, 60_000.0), ended);
        } else {
            ended.set(true);
        }
    };
    set_timeout(|| spawn_local(tick), Duration::from_millis(after_ms as u64));
}

/// `Some(false)` once the page is no longer there for this browser.
async fn refresh() -> Option<bool> {
    let response: Response =
        JsFuture::from(window().fetch_with_str(&window().location().href().ok()?)).await.ok()?.dyn_into().ok()?;
    if response.redirected() || !response.ok() {
        return Some(response.status() >= 500);
    }
    let html = JsFuture::from(response.text().ok()?).await.ok()?.as_string()?;
    let page = DomParser::new().ok()?.parse_from_string(&html, SupportedType::TextHtml).ok()?;
    let focused = document().active_element();
    for region in dom::all::<Element>("[data-live]") {
        let Some(fresh) =
            page.get_element_by_id(&region.id()).filter(|fresh| fresh.text_content() != region.text_content())
        else {
            continue;
        };
        // Whatever takes the place of the focused element takes its focus too.
        let stops = || dom::within::<HtmlElement>(&region, "a, [tabindex]");
        let at = stops().iter().position(|stop| Some(&**stop) == focused.as_ref());
        region.set_inner_html(&fresh.inner_html());
        leave_one_tab_stop(&region, at);
        let _ = at.and_then(|at| stops().get(at).map(HtmlElement::focus));
    }
    Some(true)
}
