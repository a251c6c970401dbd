//! The request that a click, a form or a key stands for, and its answer.

use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Document, DomParser, Element, Event, FormData, HtmlAnchorElement, HtmlFormElement, MouseEvent, RequestInit,
    Response, SubmitEvent, SupportedType, Url, UrlSearchParams,
};

use crate::{ui::dom, web::UNREACHABLE};

const SIGN_IN: &str = "/login";
const SESSION_ENDED: &str = "Your session has ended, so nothing was done. Sign in in another tab, and then try again.";

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Link,
    History { scroll: f64 },
    Filter,
    Typing,
    Post,
}

impl Cause {
    pub fn is_filter(self) -> bool {
        matches!(self, Self::Filter | Self::Typing)
    }
}

#[derive(Clone)]
pub struct Visit {
    pub url: String,
    pub cause: Cause,
    pub post: Option<Post>,
}

#[derive(Clone)]
pub struct Post {
    pub body: String,
    /// The name of its server function.
    pub action: String,
    /// The value of the button that was pressed.
    pub choice: String,
}

impl Post {
    /// Whether the form still holds what was sent.
    pub fn is_from(&self, form: &HtmlFormElement) -> bool {
        fields(form).is_some_and(|fields| format!("{}&", self.body).starts_with(&format!("{}&", fields.to_string())))
    }
}

pub struct Answer {
    pub url: String,
    /// `None` if the browser must load it itself.
    pub page: Option<Document>,
    pub status: u16,
    pub was_redirected: bool,
}

/// It is told beside the page, which stays as it is.
#[derive(Clone)]
pub struct Failure {
    pub message: String,
    pub needs_sign_in: bool,
    pub visit: Visit,
}

fn target<T: JsCast>(event: &Event, selector: &str) -> Option<T> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()??.dyn_into().ok()
}

fn fields(form: &HtmlFormElement) -> Option<UrlSearchParams> {
    UrlSearchParams::new_with_str_sequence_sequence(&FormData::new_with_form(form).ok()?.into()).ok()
}

fn style_sheet(page: &Document) -> Option<String> {
    page.query_selector("link[rel=stylesheet]").ok()??.get_attribute("href")
}

impl Visit {
    /// `None` for another site, and on a page that the browser reloads by itself.
    pub fn to(address: &str, cause: Cause) -> Option<Self> {
        let url = Url::new_with_base(address, &window().location().href().ok()?).ok()?;
        let is_ours =
            url.origin() == window().location().origin().ok()? && dom::all::<Element>("[data-reloads]").is_empty();
        is_ours.then(|| Self { url: url.href(), cause, post: None })
    }

    pub fn of_click(event: &MouseEvent) -> Option<Self> {
        // The second half of a double click may land on what the first has brought.
        if event.detail() > 1 && target::<Element>(event, "form[method=post] button:not([type])").is_some() {
            event.prevent_default();
        }
        let is_plain =
            event.button() == 0 && !(event.meta_key() || event.ctrl_key() || event.alt_key() || event.shift_key());
        let link: HtmlAnchorElement =
            target(event, "a[href]:not([target], [download], [href^='#'])").filter(|_| is_plain)?;
        Self::to(&link.href(), Cause::Link)
    }

    fn of_filter(form: &HtmlFormElement, cause: Cause) -> Option<Self> {
        let (url, query) = (Url::new(&form.action()).ok()?, String::from(fields(form)?.to_string()));
        url.set_search(&query.split('&').filter(|pair| !pair.ends_with('=')).collect::<Vec<&str>>().join("&"));
        url.set_hash("");
        Self::to(&url.href(), cause)
    }

    pub fn of_input(event: &Event) -> Option<Self> {
        let is_typing =
            target::<Element>(event, "input[type=search], input[type=color], [role=search] [type=date]").is_some();
        let form = target(event, "form:not([method])")
            .filter(|_| is_typing || target::<Element>(event, "select").is_some())?;
        Self::of_filter(&form, if is_typing { Cause::Typing } else { Cause::Filter })
    }

    /// Files and signing in and out are left to the browser, for its progress bar and its password manager.
    pub fn of_submit(event: &SubmitEvent) -> Option<Self> {
        if let Some(form) = target(event, "form:not([method])") {
            return Self::of_filter(&form, Cause::Filter);
        }
        let form: HtmlFormElement = target(event, ".framed main form:not([enctype])")?;
        let fields = fields(&form)?;
        let pressed = |attribute: &str| event.submitter()?.get_attribute(attribute);
        let choice = pressed("value").unwrap_or_default();
        pressed("name").inspect(|name| fields.append(name, &choice));
        let post = Post { body: fields.to_string().into(), action: fields.get("_action")?, choice };
        Some(Self { post: Some(post), ..Self::to(&form.action(), Cause::Post)? })
    }

    /// `None` if the server did not answer.
    pub async fn send(&self) -> Option<Answer> {
        let request = RequestInit::new();
        if let Some(Post { body, .. }) = &self.post {
            request.set_method("POST");
            request.set_body(&UrlSearchParams::new_with_str(body).ok()?.into());
        }
        let response: Response =
            JsFuture::from(window().fetch_with_str_and_init(&self.url, &request)).await.ok()?.dyn_into().ok()?;
        let html = JsFuture::from(response.text().ok()?).await.ok()?.as_string()?;
        let page = DomParser::new().ok()?.parse_from_string(&html, SupportedType::TextHtml).ok()?;
        // A proxy's own error page, or a refusal that is no page at all.
        if !response.ok() && style_sheet(&page).is_none() {
            return None;
        }
        // After an upgrade, the style sheet and the islands are others too.
        let fits = style_sheet(&page) == style_sheet(&document()) && !response.headers().has("refresh").ok()?;
        let page = Some(page).filter(|_| fits || (self.cause == Cause::Post && !response.redirected()));
        Some(Answer { url: response.url(), page, status: response.status(), was_redirected: response.redirected() })
    }

    pub async fn fetch(&self) -> Result<Answer, Failure> {
        let failure = |message: &str| Failure {
            message: message.to_owned(),
            needs_sign_in: message == SESSION_ENDED,
            visit: self.clone(),
        };
        let answer = self.send().await.ok_or_else(|| failure(UNREACHABLE))?;
        let path = Url::new(&answer.url).map(|url| url.pathname()).unwrap_or_default();
        let is_leaving = matches!(self.cause, Cause::Link | Cause::History { .. });
        let is_here = window().location().pathname().is_ok_and(|here| here == path);
        let problem = answer.page.as_ref().and_then(|page| page.query_selector("[data-problem]").ok()?);
        // A post that was sent on, other than to sign in for it, has done its work.
        let is_done = self.cause == Cause::Post && answer.was_redirected && !answer.url.ends_with("ended=true");
        match problem.and_then(|problem| problem.text_content()) {
            _ if is_done => Ok(answer),
            Some(message) if !is_leaving || (self.cause == Cause::Link && is_here) => Err(failure(&message)),
            _ if !is_leaving && answer.was_redirected && path == SIGN_IN => Err(failure(SESSION_ENDED)),
            _ => Ok(answer),
        }
    }
}
