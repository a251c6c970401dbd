//! What a page handler returns. The layout turns it into a whole document.

use std::sync::{Arc, Mutex};

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use leptos::prelude::*;
use linkwren_domain::{Error, ids::WorkspaceId};

use super::problem::Problem;

/// The entry of the navigation that a page belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Links,
    Overview,
    Import,
    Keys,
    Webhooks,
    Docs,
    Workspace,
    Moderation,
    People,
    Workspaces,
    Domains,
    System,
    Account,
    /// In the frame, under no entry.
    Other,
    /// A small page that has no frame, such as the sign-in.
    Outside,
}

type BuildView = Box<dyn FnOnce() -> AnyView + Send>;

/// A page's content. Its data is loaded already, so it renders in one piece and shows without scripting.
#[derive(Clone)]
pub struct Page {
    pub title: String,
    pub section: Section,
    /// Whose link or upload it shows.
    pub owner: Option<WorkspaceId>,
    /// Response extensions must be `Clone`, though this is used once.
    view: Arc<Mutex<Option<BuildView>>>,
}

impl Page {
    pub fn new<V: IntoView + 'static>(
        section: Section,
        title: impl Into<String>,
        view: impl FnOnce() -> V + Send + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            section,
            owner: None,
            view: Arc::new(Mutex::new(Some(Box::new(|| view().into_any())))),
        }
    }

    /// The frame is then that of this workspace, whichever the address names.
    pub fn of(self, owner: WorkspaceId) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// `None` the second time.
    pub fn take_view(&self) -> Option<AnyView> {
        self.view.lock().ok().and_then(|mut view| view.take()).map(|build| build())
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (axum::Extension(self), ()).into_response()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (axum::Extension(self), ()).into_response()
    }
}

pub fn status_of(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.kind.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub type PageResult = Result<Page, Problem>;
