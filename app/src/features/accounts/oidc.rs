//! The way to the provider, and back.

use axum::{
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use linkwren_services::accounts::{Callback, OidcFlow};

use super::parts::{Arrival, path_after};
use crate::web::{OIDC_COOKIE, Params, Problem, RequestContext, local_path};

/// It must fit in a cookie.
const LONGEST_PATH: usize = 1000;

pub async fn start(context: RequestContext, Params(arrival): Params<Arrival>) -> Result<Response, Problem> {
    let (url, flow) = context.services.accounts.begin_oidc(arrival.afresh, &context.client).await?;
    let next = Some(local_path(&arrival.next)).filter(|path| path.len() <= LONGEST_PATH).unwrap_or("/");
    let kept = serde_json::to_string(&(flow, next)).ok();
    Ok((OIDC_COOKIE.set(&context.services.config.urls, kept), Redirect::to(&url)).into_response())
}

pub async fn callback(
    context: RequestContext,
    headers: HeaderMap,
    Params(callback): Params<Callback>,
) -> Result<Response, Problem> {
    let urls = &context.services.config.urls;
    let (flow, next) = OIDC_COOKIE
        .read(urls, &headers)
        .and_then(|kept| serde_json::from_str::<(OidcFlow, String)>(&kept).ok())
        .unzip();
    let signed_in = context.enrollee().ok().map(|actor| actor.id);
    let sign_in = context.services.accounts.finish_oidc(callback, flow, signed_in, &context.client).await?;
    let next = path_after(&sign_in, &next.unwrap_or_default());
    context.sign_in(sign_in).await?;
    Ok((OIDC_COOKIE.set(urls, None), Redirect::to(&next)).into_response())
}
