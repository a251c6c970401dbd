//! What handlers take. Each refusal is a problem document that names the cause.

use std::sync::Arc;

use axum::{
    extract::{FromRequest, FromRequestParts, Path, Query, Request},
    http::request::Parts,
};
use headers::{Authorization, HeaderMapExt, authorization::Bearer};
use jiff::{Timestamp, civil::Date};
use linkwren_app::ClientAddress;
use linkwren_domain::{Error, ErrorKind, Result, accounts::Actor, links::code};
use linkwren_services::Services;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;

use crate::api::problem::Problem;

pub type Routes = OpenApiRouter<Arc<Services>>;

/// The services, and the account whose key came with the request.
pub struct Caller(pub Arc<Services>, pub Actor);

impl FromRequestParts<Arc<Services>> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, services: &Arc<Services>) -> Result<Self, Problem> {
        let key: Authorization<Bearer> = parts.headers.typed_get().ok_or_else(|| {
            Error::new(
                ErrorKind::Unauthenticated,
                "Send an API key as `Authorization: Bearer KEY`. Keys are made in the dashboard.",
            )
        })?;
        let address = parts.extensions.get::<ClientAddress>().map(|client| client.0);
        Ok(Self(services.clone(), Actor { address, ..services.accounts.authenticate_key(key.token().trim()).await? }))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OnDomain {
    /// The link's domain. Left out: the main domain's link if you can see one, else your only link of that code, else 409.
    domain: Option<String>,
}

/// The link that the `{code}` of the path and any `domain` in the query name.
pub struct Code(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Code {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(parts, state).await;
        let code: String = path.map_err(|_| Error::not_found("You have no link with this code."))?.0;
        let Params(OnDomain { domain }) = Params::from_request_parts(parts, state).await?;
        Ok(Self(domain.map(|host| code::name(&code, &host)).unwrap_or(code)))
    }
}

/// Tells a null from a field that is left out.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Page {
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// Items on a page; 50 by default.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Tagged {
    /// The links with this tag.
    #[param(example = "print")]
    pub tag: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// By default the key's own. An admin's personal key can name any team.
    pub workspace: Option<String>,
}

impl Whose {
    pub async fn enter(self, services: &Services, actor: Actor) -> Result<Actor> {
        match self.workspace {
            Some(name) => services.workspaces.enter(&actor, &name).await,
            None => Ok(actor),
        }
    }
}

pub struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        // Templates leave `?tag=&limit=` behind, which means the same as leaving them out.
        let pairs = parts
            .uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(|pair| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty()));
        let uri = format!("/?{}", pairs.collect::<Vec<&str>>().join("&")).parse().unwrap_or_default();
        Ok(Self(Query::try_from_uri(&uri).map_err(|error| Error::new(ErrorKind::Invalid, error.body_text()))?.0))
    }
}

/// A JSON object, whatever `Content-Type` says: `curl -d` calls it a form, and no cookie makes that a risk.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Unreadable, format!("The body must be a JSON object: {cause}."))
        };
        let bytes = axum::body::Bytes::from_request(request, state).await.map_err(|error| unreadable(&error))?;
        let object: serde_json::Map<String, serde_json::Value> =
            serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
        Ok(Self(fields(object)?))
    }
}

pub fn fields<T: DeserializeOwned>(object: serde_json::Map<String, serde_json::Value>) -> Result<T> {
    serde_path_to_error::deserialize(serde_json::Value::Object(object)).map_err(|error| {
        let field = error.path().iter().next().map(ToString::to_string);
        Error { field, ..Error::new(ErrorKind::Invalid, format!("The body has a bad value: {error}.")) }
    })
}

/// The parameters of the path. What cannot be read does not exist.
pub struct At<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for At<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|_| Error::not_found("There is nothing at this address."))?.0))
    }
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Once {
    /// Makes a retry safe: for 24 hours, the same key and body give the same answer.
    #[param(rename = "Idempotency-Key", pattern = "^[!#-~]{1,255}$")]
    pub key: Option<String>,
}

impl<S: Sync> FromRequestParts<S> for Once {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let key = parts.headers.get("idempotency-key").map(|key| key.to_str()).transpose();
        let key = key.map_err(|_| Error::new(ErrorKind::Unreadable, "An Idempotency-Key is printable ASCII."))?;
        Ok(Self { key: key.map(|key| key.trim_matches('"').to_owned()) })
    }
}

pub fn timestamp(field: &str, text: &str) -> Result<Timestamp> {
    // jiff's calendar ends a day early, and this is a common way of saying "never".
    let parsed = text.parse().ok().or_else(|| text.starts_with("9999-12-31T").then_some(Timestamp::MAX));
    parsed.ok_or_else(|| {
        Error::invalid(field, format!("Give {field} in RFC 3339, with its offset, such as 2030-12-31T18:00:00Z."))
    })
}

pub fn day(field: &str, text: Option<&str>) -> Result<Option<Date>> {
    let parse = |text: &str| {
        text.parse().ok().or_else(|| text.get(..10).filter(|_| text.parse::<Timestamp>().is_ok())?.parse().ok())
    };
    text.map(|text| {
        parse(text).ok_or_else(|| Error::invalid(field, format!("Give {field} as a day, such as 2030-12-31.")))
    })
    .transpose()
}
