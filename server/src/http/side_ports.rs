//! The two listeners beside the main one.

use std::{net::IpAddr, sync::Arc};

use axum::{
    http::{Request, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use hyper::body::Incoming;
use linkwren_domain::urls::hostname;
use linkwren_services::Services;

use super::{dispatch::host_of, handler::Handler};
use crate::monitor::{METRICS_TYPE, Monitor};

/// `http_listen`: sends everyone on to https.
pub struct PlainPort(pub Arc<Services>);

impl Handler for PlainPort {
    async fn answer(&self, request: Request<Incoming>, _: IpAddr) -> Response {
        let (request, urls, domains) = (request.into_parts().0, &self.0.config.urls, self.0.domains.table().await);
        let host = host_of(&request).unwrap_or_default();
        // Only ever to one of our own names, whatever `Host` says.
        let web = [&urls.dashboard, &urls.api].into_iter().find(|url| host.eq_ignore_ascii_case(hostname(url)));
        let short = domains.reached_by(host).hosts().find(|name| name.eq_ignore_ascii_case(host));
        let root = web.map_or_else(|| urls.short_url(short.map(String::as_str), ""), ToString::to_string);
        let path = request.uri.path_and_query().map_or("/", |path| path.as_str());
        Redirect::permanent(&format!("{root}{}", path.strip_prefix('/').unwrap_or_default())).into_response()
    }
}

/// `metrics_listen`.
pub struct MetricsPort(pub Arc<Monitor>);

impl Handler for MetricsPort {
    async fn answer(&self, request: Request<Incoming>, _: IpAddr) -> Response {
        match request.uri().path() {
            "/metrics" => ([(header::CONTENT_TYPE, METRICS_TYPE)], self.0.metrics().await).into_response(),
            "/health" => self.0.health().await,
            _ => (StatusCode::NOT_FOUND, "This port serves /metrics and /health.").into_response(),
        }
    }
}
