//! Any site's scripts may call the API. That is safe because it reads no cookie: a script must hold a key.

use axum::{
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};

/// The answer, if this is a browser's question about what it may send.
pub fn preflight(request: &Parts) -> Option<Response> {
    let is_asking = request.method == Method::OPTIONS && request.headers.contains_key(header::ORIGIN);
    is_asking.then(|| {
        let asked = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS);
        let always = [
            (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE"),
            (header::ACCESS_CONTROL_MAX_AGE, "3600"),
        ];
        (StatusCode::NO_CONTENT, always, asked.map(|asked| [(header::ACCESS_CONTROL_ALLOW_HEADERS, asked.clone())]), ())
            .into_response()
    })
}

pub fn allow_any_origin(mut response: Response) -> Response {
    for name in [header::ACCESS_CONTROL_ALLOW_ORIGIN, header::ACCESS_CONTROL_EXPOSE_HEADERS] {
        response.headers_mut().insert(name, HeaderValue::from_static("*"));
    }
    response
}
