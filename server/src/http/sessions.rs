//! Browser sessions, kept in the database so that every node knows them. Only a hash of each id is stored.

use std::fmt;

use async_trait::async_trait;
use axum::{http::header::SET_COOKIE, response::Response};
use jiff::Timestamp;
use linkwren_app::session_key;
use linkwren_domain::{
    ids::AccountId,
    sessions::{PendingSignIn, Session},
};
use linkwren_store::Store;
use tower_sessions::{
    Expiry, SessionManagerLayer, SessionStore,
    cookie::{
        SameSite,
        time::{Duration, OffsetDateTime},
    },
    session::{Id, Record},
    session_store::{Error, Result},
};

/// Without https and with it. The prefix keeps a neighbouring subdomain from planting a cookie of that name.
const COOKIE_NAMES: [&str; 2] = ["linkwren", "__Host-linkwren"];

/// A script that signs in may keep only the first cookie, as it could with release 0.1.0.
pub async fn put_cookie_first(mut response: Response) -> Response {
    let headers = response.headers_mut();
    let mut cookies = Vec::from_iter(headers.get_all(SET_COOKIE).iter().cloned());
    cookies.sort_by_key(|cookie| !COOKIE_NAMES.iter().any(|name| cookie.as_bytes().starts_with(name.as_bytes())));
    headers.remove(SET_COOKIE);
    cookies.into_iter().for_each(|cookie| _ = headers.append(SET_COOKIE, cookie));
    response
}

pub fn layer(store: Store, https: bool) -> SessionManagerLayer<Sessions> {
    SessionManagerLayer::new(Sessions(store))
        .with_name(COOKIE_NAMES[usize::from(https)])
        .with_secure(https)
        .with_http_only(true)
        // Not strict, or the bookmarklet and links from chat would arrive signed out.
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(Duration::days(30)))
}

#[derive(Clone)]
pub struct Sessions(Store);

impl fmt::Debug for Sessions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sessions")
    }
}

fn failed(error: impl ToString) -> Error {
    Error::Backend(error.to_string())
}

impl Sessions {
    async fn write(&self, record: &Record, new: bool) -> Result<()> {
        let (id, data) = (session_key(&record.id), serde_json::to_string(&record.data).map_err(failed)?);
        let expires_at = record.expiry_date.unix_timestamp() * 1000;
        let whose = [Session::KEY, PendingSignIn::KEY]
            .into_iter()
            .find_map(|key| record.data.get(key)?["id"].as_i64())
            .map(AccountId);
        let mut tx = self.0.begin().await.map_err(failed)?;
        let written = if new {
            tx.insert_session(&id, whose, data, expires_at).await
        } else {
            tx.update_session(&id, whose, data, expires_at).await
        };
        written.map_err(failed)?;
        tx.commit().await.map_err(failed)
    }
}

#[async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> Result<()> {
        self.write(record, true).await
    }

    async fn save(&self, record: &Record) -> Result<()> {
        self.write(record, false).await
    }

    async fn load(&self, id: &Id) -> Result<Option<Record>> {
        let found =
            self.0.read().await.map_err(failed)?.session(&session_key(id), Timestamp::now()).await.map_err(failed)?;
        let Some((data, expires_at)) = found else { return Ok(None) };
        let expiry_date = OffsetDateTime::from_unix_timestamp(expires_at / 1000).map_err(failed)?;
        Ok(Some(Record { id: *id, data: serde_json::from_str(&data).map_err(failed)?, expiry_date }))
    }

    async fn delete(&self, id: &Id) -> Result<()> {
        let mut tx = self.0.begin().await.map_err(failed)?;
        tx.delete_session(&session_key(id)).await.map_err(failed)?;
        tx.commit().await.map_err(failed)
    }
}
