//! Who is at the browser.

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
};

use axum::{
    extract::{Request, State},
    http::header,
    middleware::Next,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use leptos::prelude::use_context;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    ids::WorkspaceId,
    sessions::{PendingSignIn, Session},
    urls::decode_path,
};
use linkwren_services::{
    Services,
    accounts::{Client, Resumed, SignIn},
};
use tower_sessions::{Expiry, cookie::time::OffsetDateTime, session::Id};

use super::{
    cookies::BROWSER_COOKIE,
    paths::{own_path, split_workspace},
    state::{AppState, ClientAddress},
};

const RENEW_AFTER_SECS: i64 = 86_400;
/// As long as those that are given out.
const BROWSER_SECRET_LENGTH: usize = 43;

/// One request's view of the world. Pages get it as an extension, server functions and components as context.
#[derive(Clone)]
pub struct RequestContext {
    pub services: Arc<Services>,
    pub client: Client,
    /// The path and query that were asked for, with any workspace.
    pub here: String,
    session: tower_sessions::Session,
    /// An error if that could not be found out.
    actor: Result<Option<Actor>>,
    /// Until they have a second factor, they count as signed in for that alone.
    must_enrol: bool,
    /// The same person in the workspace that was named, or why they cannot be there.
    entered: Option<Result<Actor>>,
    signed_in: Arc<OnceLock<SignIn>>,
}

fn session_failed(error: tower_sessions::session::Error) -> Error {
    tracing::error!(%error, "session failure");
    Error::unavailable("The database is not available right now. Try again shortly.")
}

/// What is stored in place of a session's id.
pub fn session_key(id: &Id) -> [u8; 32] {
    linkwren_services::digest(id.0.to_le_bytes())
}

impl RequestContext {
    pub(super) async fn resume(
        services: Arc<Services>,
        session: tower_sessions::Session,
        client: Client,
        here: String,
    ) -> Self {
        let resumed = async {
            let Some(held) = session.get::<Session>(Session::KEY).await.map_err(session_failed)? else {
                return Ok(None);
            };
            let resumed = services.accounts.resume_session(held.clone(), client.address).await?;
            // A session's expiry moves only when it is saved, and saving on every page would be a waste.
            let now = Timestamp::now().as_second();
            if resumed.is_some() && now - held.renewed > RENEW_AFTER_SECS {
                session.insert(Session::KEY, Session { renewed: now, ..held }).await.map_err(session_failed)?;
            }
            Ok(resumed)
        };
        let resumed: Result<Option<Resumed>> = resumed.await;
        let must_enrol = matches!(resumed, Ok(Some(Resumed { must_enrol: true, .. })));
        let actor = resumed.map(|resumed| resumed.map(|it| it.actor));
        Self { actor, must_enrol, entered: None, services, client, here, session, signed_in: Arc::default() }
    }

    /// A blank name leaves it as it is.
    pub async fn enter(self, workspace: &str) -> Self {
        match self.person().ok().filter(|_| !workspace.is_empty()) {
            Some(person) => Self { entered: Some(self.services.workspaces.enter(&person, workspace).await), ..self },
            None => self,
        }
    }

    /// For the frame around a page. It is in the workspace of the thing that the page shows, if that is one of their own,
    /// and otherwise in the one that was named, or their personal one.
    pub fn framed_in(self, owner: Option<WorkspaceId>) -> Self {
        let own = self.person().ok().zip(owner).and_then(|(person, owner)| match person.membership(owner) {
            Some(team) => Some(person.within(team.workspace.clone())),
            None => (owner == person.id.into()).then_some(person),
        });
        Self { entered: own.map(Ok).or(self.entered.clone().filter(Result::is_ok)), ..self }
    }

    /// In the workspace that the address names, or else their personal one.
    pub fn actor(&self) -> Result<Actor> {
        self.entered.clone().unwrap_or_else(|| self.person())
    }

    fn person(&self) -> Result<Actor> {
        match self.must_enrol {
            true => {
                Err(Error::new(ErrorKind::Unauthenticated, "A second factor is required here. Sign in to set one up."))
            }
            false => self.enrollee(),
        }
    }

    /// The person, even if they have yet to set up a second factor that is required.
    pub fn enrollee(&self) -> Result<Actor> {
        self.actor
            .clone()?
            .ok_or_else(|| Error::new(ErrorKind::Unauthenticated, "Your session has ended. Sign in again."))
    }

    pub fn must_enrol(&self) -> bool {
        self.must_enrol
    }

    pub async fn pending_sign_in(&self) -> Result<Option<PendingSignIn>> {
        self.session.get(PendingSignIn::KEY).await.map_err(session_failed)
    }

    pub fn session_key(&self) -> [u8; 32] {
        self.session.id().as_ref().map(session_key).unwrap_or_default()
    }

    /// Under a new session id, so that one planted beforehand is worth nothing.
    pub async fn sign_in(&self, sign_in: impl Into<Option<SignIn>>) -> Result<()> {
        let Some(sign_in) = sign_in.into() else { return Ok(()) };
        self.session.cycle_id().await.map_err(session_failed)?;
        self.session.clear().await;
        let (saved, ends_at) = match self.signed_in.get_or_init(|| sign_in) {
            SignIn::Done(session, _) => (self.session.insert(Session::KEY, session).await, session.ends_at()),
            SignIn::NeedsCode(pending) => (self.session.insert(PendingSignIn::KEY, pending).await, Some(pending.until)),
        };
        if let Some(end) = ends_at.and_then(|at| OffsetDateTime::from_unix_timestamp(at.as_second()).ok()) {
            self.session.set_expiry(Some(Expiry::AtDateTime(end)));
        }
        saved.map_err(session_failed)
    }

    /// What this request has put in the session.
    pub(super) fn newly_signed_in(&self) -> Option<SignIn> {
        self.signed_in.get().cloned()
    }

    pub async fn sign_out(&self) -> Result<()> {
        self.session.flush().await.map_err(session_failed)
    }
}

pub fn request_context() -> Result<RequestContext> {
    use_context().ok_or_else(|| Error::new(ErrorKind::Internal, "This was called outside a request."))
}

/// The first line of each server function that needs an account.
pub fn current_user() -> Result<(Arc<Services>, Actor)> {
    let context = request_context()?;
    let actor = context.actor()?;
    Ok((context.services, actor))
}

/// Middleware that gives each request its [`RequestContext`], and takes the workspace out of its path.
pub async fn identify(
    State(state): State<Arc<AppState>>,
    session: tower_sessions::Session,
    mut request: Request,
    next: Next,
) -> Response {
    let address = request.extensions().get::<ClientAddress>().map_or(IpAddr::from([0, 0, 0, 0]), |address| address.0);
    let (uri, urls, headers) = (request.uri().clone(), &state.services.config.urls, request.headers());
    let client = Client {
        address,
        user_agent: headers
            .get(header::USER_AGENT)
            .and_then(|agent| agent.to_str().ok())
            .unwrap_or_default()
            .to_owned(),
        browser: BROWSER_COOKIE.read(urls, headers).filter(|secret| secret.len() == BROWSER_SECRET_LENGTH),
    };
    let mut context = RequestContext::resume(state.services.clone(), session, client, own_path(&uri)).await;
    if let (Some(name), page) = split_workspace(uri.path()) {
        context = context.enter(&decode_path(name).unwrap_or(name.into())).await;
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        *request.uri_mut() = format!("{page}{query}").parse().unwrap_or(uri);
    }
    request.extensions_mut().insert(context.clone());
    let response = next.run(request).await;
    match context.newly_signed_in() {
        Some(SignIn::Done(_, secret @ Some(_))) => (BROWSER_COOKIE.set(urls, secret), response).into_response(),
        _ => response,
    }
}
