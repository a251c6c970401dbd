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
use serde::{Deserialize, Serialize};

use super::{Visit, render, upload};
use crate::islands::Problem;

const MAX_BODY: usize = 1 << 20;
const MAX_FIELDS: usize = 500;

/// What follows a form's success.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Done {
    /// To a path, or back to the form's page, with a line to show there.
    Go { to: Option<String>, notice: Option<String> },
    /// Shows something on the form's page: a secret, which is in this one response and stored nowhere, or a question.
    Reveal(String),
}

impl Done {
    pub fn go(to: impl Into<String>) -> Self {
        Self::Go { to: Some(to.into()), notice: None }
    }

    pub fn go_saying(to: impl Into<String>, notice: impl Into<String>) -> Self {
        Self::Go { to: Some(to.into()), notice: Some(notice.into()) }
    }

    pub fn saying(notice: impl Into<String>) -> Self {
        Self::Go { to: None, notice: Some(notice.into()) }
    }
}

/// A form whose page is being rendered in answer to it.
#[derive(Clone)]
pub struct Posted {
    pub action: String,
    fields: Arc<[(String, String)]>,
    /// The secret to reveal, or why the form was refused.
    pub outcome: Result<String>,
    error_shown: Arc<AtomicBool>,
}

impl Posted {
    pub fn typed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Takes the error in order to show it. One that no field takes goes to the top of the page.
    pub fn take_error(&self, belongs_here: impl FnOnce(&Error) -> bool) -> Option<Error> {
        let error = self.outcome.as_ref().err().filter(|error| belongs_here(error))?;
        (!self.error_shown.swap(true, Ordering::Relaxed)).then(|| error.clone())
    }
}

pub async fn handle_post(request: Request, next: Next) -> Result<Response, Problem> {
    if request.method() != Method::POST {
        return Ok(next.run(request).await);
    }
    let (mut parts, body) = request.into_parts();
    let (action, fields, done) = if upload::is_upload(&parts) {
        (String::new(), Arc::default(), upload::receive(&parts, body).await)
    } else {
        let body = read_form(body).await?;
        let fields: Arc<[(String, String)]> = url::form_urlencoded::parse(&body).into_owned().collect();
        let action =
            fields.iter().find(|(name, _)| name == "_action").map(|(_, action)| action.clone()).unwrap_or_default();
        let answer = call(&action, &parts, body).await;
        (action, fields, answer.and_then(|answer| serde_json::from_slice(&answer).map_err(|_| no_such_action())))
    };
    let outcome = match done {
        Ok(Done::Go { to, notice }) => {
            let mut response = Redirect::to(&to.unwrap_or_else(|| render::own_path(&parts.uri))).into_response();
            render::leave_notice(&mut response, notice.as_deref());
            return Ok(response);
        }
        Ok(Done::Reveal(secret)) => Ok(secret),
        Err(error) => Err(error),
    };
    let posted = Posted { action, fields, outcome, error_shown: Arc::default() };
    parts.method = Method::GET;
    let mut response = next.run(Request::from_parts(parts, Body::empty())).await;
    response.extensions_mut().insert(posted);
    Ok(response)
}

/// `POST /fn/{name}`, which islands use.
pub async fn call_from_script(request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let name = parts.uri.path().trim_start_matches("/fn/");
    match async { call(name, &parts, read_form(body).await?).await }.await {
        Ok(answer) => ([(header::CONTENT_TYPE, "application/json")], answer).into_response(),
        Err(error) => (render::status_of(&error), axum::Json(Problem(error))).into_response(),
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
    let visit = original.extensions.get::<Visit>().cloned();
    let (path, visit) = path.zip(visit).ok_or_else(no_such_action)?;
    let mut request = Request::post(path).body(Body::from(arguments)).map_err(|_| no_such_action())?;
    request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    let response = leptos_axum::handle_server_fns_with_context(move || provide_context(visit.clone()), request)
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
