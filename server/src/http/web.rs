//! The way into the dashboard and the API. It bounds what they take on at once, so that they cannot starve redirects.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::Body,
    http::{HeaderValue, Request, header, request::Parts},
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use linkwren_domain::{
    Error, ErrorKind, Result,
    urls::{BaseUrls, hostname},
};
use tokio::{sync::Semaphore, time::timeout};
use tower::ServiceExt;

use super::unread::UnreadAnswers;
use crate::api::{self, Problem, cors};

const MAX_BODY: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(15);
/// Of all the bodies in memory. Small ones are not counted, so that a few large, slow ones cannot keep forms out.
const BODY_BUDGET: usize = 128 << 20;
const SMALL_BODY: usize = 16 << 10;
const MAX_IN_FLIGHT: usize = 512;
/// Requests whose bodies are still arriving. One HTTP/2 connection can hold many.
const MAX_ARRIVING: usize = 2048;
const MAX_UPLOADS: usize = 16;
const LONGEST_TURN_WAIT: Duration = Duration::from_secs(2);

pub struct Web {
    urls: BaseUrls,
    shlink_on_short_hosts: bool,
    api: Router,
    dashboard: Router,
    in_flight: Arc<Semaphore>,
    arriving: Semaphore,
    body_bytes: Semaphore,
    uploads: Semaphore,
    unread: Arc<UnreadAnswers>,
}

fn too_large() -> Error {
    Error::new(ErrorKind::TooLarge, "A request body is at most 1 MiB.")
}

fn busy<E>(_: E) -> Error {
    Error::unavailable("The server is busy. Try again shortly.")
}

impl Web {
    pub fn new(urls: BaseUrls, shlink_on_short_hosts: bool, api: Router, dashboard: Router) -> Self {
        Self {
            urls,
            shlink_on_short_hosts,
            api,
            dashboard,
            in_flight: Semaphore::new(MAX_IN_FLIGHT).into(),
            arriving: Semaphore::new(MAX_ARRIVING),
            body_bytes: Semaphore::new(BODY_BUDGET),
            uploads: Semaphore::new(MAX_UPLOADS),
            unread: Arc::default(),
        }
    }

    pub(super) fn router_for(&self, host: &str, path: &str) -> Option<&Router> {
        let [is_api, is_dashboard] =
            [&self.urls.api, &self.urls.dashboard].map(|url| host.eq_ignore_ascii_case(hostname(url)));
        match (is_api, is_dashboard) {
            (true, true) if !api::owns(path) => Some(&self.dashboard),
            (true, _) => Some(&self.api),
            (false, true) => Some(&self.dashboard),
            (false, false) => (self.shlink_on_short_hosts && api::is_shlink(path)).then_some(&self.api),
        }
    }

    pub(super) async fn call(&self, router: &Router, request: Parts, body: Incoming) -> Response {
        let is_api = std::ptr::eq(router, &self.api);
        let answer = match cors::preflight(&request).filter(|_| is_api) {
            Some(answer) => answer,
            None => self.try_call(router, request, body).await.unwrap_or_else(|error| Problem(error).into_response()),
        };
        if is_api { cors::allow_any_origin(answer) } else { answer }
    }

    async fn try_call(&self, router: &Router, request: Parts, body: Incoming) -> Result<Response> {
        // The one body that is streamed. Its handler has limits of its own.
        if std::ptr::eq(router, &self.dashboard) && linkwren_app::is_upload(&request) {
            let crowded =
                |_| Error::unavailable(format!("The server takes {MAX_UPLOADS} uploads at once. Try again shortly."));
            let _place = self.uploads.try_acquire().map_err(crowded)?;
            return self.call_router(router, request, Body::new(body)).await;
        }
        if body.size_hint().lower() > MAX_BODY as u64 {
            return Ok(([(header::CONNECTION, "close")], Problem(too_large())).into_response());
        }
        let size = body.size_hint().exact().map_or(MAX_BODY, |size| size as usize);
        let _room = self.body_bytes.try_acquire_many(size.saturating_sub(SMALL_BODY) as u32).map_err(busy)?;
        let _place = self.arriving.try_acquire_many(u32::from(size > 0)).map_err(busy)?;
        // Read here, so that no handler can be kept waiting by a client that sends slowly.
        let body = match timeout(BODY_TIMEOUT, Limited::new(body, MAX_BODY).collect()).await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(too_large()),
            _ => {
                return Err(Error::new(
                    ErrorKind::Unreadable,
                    "The request's body did not arrive whole within 15 seconds.",
                ));
            }
        };
        self.call_router(router, request, Body::from(body)).await
    }

    async fn call_router(&self, router: &Router, mut request: Parts, body: Body) -> Result<Response> {
        // HTTP/2 names the host in the URI, and the dashboard compares origins with the header.
        if let Some(host) = request.uri.authority().and_then(|authority| HeaderValue::from_str(authority.as_str()).ok())
        {
            request.headers.insert(header::HOST, host);
        }
        let turn =
            timeout(LONGEST_TURN_WAIT, self.in_flight.clone().acquire_owned()).await.map_err(busy)?.map_err(busy)?;
        let answer = router.clone().oneshot(Request::from_parts(request, body));
        // As a task, so that a change in several steps is finished even if its client hangs up.
        let done = tokio::spawn(async move { (answer.await, turn) }).await;
        let (Ok(response), _) =
            done.map_err(|_| Error::new(ErrorKind::Internal, "The request failed. The server's log says why."))?;
        Ok(response.map(|body| self.unread.meter(body)))
    }
}
