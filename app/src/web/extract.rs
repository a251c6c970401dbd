//! What page handlers take. Each refusal is a [`Problem`], so that it is shown as a page.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path, Query},
    http::request::Parts,
};
use linkwren_domain::{Error, ErrorKind, account::Actor};
use linkwren_services::Services;
use serde::de::DeserializeOwned;

use super::Visit;
use crate::islands::Problem;

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let visit = parts.extensions.get::<Self>().cloned();
        Ok(visit.ok_or_else(|| Error::new(ErrorKind::Internal, "This request has no session."))?)
    }
}

/// Someone who is signed in. Anyone else is sent to sign in, and then back.
pub struct Member(pub Arc<Services>, pub Actor);

impl<S: Sync> FromRequestParts<S> for Member {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let visit = Visit::from_request_parts(parts, state).await?;
        Ok(Self(visit.services.clone(), visit.actor()?))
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
