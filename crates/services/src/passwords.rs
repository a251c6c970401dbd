//! argon2id, off the async threads and a few at a time, so that a flood of sign-ins cannot starve redirects.

use std::{sync::Arc, time::Duration};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use linkwren_domain::{Error, ErrorKind, Result, accounts::NewPassword};
use tokio::sync::Semaphore;

const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Passwords(Arc<Semaphore>);

impl Passwords {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self(Arc::new(Semaphore::new((cores / 2).clamp(1, 4))))
    }

    pub async fn hash(&self, password: &str) -> Result<String> {
        self.hash_any(NewPassword::parse(password)?.into_string()).await
    }

    /// Without the rules for an account's.
    pub async fn hash_any(&self, password: String) -> Result<String> {
        let hashed =
            self.run(move || Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()));
        hashed.await?.map_err(failed)
    }

    /// With no hash to compare against it does the same work, so timing does not tell which accounts exist.
    pub async fn verify(&self, password: &str, hash: Option<String>) -> Result<bool> {
        let password = password.to_owned();
        self.run(move || match hash.as_deref().map(PasswordHash::new) {
            Some(Ok(hash)) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
            _ => {
                let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
                false
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let permit = tokio::time::timeout(LONGEST_WAIT, self.0.clone().acquire_owned()).await;
        let permit =
            permit.map_err(|_| Error::unavailable("Many passwords are being checked right now. Try again shortly."))?;
        // The permit goes with the work, which carries on even if the caller hangs up.
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        });
        task.await.map_err(failed)
    }
}

/// Whether it is one that this program would make. Another could ask for any amount of memory and time.
pub(crate) fn is_own_hash(hash: &str) -> bool {
    const START: &str = "$argon2id$v=19$m=19456,t=2,p=1$";
    hash.starts_with(START) && PasswordHash::new(hash).is_ok_and(|parsed| parsed.hash.is_some())
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("The password could not be hashed: {error}."))
}
