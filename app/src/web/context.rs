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
    ids::AccountId,
};
use linkwren_services::Services;
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use super::state::{AppState, ClientAddress};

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
    session: Session,
    /// An error if that could not be found out.
    actor: Result<Option<Actor>>,
    signed_in: Arc<OnceLock<Account>>,
}

fn session_failed(error: tower_sessions::session::Error) -> Error {
    tracing::error!(%error, "session failure");
    Error::unavailable("The database is not available right now. Try again shortly.")
}

impl RequestContext {
    pub(super) async fn resume(services: Arc<Services>, session: Session, client: IpAddr) -> Self {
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
        Self { actor: actor.await, services, client, session, signed_in: Arc::default() }
    }

    pub fn actor(&self) -> Result<Actor> {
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

/// Middleware that gives each request its [`RequestContext`].
pub async fn identify(
    State(state): State<Arc<AppState>>,
    session: Session,
    mut request: Request,
    next: Next,
) -> Response {
    let client = request.extensions().get::<ClientAddress>().map_or(IpAddr::from([0, 0, 0, 0]), |address| address.0);
    request.extensions_mut().insert(RequestContext::resume(state.services.clone(), session, client).await);
    next.run(request).await
}
