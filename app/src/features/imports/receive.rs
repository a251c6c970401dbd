//! The one form that carries a file. It is streamed to the services, never held whole.

use std::time::{Duration, Instant};

use axum::{
    body::{Body, Bytes},
    extract::Request,
    http::{Method, request::Parts},
    middleware::Next,
    response::Response,
};
use linkwren_domain::{Error, ErrorKind, Result};
use linkwren_services::imports::{MAX_UPLOAD_BYTES, UploadWriter};
use multer::{Constraints, Field, Multipart, SizeLimit};
use tokio::time::timeout;

use crate::web::{FormOutcome, RequestContext, answer_post, boundary, once, path_in, repeat_key, split_workspace};

/// For the multipart headers around the file.
const MAX_BODY: u64 = MAX_UPLOAD_BYTES as u64 + (16 << 10);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// In bytes a second, on average.
const SLOWEST: u64 = 16 << 10;

pub fn is_upload(request: &Parts) -> bool {
    request.method == Method::POST && split_workspace(request.uri.path()).1 == "/import" && boundary(request).is_some()
}

fn broken() -> Error {
    Error::new(ErrorKind::Unreadable, "The file did not arrive whole, or came too slowly. Try again.")
}

async fn in_time<T>(read: impl Future<Output = multer::Result<T>>) -> Result<T> {
    timeout(LONGEST_PAUSE, read).await.map_err(|_| broken())?.map_err(|_| broken())
}

/// Middleware that takes an upload, and answers it as any other form is answered.
pub async fn handle_upload(request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    if !is_upload(&parts) {
        return next.run(Request::from_parts(parts, body)).await;
    }
    let outcome = receive_once(&parts, body).await;
    answer_post(parts, Vec::new(), outcome, next).await
}

/// The form's token is in the query, and the file is known by its length.
async fn receive_once(request: &Parts, body: Body) -> Result<FormOutcome> {
    let context = request.extensions.get::<RequestContext>().ok_or_else(broken)?.clone();
    let length = axum::body::HttpBody::size_hint(&body).lower().to_string();
    let key = repeat_key(&length, request.uri.query().unwrap_or_default().as_bytes());
    let path = once(key, context.clone(), receive(context, boundary(request).unwrap_or_default(), body)).await?;
    Ok(FormOutcome::redirect(String::from_utf8_lossy(&path)))
}

/// Returns the path of the upload's page.
async fn receive(context: RequestContext, boundary: String, body: Body) -> Result<Bytes> {
    if axum::body::HttpBody::size_hint(&body).lower() > MAX_BODY {
        return Err(UploadWriter::too_large());
    }
    let (actor, limits) = (context.actor()?, Constraints::new().size_limit(SizeLimit::new().whole_stream(MAX_BODY)));
    let mut form = Multipart::with_constraints(body.into_data_stream(), boundary, limits);
    let file = in_time(form.next_field()).await?.filter(|field| field.file_name().is_some_and(|name| !name.is_empty()));
    let file = file.ok_or_else(|| Error::invalid("file", "Choose a file first."))?;
    let mut upload = context.services.imports.begin_upload(&actor, file.file_name().unwrap_or_default()).await?;
    if let Err(error) = copy(file, &mut upload).await {
        context.services.imports.discard_upload(&actor, &upload.id).await?;
        return Err(error);
    }
    Ok(path_in(&actor, &format!("/import/{}", upload.id)).into())
}

async fn copy(mut file: Field<'_>, upload: &mut UploadWriter) -> Result<()> {
    let (began, mut bytes) = (Instant::now(), 0);
    while let Some(chunk) = in_time(file.chunk()).await? {
        bytes += chunk.len() as u64;
        if began.elapsed() > LONGEST_PAUSE * 2 + Duration::from_secs(bytes / SLOWEST) {
            return Err(broken());
        }
        upload.write(&chunk).await?;
    }
    upload.finish().await
}
