//! What every page stands on: who is asking, the form they posted, and what a handler returns. Never a page itself.

#[cfg(feature = "ssr")]
mod attachment;
#[cfg(feature = "ssr")]
mod context;
#[cfg(feature = "ssr")]
mod cookies;
#[cfg(feature = "ssr")]
mod extract;
#[cfg(feature = "ssr")]
mod forms;
#[cfg(feature = "ssr")]
mod multipart;
#[cfg(feature = "ssr")]
mod notice;
mod outcome;
#[cfg(feature = "ssr")]
mod page;
#[cfg(feature = "ssr")]
mod paths;
mod problem;
#[cfg(feature = "ssr")]
mod repeats;
#[cfg(feature = "ssr")]
mod security;
#[cfg(feature = "ssr")]
mod state;

#[cfg(feature = "ssr")]
pub use self::{
    attachment::attachment,
    context::{RequestContext, current_user, identify, request_context, session_key},
    cookies::OIDC_COOKIE,
    extract::{CurrentUser, Params, Segment},
    forms::{PostedForm, answer_post, call_from_script, handle_post},
    multipart::boundary,
    notice::{Notice, read_notice, with_notice},
    page::{Page, PageResult, Section, status_of},
    paths::{local_path, path_in, split_workspace, workspace_path},
    repeats::{ONCE, new_token, once, repeat_key},
    security::{protect, set_content_security_policy},
    state::{AppState, Bundle, ClientAddress, StatusItem},
};
pub use self::{
    outcome::FormOutcome,
    problem::{Problem, UNREACHABLE},
};
