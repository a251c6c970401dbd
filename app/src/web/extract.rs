//! What page handlers take. Each refusal is a [`Problem`], so that it is shown as a page.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path, Query},
    http::request::Parts,
};
use linkwren_domain::{Error, ErrorKind, accounts::Actor};
use linkwren_services::Services;
use serde::de::DeserializeOwned;

use super::{context::RequestContext, problem::Problem};

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let context = parts.extensions.get::<Self>().cloned();
        Ok(context.ok_or_else(|| Error::new(ErrorKind::Internal, "This request has no session."))?)
    }
}

/// Someone who is signed in. Anyone else is sent to sign in, and then back.
pub struct CurrentUser(pub Arc<Services>, pub Actor);

impl<S: Sync> FromRequestParts<S> for CurrentUser {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let context = RequestContext::from_request_parts(parts, state).await?;
        Ok(Self(context.services.clone(), context.actor()?))
    }
}

/// The query string.
pub struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query =
            Query::try_from_uri(&parts.uri).map_err(|error| Error::new(ErrorKind::Unreadable, error.body_text()))?;
        Ok(Self(query.0))
    }
}

/// The one variable part of the path.
pub struct Segment(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Segment {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|_| Error::not_found("There is no page at this address."))?.0))
    }
}
