//! Who is at the browser.

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use jiff::Timestamp;
use leptos::prelude::use_context;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor},
    ids::{AccountId, WorkspaceId},
    urls::decode_path,
};
use linkwren_services::Services;
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use super::{
    paths::{own_path, split_workspace},
    state::{AppState, ClientAddress},
};

const KEY: &str = "account";
const RENEW_AFTER_SECS: i64 = 86_400;

#[derive(Serialize, Deserialize)]
struct SignedIn {
    id: AccountId,
    epoch: i64,
    renewed: i64,
}

/// One request's view of the world. Pages get it as an extension, server functions and components as context.
#[derive(Clone)]
pub struct RequestContext {
    pub services: Arc<Services>,
    pub client: IpAddr,
    /// The path and query that were asked for, with any workspace.
    pub here: String,
    session: Session,
    /// An error if that could not be found out.
    actor: Result<Option<Actor>>,
    /// The same person in the workspace that was named, or why they cannot be there.
    entered: Option<Result<Actor>>,
    signed_in: Arc<OnceLock<Account>>,
}

fn session_failed(error: tower_sessions::session::Error) -> Error {
    tracing::error!(%error, "session failure");
    Error::unavailable("The database is not available right now. Try again shortly.")
}

impl RequestContext {
    pub(super) async fn resume(services: Arc<Services>, session: Session, client: IpAddr, here: String) -> Self {
        let actor = async {
            let Some(signed_in) = session.get::<SignedIn>(KEY).await.map_err(session_failed)? else { return Ok(None) };
            let actor = services.accounts.resume_session(signed_in.id, signed_in.epoch).await?;
            // A session's expiry moves only when it is saved, and saving on every page would be a waste.
            let now = Timestamp::now().as_second();
            if actor.is_some() && now - signed_in.renewed > RENEW_AFTER_SECS {
                session.insert(KEY, SignedIn { renewed: now, ..signed_in }).await.map_err(session_failed)?;
            }
            Ok(actor)
        };
        Self { actor: actor.await, entered: None, services, client, here, session, signed_in: Arc::default() }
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
        self.actor
            .clone()?
            .ok_or_else(|| Error::new(ErrorKind::Unauthenticated, "Your session has ended. Sign in again."))
    }

    /// Under a new session id, so that one planted beforehand is worth nothing.
    pub async fn sign_in(&self, account: &Account) -> Result<()> {
        self.signed_in.get_or_init(|| account.clone());
        self.session.cycle_id().await.map_err(session_failed)?;
        let signed_in =
            SignedIn { id: account.id, epoch: account.session_epoch, renewed: Timestamp::now().as_second() };
        self.session.insert(KEY, signed_in).await.map_err(session_failed)
    }

    /// Whom this request has signed in.
    pub(super) fn newly_signed_in(&self) -> Option<Account> {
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
    session: Session,
    mut request: Request,
    next: Next,
) -> Response {
    let client = request.extensions().get::<ClientAddress>().map_or(IpAddr::from([0, 0, 0, 0]), |address| address.0);
    let uri = request.uri().clone();
    let mut context = RequestContext::resume(state.services.clone(), session, client, own_path(&uri)).await;
    if let (Some(name), page) = split_workspace(uri.path()) {
        context = context.enter(&decode_path(name).unwrap_or(name.into())).await;
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        *request.uri_mut() = format!("{page}{query}").parse().unwrap_or(uri);
    }
    request.extensions_mut().insert(context);
    next.run(request).await
}
