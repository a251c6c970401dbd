use linkwren_domain::{
    ids::{AccountId, LinkId, WorkspaceId},
    links::Link,
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

/// A share link for the figures of one tag.
pub struct CampaignShare {
    pub owner: WorkspaceId,
    /// Folded.
    pub tag: String,
    pub token: String,
    pub shared_by: AccountId,
}

fn campaign_share(row: &Row) -> Result<CampaignShare> {
    Ok(CampaignShare {
        owner: row.get("owner_id")?,
        tag: row.get("folded_tag")?,
        token: row.get("token")?,
        shared_by: row.get("shared_by")?,
    })
}

impl Conn {
    pub async fn share_token(&mut self, link: LinkId) -> Result<Option<String>> {
        sql!("SELECT token FROM shares WHERE link_id = $1", link).optional_scalar(self).await
    }

    /// The team's links that were shared by someone who has left it or can no longer sign in, each with who that was.
    pub async fn shares_to_review(&mut self, team: WorkspaceId, limit: usize) -> Result<Vec<(LinkId, String)>> {
        let query = "SELECT s.link_id, a.email FROM shares s JOIN accounts a ON a.id = s.shared_by
            WHERE (s.sharer_has_left OR a.deactivated OR a.suspended)
                AND (SELECT owner_id FROM listings i WHERE i.link_id = s.link_id AND i.standing <> 'deleted') = $1
            ORDER BY s.link_id LIMIT $2";
        sql!(query, team, limit).all(self, |row| Ok((row.get("link_id")?, row.get("email")?))).await
    }

    pub async fn campaign_share(&mut self, owner: WorkspaceId, tag: &str) -> Result<Option<CampaignShare>> {
        let query = sql!("SELECT * FROM campaign_shares WHERE owner_id = $1 AND folded_tag = $2", owner, tag);
        query.optional(self, campaign_share).await
    }

    pub async fn shared_campaign(&mut self, token: &str) -> Result<Option<CampaignShare>> {
        sql!("SELECT * FROM campaign_shares WHERE token = $1", token).optional(self, campaign_share).await
    }

    pub async fn shared_link(&mut self, token: &str) -> Result<Option<Link>> {
        match sql!("SELECT link_id FROM shares WHERE token = $1", token).optional_scalar(self).await? {
            Some(link) => self.link_by_id(link).await,
            None => Ok(None),
        }
    }
}

impl Tx {
    /// A link that is shared already keeps its token, and counts as shared by them from now on.
    pub async fn share(&mut self, link: LinkId, token: &str, by: AccountId) -> Result<()> {
        let upsert = "INSERT INTO shares (link_id, token, shared_by) VALUES ($1, $2, $3)
            ON CONFLICT (link_id) DO UPDATE SET shared_by = $3, sharer_has_left = FALSE";
        sql!(upsert, link, token, by).run(self).await.map(drop)
    }

    /// In the place of any that there is.
    pub async fn share_campaign(&mut self, share: &CampaignShare) -> Result<()> {
        let upsert = "INSERT INTO campaign_shares (owner_id, folded_tag, token, shared_by) VALUES ($1, $2, $3, $4)
            ON CONFLICT (owner_id, folded_tag) DO UPDATE SET token = $3, shared_by = $4";
        sql!(upsert, share.owner, &*share.tag, &*share.token, share.shared_by).run(self).await.map(drop)
    }

    pub async fn unshare_campaign(&mut self, owner: WorkspaceId, tag: &str) -> Result<()> {
        sql!("DELETE FROM campaign_shares WHERE owner_id = $1 AND folded_tag = $2", owner, tag)
            .run(self)
            .await
            .map(drop)
    }

    pub async fn unshare(&mut self, link: LinkId) -> Result<()> {
        sql!("DELETE FROM shares WHERE link_id = $1", link).run(self).await.map(drop)
    }
}
