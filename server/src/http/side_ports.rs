//! The two listeners beside the main one.

use std::{net::IpAddr, sync::Arc};

use axum::{
    http::{Request, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use hyper::body::Incoming;
use linkwren_domain::urls::{BaseUrls, hostname, origin};

use super::{dispatch::host_of, handler::Handler};
use crate::monitor::Monitor;

/// `http_listen`: sends everyone on to https.
pub struct PlainPort(pub BaseUrls);

impl Handler for PlainPort {
    async fn answer(&self, request: Request<Incoming>, _: IpAddr) -> Response {
        let (request, BaseUrls { dashboard, api, short }) = (request.into_parts().0, &self.0);
        // Only ever to one of our own names, whatever `Host` says.
        let named = [dashboard, api]
            .into_iter()
            .find(|url| host_of(&request).is_some_and(|host| host.eq_ignore_ascii_case(hostname(url))));
        let path = request.uri.path_and_query().map_or("/", |path| path.as_str());
        Redirect::permanent(&format!(
            "{}/{}",
            origin(named.unwrap_or(short)),
            path.strip_prefix('/').unwrap_or_default()
        ))
        .into_response()
    }
}

/// `metrics_listen`.
pub struct MetricsPort(pub Arc<Monitor>);

impl Handler for MetricsPort {
    async fn answer(&self, request: Request<Incoming>, _: IpAddr) -> Response {
        match request.uri().path() {
            "/metrics" => (
                [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
                self.0.metrics().await,
            )
                .into_response(),
            "/health" => self.0.health().await,
            _ => (StatusCode::NOT_FOUND, "This port serves /metrics and /health.").into_response(),
        }
    }
}
