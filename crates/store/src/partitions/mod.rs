//! Mappings spread over several Postgres servers: `mappings` is partitioned by the hash of the code, and each partition
//! is a foreign table. Redirects read it. Nothing else does, since a listing then has its link's code and destination.
//!
//! No transaction needs a remote commit to be atomic with its own. A link is made, or erased, in `links` on the primary,
//! and a mover takes that to its server afterwards, which it can repeat.

mod mover;
mod spread;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use linkwren_domain::{ids::LinkId, links::code};
use tokio::sync::Notify;

pub use self::spread::Spread;
use crate::db::{
    Conn, Partition, Partitions, Result, Store, StoreError,
    sql::{Sql, sql},
};

impl Partition {
    /// Appends the start of a call that says whether this holds a code. The caller adds the code and a bracket.
    fn holds<'a>(&self, query: &'a mut Sql) -> &'a mut Sql {
        query.push("satisfies_hash_partition(CAST('mappings' AS REGCLASS), CAST(").bind(self.modulus);
        query.push(" AS INT), CAST(").bind(self.remainder).push(" AS INT), ")
    }

    pub async fn check(&self, store: &Store) -> Result<()> {
        // A primary that has no connection to spare says nothing about this server.
        let Ok(mut conn) = store.read().await else { return Ok(()) };
        let check = sql!(format!("SELECT 1 FROM {} LIMIT 1", self.table)).run(&mut conn);
        let outcome = tokio::time::timeout(spread::LONGEST_WAIT, check).await.unwrap_or(Err(StoreError::Silent));
        self.is_down.store(outcome.is_err(), Ordering::Relaxed);
        outcome.map(drop)
    }

    pub async fn work_has_come(&self) {
        self.has_work.notified().await;
    }
}

impl Partitions {
    /// The id of the link whose generated code this key would be.
    pub fn id_of(&self, key: &str) -> Option<LinkId> {
        self.cipher.decode(code::split_key(key).1).map(LinkId)
    }

    pub fn wake_movers(&self) {
        self.all.iter().for_each(|partition| partition.has_work.notify_one());
    }

    /// Fails at once if the key's server is known to be down. Waiting for it would take connections from the others' links.
    pub async fn require_server_of(&self, conn: &mut Conn, key: &str) -> Result<()> {
        for partition in self.all.iter().filter(|partition| partition.is_down.load(Ordering::Relaxed)) {
            let mut query = sql!("SELECT ");
            partition.holds(&mut query).bind(key).push(")");
            if query.scalar(conn).await? {
                return Err(StoreError::PartitionDown(partition.label.clone()));
            }
        }
        Ok(())
    }
}

impl Store {
    async fn read_partitions(&self) -> Result<Option<Partitions>> {
        let query = sql!("SELECT name, address FROM partitions WHERE remainder IS NOT NULL ORDER BY remainder");
        let rows: Vec<(String, String)> =
            query.all(&mut self.read().await?, |row| Ok((row.get("name")?, row.get("address")?))).await?;
        let modulus = rows.len();
        let all = rows.into_iter().enumerate().map(|(remainder, (table, address))| {
            let label = format!("{} of {modulus} ({address})", remainder + 1);
            Arc::new(Partition {
                label,
                table,
                remainder,
                modulus,
                is_down: AtomicBool::new(false),
                has_work: Notify::new(),
            })
        });
        match modulus {
            0 => Ok(None),
            _ => Ok(Some(Partitions { all: all.collect(), cipher: self.code_cipher().await? })),
        }
    }

    pub(crate) async fn load_partitions(&self) -> Result<()> {
        if let Some(partitions) = self.read_partitions().await? {
            let _ = self.layout.partitions.set(Arc::new(partitions));
        }
        Ok(())
    }

    /// None, unless the mappings are partitioned.
    pub fn partitions(&self) -> &[Arc<Partition>] {
        self.layout.partitions.get().map_or(&[], |partitions| &partitions.all)
    }
}

impl Conn {
    pub(crate) fn partitions(&self) -> Option<Arc<Partitions>> {
        self.layout.partitions.get().cloned()
    }

    /// Appends `WHERE` and a condition on the names of `whole_links l`. `keys` are those that it compares codes with.
    pub(crate) fn where_named(&self, query: &mut Sql, keys: &[impl AsRef<str>], condition: impl Fn(&mut Sql)) {
        query.push("WHERE ");
        if let Some(partitions) = self.layout.partitions.get() {
            condition(query.push("l.id IN (SELECT id FROM links l WHERE "));
            for id in keys.iter().filter_map(|key| partitions.id_of(key.as_ref())) {
                query.push(" UNION ALL SELECT ").bind(id);
            }
            query.push(") AND ");
        }
        condition(query.push("("));
        query.push(")");
    }
}
