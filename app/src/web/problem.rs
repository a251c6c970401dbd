use leptos::server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};
use linkwren_domain::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

pub const UNREACHABLE: &str = "The server did not answer. What you typed is still here.";

/// The error of every server function and page. Leptos's own would turn each refusal into a 500.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem(pub Error);

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl FromServerFnError for Problem {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        Self(match error {
            ServerFnErrorErr::Args(cause)
            | ServerFnErrorErr::MissingArg(cause)
            | ServerFnErrorErr::Deserialization(cause) => {
                Error::new(ErrorKind::Unreadable, format!("The form could not be read: {cause}."))
            }
            ServerFnErrorErr::Request(_) => Error::unavailable(UNREACHABLE),
            error => Error::new(ErrorKind::Internal, error.to_string()),
        })
    }
}
