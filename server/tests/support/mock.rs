//! An outside service, on loopback.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};

#[derive(Clone)]
pub struct Received {
    pub uri: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

type Handler = Arc<dyn Fn(&Received) -> Response + Send + Sync>;

pub struct Mock {
    pub port: u16,
    handler: Arc<Mutex<Handler>>,
    received: Arc<Mutex<Vec<Received>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Mock {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let handler: Arc<Mutex<Handler>> = Arc::new(Mutex::new(Arc::new(|_| StatusCode::OK.into_response())));
        let mock =
            Self { port: listener.local_addr().unwrap().port(), handler, received: Arc::default(), _runtime: runtime };
        let (handler, received) = (mock.handler.clone(), mock.received.clone());
        let answer = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let (request, handler) =
                (Received { uri: uri.to_string(), headers, body }, handler.lock().unwrap().clone());
            received.lock().unwrap().push(request.clone());
            tokio::task::spawn_blocking(move || handler(&request)).await.unwrap()
        };
        mock._runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        mock
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn handle<R: IntoResponse>(&self, handler: impl Fn(&Received) -> R + Send + Sync + 'static) {
        *self.handler.lock().unwrap() = Arc::new(move |request| handler(request).into_response());
    }

    pub fn answer(&self, status: u16, body: impl Into<Bytes>) {
        let body = body.into();
        self.handle(move |_| (StatusCode::from_u16(status).unwrap(), body.clone()));
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}
