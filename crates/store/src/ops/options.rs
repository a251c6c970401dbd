//! Single values that belong to the whole installation.

use crate::db::{Conn, Result, Store, Tx, corrupt, sql::sql};

impl Store {
    /// A random key, made the first time that any node asks for it. It lives in the database, so a backup has it.
    pub async fn secret(&self, name: &str) -> Result<[u8; 32]> {
        let select = || sql!("SELECT value FROM secrets WHERE name = $1", name);
        let known = select().optional_scalar(&mut self.read().await?).await?;
        let value: Vec<u8> = match known {
            Some(value) => value,
            None => {
                let fresh: [u8; 32] = rand::random();
                let mut tx = self.begin().await?;
                sql!("INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING", name, &fresh[..])
                    .run(&mut tx)
                    .await?;
                let value = select().scalar(&mut tx).await?;
                tx.commit().await?;
                value
            }
        };
        value.try_into().map_err(|_| corrupt(format!("the {name} key is not 32 bytes long")))
    }
}

impl Conn {
    pub async fn option(&mut self, name: &str) -> Result<Option<String>> {
        sql!("SELECT value FROM options WHERE name = $1", name).optional_scalar(self).await
    }
}

impl Tx {
    pub async fn set_option(&mut self, name: &str, value: &str) -> Result<()> {
        sql!(
            "INSERT INTO options (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
            name,
            value
        )
        .run(self)
        .await
        .map(drop)
    }
}
