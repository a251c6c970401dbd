//! What stands between a visitor and a link that has a password or a click limit. It needs no script and no cookie.

use std::{
    net::IpAddr,
    sync::atomic::{AtomicU64, Ordering},
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderValue, Response, StatusCode, header};
use linkwren_domain::{
    Error, ErrorKind,
    ids::LinkId,
    links::{LinkState, Status},
};
use linkwren_store::{Batcher, Claim, Grant, Store};
use maud::html;

use crate::{
    inspect::Inspected,
    pages::{document, respond},
};

/// Without `form-action`, which browsers would also hold against the redirect that answers the form.
const POLICY: HeaderValue = HeaderValue::from_static(
    "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
);

/// A post's body, which is read only if a link asks for it. It gives `None` if it is too long or too slow.
pub type PostedForm<'a> = BoxFuture<'a, Option<Bytes>>;

pub struct Guess {
    pub link: LinkId,
    pub address: IpAddr,
    pub password: String,
    pub hash: String,
}

/// Refuses a wrong one, or too many.
pub type CheckPassword = Box<dyn Fn(Guess) -> BoxFuture<'static, Result<(), Error>> + Send + Sync>;

pub(crate) struct Gate {
    store: Store,
    granter: Batcher<Claim, Option<Grant>>,
    claims: AtomicU64,
    check_password: CheckPassword,
}

impl Gate {
    pub fn new(store: Store, check_password: CheckPassword) -> Self {
        Self { granter: store.click_granter(), store, claims: AtomicU64::new(0), check_password }
    }

    /// `None` if the password is right, or else the form again.
    pub async fn refusal(
        &self,
        page: &Inspected<'_>,
        state: &LinkState,
        posted: PostedForm<'_>,
        address: IpAddr,
    ) -> Option<Response<Bytes>> {
        let hash = state.routing().password_hash.clone()?;
        let error = match posted.await {
            None => Error::new(ErrorKind::TooLarge, "The form was too long, or did not arrive."),
            Some(body) => {
                let typed = url::form_urlencoded::parse(&body).find(|(name, _)| name == "password");
                let password = typed.map(|(_, password)| password.into_owned()).unwrap_or_default();
                (self.check_password)(Guess { link: page.mapping.id, address, password, hash }).await.err()?
            }
        };
        Some(form(page, state, Some(&error)))
    }

    /// Whether the link had one left. Once it has none, every node knows before the last visitor moves on.
    pub async fn use_click(&self, link: LinkId) -> linkwren_store::Result<bool> {
        let grant = self.granter.submit((link, self.claims.fetch_add(1, Ordering::Relaxed))).await?;
        self.store.enforce(grant.and_then(|grant| grant.used_up_at)).await;
        Ok(grant.is_some())
    }
}

pub(crate) fn form(page: &Inspected<'_>, state: &LinkState, error: Option<&Error>) -> Response<Bytes> {
    let (has_password, is_limited) = (state.routing().password_hash.is_some(), state.routing().max_clicks.is_some());
    let body = html! {
        @if state.status(page.now) == Status::Warned { (page.cause()) }
        @if has_password { p { "Whoever gave you the link can tell you its password." } }
        @if is_limited { p { "It can be opened a limited number of times, and opening it uses one." } }
        form method="post" {
            @if has_password {
                label for="password" { "Password" }
                input id="password" name="password" type="password" autocomplete="off" required autofocus
                    aria-invalid=[error.map(|_| "true")] aria-describedby=[error.map(|_| "fault")];
            }
            @if let Some(error) = error { p id="fault" role="alert" { (error.message) } }
            button.button { "Open the link" }
        }
        p.actions { (page.report()) }
    };
    let title = if has_password { "This link needs a password" } else { "Open this link?" };
    let status = error.and_then(|error| StatusCode::from_u16(error.kind.http_status()).ok()).unwrap_or(StatusCode::OK);
    let mut response = respond(status, document(Some(page.domain), title, body));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, POLICY);
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.extend(error.and_then(|error| error.retry_after_secs).map(|wait| (header::RETRY_AFTER, wait.into())));
    response
}
