use linkwren_domain::paging;
use serde::Serialize;
use utoipa::ToSchema;

/// One page of a list.
#[derive(Serialize, ToSchema)]
pub struct Paged<T> {
    items: Vec<T>,
    /// Pass it as `cursor` to get the next page. Null on the last one.
    next_cursor: Option<String>,
}

impl<T, U: Into<T>> From<paging::Paged<U>> for Paged<T> {
    fn from(page: paging::Paged<U>) -> Self {
        Self { items: page.items.into_iter().map(U::into).collect(), next_cursor: page.next_cursor }
    }
}
