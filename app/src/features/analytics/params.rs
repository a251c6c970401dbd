//! All that a page of figures holds in its address.

use linkwren_domain::{
    Result,
    analytics::{Dimension, Filters},
};
use linkwren_services::analytics::{ReportQuery, Selection, TableOrder};
use serde::Deserialize;

use crate::ui::{Address, RangeParams};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ReportParams {
    #[serde(flatten)]
    pub(super) range: RangeParams,
    pub(super) tag: String,
    pub(super) domain: String,
    country: String,
    referrer: String,
    device: String,
    browser: String,
    system: String,
    source: String,
    route: String,
    /// Anything, for the period before in the chart too.
    compare: String,
    /// Anything, for a workspace's whole table of links.
    links: String,
    /// Anything, for long pages of it.
    pub(super) rows: String,
    sort: String,
    order: String,
    pub(super) cursor: String,
}

impl ReportParams {
    fn names(&self) -> [&str; 7] {
        [&self.country, &self.referrer, &self.device, &self.browser, &self.system, &self.source, &self.route]
    }

    pub fn query(&self) -> Result<ReportQuery> {
        Ok(ReportQuery { days: self.range.days(), filters: Filters::parse(self.names())? })
    }

    pub(super) fn selection(&self) -> Selection<'_> {
        Selection { tag: &self.tag, domain: &self.domain }
    }

    pub(super) fn order(&self) -> TableOrder {
        TableOrder { sort: self.sort.parse().unwrap_or_default(), ascending: self.order == "asc" }
    }

    pub(super) fn compares(&self) -> bool {
        !self.compare.is_empty()
    }

    pub(super) fn lists_all(&self) -> bool {
        !self.links.is_empty() || !self.tag.trim().is_empty()
    }

    /// Without the cursor, so that whatever is changed shows the table's first page.
    pub fn address(&self, path: String) -> Address {
        let filters = std::iter::zip(Dimension::ALL.iter().map(|dimension| dimension.as_str()), self.names());
        let view = [
            ("compare", &*self.compare),
            ("links", &self.links),
            ("rows", &self.rows),
            ("sort", &self.sort),
            ("order", &self.order),
        ];
        let pairs = [("tag", &*self.tag), ("domain", &self.domain)].into_iter().chain(self.range.pairs());
        Address::new(path, pairs.chain(filters).chain(view))
    }
}
