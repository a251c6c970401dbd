//! Short domains, their hostnames and their files. They are written under [`crate::Lock::Changes`].

use std::collections::BTreeMap;

use linkwren_domain::{
    domains::{Domain, DomainFile, DomainRedirect, DomainTable},
    ids::{DomainId, WorkspaceId},
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

const VERSION: &str = "domains_version";

#[derive(Clone, Debug)]
pub struct StoredFile {
    pub media_type: String,
    pub content: Vec<u8>,
}

fn domain(row: &Row) -> Result<Domain> {
    let redirect = |url: &str, hold: &str| -> Result<Option<DomainRedirect>> {
        let hold = row.get(hold)?;
        Ok(row.get::<Option<String>>(url)?.map(|url| DomainRedirect { url, hold }))
    };
    Ok(Domain {
        root_redirect: redirect("root_redirect", "root_hold")?,
        not_found_redirect: redirect("not_found_redirect", "not_found_hold")?,
        fallback_to_main: row.get("fallback_to_main")?,
        free_aliases: row.get("free_aliases")?,
        closed: row.get("closed")?,
        name: row.get("name")?,
        ..Domain::new(row.get("id")?, row.get::<Option<String>>("host")?.unwrap_or_default())
    })
}

impl Conn {
    pub async fn domains_version(&mut self) -> Result<String> {
        Ok(self.option(VERSION).await?.unwrap_or_default())
    }

    /// The version is read first, so a table that an edit has overtaken is known to be out of date.
    pub async fn domain_table(&mut self, main_host: &str) -> Result<DomainTable> {
        let version = self.domains_version().await?;
        let rows = sql!("SELECT * FROM domains").all(self, domain).await?;
        let mut domains: BTreeMap<DomainId, Domain> = rows.into_iter().map(|domain| (domain.id, domain)).collect();
        let hosts = sql!("SELECT domain_id, host FROM domain_hosts ORDER BY host");
        for (id, host) in hosts.all(self, |row| Ok((row.get("domain_id")?, row.get::<String>("host")?))).await? {
            domains.entry(id).and_modify(|domain| domain.also.extend((host != domain.host).then_some(host)));
        }
        let grants = sql!(
            "SELECT g.domain_id, g.workspace_id, COALESCE(w.name, a.email, '') AS name FROM domain_workspaces g
             LEFT JOIN workspaces w ON w.id = g.workspace_id LEFT JOIN accounts a ON a.id = g.workspace_id ORDER BY 3"
        );
        let read = |row: &Row| Ok((row.get("domain_id")?, (row.get("workspace_id")?, row.get("name")?)));
        for (id, workspace) in grants.all(self, read).await? {
            domains.entry(id).and_modify(|domain| domain.workspaces.push(workspace));
        }
        let files = sql!("SELECT domain_id, name FROM domain_files");
        for (id, file) in files.all(self, |row| Ok((row.get("domain_id")?, row.get("name")?))).await? {
            domains.entry(id).and_modify(|domain| domain.files.push(file));
        }
        let defaults = sql!("SELECT workspace_id, domain_id FROM default_domains");
        let defaults = defaults.all(self, |row| Ok((row.get("workspace_id")?, row.get("domain_id")?))).await?;
        Ok(DomainTable::new(version, main_host, domains.into_values().collect(), defaults))
    }

    pub async fn domain_with_host(&mut self, host: &str) -> Result<Option<DomainId>> {
        sql!("SELECT domain_id FROM domain_hosts WHERE host = $1", host).optional_scalar(self).await
    }

    pub async fn domain_file(&mut self, domain: DomainId, file: DomainFile) -> Result<Option<StoredFile>> {
        sql!("SELECT media_type, content FROM domain_files WHERE domain_id = $1 AND name = $2", domain, file.as_str())
            .optional(self, |row| Ok(StoredFile { media_type: row.get("media_type")?, content: row.get("content")? }))
            .await
    }

    /// The deleted too. Not for the main domain.
    pub async fn domain_has_links(&mut self, domain: DomainId) -> Result<bool> {
        let query = "SELECT link_id FROM listings WHERE domain_id = $1 AND domain_id <> 0 LIMIT 1";
        Ok(sql!(query, domain).optional_scalar::<i64>(self).await?.is_some())
    }
}

impl Tx {
    async fn renew_domains_version(&mut self) -> Result<()> {
        self.set_option(VERSION, &rand::random::<u64>().to_string()).await
    }

    /// A hostname may now answer otherwise, so this is a change to every link. Returns its place in the feed.
    pub async fn announce_domains(&mut self) -> Result<i64> {
        self.renew_domains_version().await?;
        self.publish(None, false).await
    }

    async fn clear_domain(&mut self, id: DomainId, tables: &[&str]) -> Result<()> {
        for table in tables {
            sql!(format!("DELETE FROM {table} WHERE domain_id = $1"), id).run(self).await?;
        }
        Ok(())
    }

    /// All but its files. Returns the change that tells the nodes.
    pub async fn save_domain(&mut self, domain: &Domain) -> Result<i64> {
        let url = |to: &Option<DomainRedirect>| to.as_ref().map(|to| to.url.clone()).into();
        let hold = |to: &Option<DomainRedirect>| to.as_ref().and_then(|to| to.hold.clone()).into();
        let row = [
            ("id", domain.id.into()),
            ("host", (!domain.is_main()).then_some(domain.host.as_str()).into()),
            ("name", domain.name.as_deref().into()),
            ("root_redirect", url(&domain.root_redirect)),
            ("root_hold", hold(&domain.root_redirect)),
            ("not_found_redirect", url(&domain.not_found_redirect)),
            ("not_found_hold", hold(&domain.not_found_redirect)),
            ("fallback_to_main", domain.fallback_to_main.into()),
            ("free_aliases", domain.free_aliases.into()),
            ("closed", domain.closed.into()),
        ];
        self.upsert("domains", "id", &[], [row]).run(self).await?;
        // The main domain's own name is not among its others, and must be there when `short_url` changes.
        let others = "DELETE FROM domain_hosts WHERE domain_id = $1 AND host <> $2";
        sql!(others, domain.id, domain.host.as_str()).run(self).await?;
        for host in domain.hosts().skip(usize::from(domain.is_main())) {
            self.insert_host(domain.id, host).await?;
        }
        self.clear_domain(domain.id, &["domain_workspaces"]).await?;
        for (workspace, _) in &domain.workspaces {
            let insert = "INSERT INTO domain_workspaces (domain_id, workspace_id) VALUES ($1, $2)";
            sql!(insert, domain.id, *workspace).run(self).await?;
        }
        self.announce_domains().await
    }

    async fn insert_host(&mut self, domain: DomainId, host: &str) -> Result<()> {
        let insert = "INSERT INTO domain_hosts (host, domain_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        sql!(insert, host, domain).run(self).await.map(drop)
    }

    /// It reached the main domain already, so no node needs telling.
    pub async fn remember_main_host(&mut self, host: &str) -> Result<()> {
        self.insert_host(DomainId::MAIN, host).await?;
        self.renew_domains_version().await
    }

    /// The domain must be saved too.
    pub async fn set_domain_file(&mut self, id: DomainId, name: DomainFile, file: Option<StoredFile>) -> Result<()> {
        sql!("DELETE FROM domain_files WHERE domain_id = $1 AND name = $2", id, name.as_str()).run(self).await?;
        let Some(StoredFile { media_type, content }) = file else { return Ok(()) };
        let insert = "INSERT INTO domain_files (domain_id, name, media_type, content) VALUES ($1, $2, $3, $4)";
        sql!(insert, id, name.as_str(), media_type, content).run(self).await.map(drop)
    }

    /// It must have no links, under [`crate::Lock::NewLinks`]. Returns the change that tells the nodes.
    pub async fn delete_domain(&mut self, id: DomainId) -> Result<i64> {
        self.clear_domain(id, &["domain_hosts", "domain_workspaces", "domain_files", "default_domains", "misprints"])
            .await?;
        sql!("DELETE FROM domains WHERE id = $1", id).run(self).await?;
        self.announce_domains().await
    }

    pub async fn set_default_domain(&mut self, workspace: WorkspaceId, domain: DomainId) -> Result<()> {
        sql!("DELETE FROM default_domains WHERE workspace_id = $1", workspace).run(self).await?;
        if domain != DomainId::MAIN {
            let insert = "INSERT INTO default_domains (workspace_id, domain_id) VALUES ($1, $2)";
            sql!(insert, workspace, domain).run(self).await?;
        }
        self.renew_domains_version().await
    }
}
