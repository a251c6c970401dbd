//! Finds a thing and authorizes an action on it, in one step.

use linkwren_domain::{
    Error, Result,
    accounts::{Actor, ApiKey},
    ids::{AccountId, ApiKeyId, UploadId},
    links::Link,
};
use linkwren_store::{Conn, StoredUpload};

use super::policy::{Action, Resource, authorize, no_such_api_key, no_such_link, no_such_upload};

pub(crate) async fn find_link(conn: &mut Conn, actor: &Actor, action: Action, code: &str) -> Result<Link> {
    let link = conn.link(code).await?.ok_or_else(|| no_such_link(actor))?;
    authorize(actor, action, Resource::Link(&link))?;
    Ok(link)
}

pub(crate) async fn find_api_key(conn: &mut Conn, actor: &Actor, id: ApiKeyId) -> Result<ApiKey> {
    let key = conn.api_key(id).await?.ok_or_else(no_such_api_key)?;
    authorize(actor, Action::ManageApiKeys, Resource::ApiKey(&key))?;
    Ok(key)
}

pub(crate) async fn find_upload(conn: &mut Conn, actor: &Actor, id: &UploadId) -> Result<StoredUpload> {
    let upload = conn.upload(id).await?.ok_or_else(no_such_upload)?;
    authorize(actor, Action::ManageUploads, Resource::Upload(&upload))?;
    Ok(upload)
}

/// The actor of a long job, with the rights that they have now.
pub(crate) async fn current_actor(conn: &mut Conn, id: AccountId) -> Result<Actor> {
    if id == Actor::operator().id {
        return Ok(Actor::operator());
    }
    let account = conn.account(id).await?.ok_or_else(|| Error::not_found("There is no such account."))?;
    match account.blocked_reason() {
        Some(blocked) => Err(Error::forbidden(format!("{} has been {blocked}.", account.email))),
        None => Ok(account.actor()),
    }
}
