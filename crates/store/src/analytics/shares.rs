use linkwren_domain::{
    ids::{AccountId, LinkId},
    links::Link,
};

use crate::db::{Conn, Result, Tx, sql::sql};

impl Conn {
    pub async fn share_token(&mut self, link: LinkId) -> Result<Option<String>> {
        sql!("SELECT token FROM shares WHERE link_id = $1", link).optional_scalar(self).await
    }

    pub async fn count_shares(&mut self, owner: AccountId) -> Result<i64> {
        let query = "SELECT COUNT(*) FROM shares s JOIN listings i ON i.link_id = s.link_id
            WHERE i.owner_id = $1 AND i.standing <> 'deleted'";
        sql!(query, owner).number(self).await
    }

    pub async fn shared_link(&mut self, token: &str) -> Result<Option<Link>> {
        match sql!("SELECT link_id FROM shares WHERE token = $1", token).optional_scalar(self).await? {
            Some(link) => self.link_by_id(link).await,
            None => Ok(None),
        }
    }
}

impl Tx {
    /// A link that is shared already keeps its token.
    pub async fn share(&mut self, link: LinkId, token: &str) -> Result<()> {
        sql!("INSERT INTO shares (link_id, token) VALUES ($1, $2) ON CONFLICT DO NOTHING", link, token)
            .run(self)
            .await
            .map(drop)
    }

    pub async fn unshare(&mut self, link: LinkId) -> Result<()> {
        sql!("DELETE FROM shares WHERE link_id = $1", link).run(self).await.map(drop)
    }
}
