mod create;
mod edit;
pub(crate) mod id_allocator;
mod qr;
mod read;
mod screen;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::{Actor, Role},
    links::{Destination, Link, LinkView},
};
use linkwren_store::Conn;

pub use self::{
    edit::BulkAction,
    qr::Qr,
    read::{LinkDetail, LinkRow},
};
pub(crate) use self::{
    read::{page_size, search_words},
    screen::ScreeningResult,
};
use crate::Services;

pub(crate) const CODE_ATTEMPTS: usize = 5;

/// Finds a link that the actor may see: their own, or any for a moderator. Another's looks like no link at all.
pub(crate) async fn visible(conn: &mut Conn, actor: &Actor, code: &str) -> Result<Link> {
    let link = conn.link(code).await?.filter(|link| link.owner == actor.id || actor.role >= Role::Moderator);
    let whose = if actor.role >= Role::Moderator { "There is" } else { "You have" };
    link.ok_or_else(|| Error::not_found(format!("{whose} no link with this code.")))
}

pub(crate) fn may_edit(actor: &Actor, link: &Link) -> bool {
    link.owner == actor.id || actor.role == Role::Admin
}

pub(crate) async fn editable(conn: &mut Conn, actor: &Actor, code: &str) -> Result<Link> {
    let link = visible(conn, actor, code).await?;
    if !may_edit(actor, &link) {
        return Err(Error::forbidden("Only its owner or an admin can change this link."));
    }
    Ok(link)
}

/// Cut to the precision that is stored, so that a link reads the same before and after it is saved.
pub(crate) fn to_milliseconds(at: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(at.as_millisecond()).unwrap_or(at)
}

fn future_expiry(at: Option<Timestamp>, now: Timestamp) -> Result<Option<Timestamp>> {
    match at {
        Some(at) if at <= now => Err(Error::invalid("expires_at", "The expiry is in the past. Choose a later time.")),
        at => Ok(at.map(to_milliseconds)),
    }
}

impl Services {
    pub(crate) fn view(&self, link: Link) -> LinkView {
        LinkView::new(link, self.urls(), Timestamp::now())
    }

    pub(crate) fn destination(&self, text: &str) -> Result<Destination> {
        let destination = Destination::parse(text)?;
        if self.urls().is_short_host(destination.url()) {
            return Err(Error::invalid(
                "long_url",
                "This is already a short link of this service. Give its destination instead.",
            ));
        }
        Ok(destination)
    }
}
