//! Plain HTML forms, as doors to server functions.
//!
//! A form posts to its own page and names a server function in `_action`. On success the browser is redirected. On
//! refusal the page is rendered again, with the error's status, the error beside its field, and what was typed.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    body::{Body, Bytes, to_bytes},
    extract::Request,
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use leptos::{prelude::provide_context, server_fn::axum::server_fn_paths};
use linkwren_domain::{Error, ErrorKind, Result};

use super::{
    context::RequestContext,
    multipart::{as_plain_form, boundary},
    notice::{Notice, with_notice},
    outcome::FormOutcome,
    page::status_of,
    problem::Problem,
    repeats::{once, repeat_key},
};

const MAX_BODY: usize = 1 << 20;
const MAX_FIELDS: usize = 500;

/// A form whose page is being rendered in answer to it.
#[derive(Clone)]
pub struct PostedForm {
    pub action: String,
    fields: Arc<[(String, String)]>,
    /// The secret or the question to show, which is empty once that is cancelled, or why the form was refused.
    pub outcome: Result<String>,
    error_shown: Arc<AtomicBool>,
}

impl PostedForm {
    pub fn typed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn revealed(&self) -> Option<String> {
        self.outcome.clone().ok().filter(|text| !text.is_empty())
    }

    /// Takes the error in order to show it. One that no field takes goes to the top of the page.
    pub fn take_error(&self, belongs_here: impl FnOnce(&Error) -> bool) -> Option<Error> {
        let error = self.outcome.as_ref().err().filter(|error| belongs_here(error))?;
        (!self.error_shown.swap(true, Ordering::Relaxed)).then(|| error.clone())
    }
}

/// Middleware that calls the server function which a posted form names.
pub async fn handle_post(request: Request, next: Next) -> Result<Response, Problem> {
    if request.method() != Method::POST {
        return Ok(next.run(request).await);
    }
    let (parts, body) = request.into_parts();
    let body = match boundary(&parts) {
        Some(boundary) => as_plain_form(read(body).await?, boundary).await?,
        None => read_form(body).await?,
    };
    let fields: Vec<(String, String)> = url::form_urlencoded::parse(&body).into_owned().collect();
    if fields.iter().any(|(name, _)| name == "_cancel") {
        return Ok(answer_post(parts, fields, Ok(FormOutcome::Reveal(String::new())), next).await);
    }
    let answer = call(action_of(&fields), &parts, body).await;
    let outcome = answer.and_then(|answer| serde_json::from_slice(&answer).map_err(|_| no_such_action()));
    Ok(answer_post(parts, fields, outcome, next).await)
}

fn action_of(fields: &[(String, String)]) -> &str {
    fields.iter().find(|(name, _)| name == "_action").map_or("", |(_, action)| action)
}

/// Redirects the browser, or has the form's page rendered again with the outcome on it.
pub async fn answer_post(
    mut parts: Parts,
    fields: Vec<(String, String)>,
    outcome: Result<FormOutcome>,
    next: Next,
) -> Response {
    let outcome = match outcome {
        Ok(FormOutcome::Go { to, notice, undo }) => {
            let notice = notice.map(|text| Notice { text, undo });
            let here = parts.extensions.get::<RequestContext>().map_or("/", |context| &context.here);
            return with_notice(Redirect::to(to.as_deref().unwrap_or(here)), notice);
        }
        Ok(FormOutcome::Reveal(secret)) => Ok(secret),
        Err(error) => Err(error),
    };
    let action = action_of(&fields).to_owned();
    let posted = PostedForm { action, fields: fields.into(), outcome, error_shown: Arc::default() };
    parts.method = Method::GET;
    let mut response = next.run(Request::from_parts(parts, Body::empty())).await;
    response.extensions_mut().insert(posted);
    response
}

/// `POST /fn/{name}`, which islands use.
pub async fn call_from_script(request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let name = parts.uri.path().trim_start_matches("/fn/");
    match async { call(name, &parts, read_form(body).await?).await }.await {
        Ok(answer) => ([(header::CONTENT_TYPE, "application/json")], answer).into_response(),
        Err(error) => (status_of(&error), axum::Json(Problem(error))).into_response(),
    }
}

async fn read(body: Body) -> Result<Bytes> {
    to_bytes(body, MAX_BODY)
        .await
        .map_err(|_| Error::new(ErrorKind::TooLarge, "The form did not arrive whole. It may hold 1 MiB."))
}

async fn read_form(body: Body) -> Result<Bytes> {
    let body = read(body).await?;
    if body.split(|byte| *byte == b'&').nth(MAX_FIELDS).is_some() {
        return Err(Error::new(ErrorKind::TooLarge, format!("A form has at most {MAX_FIELDS} fields.")));
    }
    Ok(body)
}

fn no_such_action() -> Error {
    Error::not_found("This form is not known here. Load the page again.")
}

/// Runs a server function, and returns its answer as JSON.
async fn call(name: &str, original: &Parts, arguments: Bytes) -> Result<Bytes> {
    let path = server_fn_paths().map(|(path, _)| path).find(|path| path.strip_prefix("/fn/") == Some(name));
    let context = original.extensions.get::<RequestContext>().cloned();
    let (path, context) = path.zip(context).ok_or_else(no_such_action)?;
    let key = repeat_key(name, &arguments);
    let mut request = Request::post(path).body(Body::from(arguments)).map_err(|_| no_such_action())?;
    request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    once(key, context.clone(), run(request, context)).await
}

async fn run(request: Request, context: RequestContext) -> Result<Bytes> {
    let response = leptos_axum::handle_server_fns_with_context(move || provide_context(context.clone()), request)
        .await
        .into_response();
    let succeeded = response.status() == StatusCode::OK;
    let answer = read(response.into_body()).await?;
    if succeeded {
        return Ok(answer);
    }
    Err(serde_json::from_slice(&answer)
        .unwrap_or_else(|_| Error::new(ErrorKind::Internal, "The form could not be handled.")))
}
