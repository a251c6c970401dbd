//! What the short host answers.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode};
use jiff::Timestamp;

use crate::{caches::Resolved, pages};

/// Nearly every answer is the first kind, which takes no allocation.
pub enum Answer {
    Redirect(PlainRedirect),
    Other(Response<Bytes>),
}

/// A 302 with two headers, to a destination that [`pages::is_location`] has passed.
pub struct PlainRedirect {
    pub(crate) link: Resolved,
    pub cache_control: HeaderValue,
    pub at: Timestamp,
}

impl PlainRedirect {
    pub fn location(&self) -> &str {
        self.link.destination().unwrap_or_default()
    }
}

impl Answer {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Redirect(_) => StatusCode::FOUND,
            Self::Other(response) => response.status(),
        }
    }

    pub fn into_response(self) -> Response<Bytes> {
        match self {
            Self::Redirect(plain) => {
                let location = HeaderValue::from_str(plain.location()).unwrap_or(HeaderValue::from_static("/"));
                pages::redirect(location, plain.cache_control)
            }
            Self::Other(response) => response,
        }
    }
}

impl From<Response<Bytes>> for Answer {
    fn from(response: Response<Bytes>) -> Self {
        Self::Other(response)
    }
}
