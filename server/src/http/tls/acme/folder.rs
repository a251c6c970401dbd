//! The `certificates` folder. Its names and formats are stored ones.
//!
//! `cached_account_HASH` is an account's PKCS #8 key. `cached_cert_HASH` is a key and its chain, in PEM. The hash is of
//! the contacts or the hostnames, and the authority.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer, pem::PemObject};

use super::retry::Retry;
use crate::http::tls::certificate::Certificate;

const CERTIFICATE: &str = "cached_cert_";

pub(super) struct Folder {
    path: PathBuf,
    authority: String,
}

pub(super) fn parse(pem: &[u8]) -> Result<Certificate> {
    Certificate::new(
        CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?,
        PrivateKeyDer::from_pem_slice(pem)?,
    )
}

impl Folder {
    pub fn new(path: PathBuf, authority: &str) -> Result<Self> {
        linkwren_store::create_private_dir(&path).with_context(|| format!("cannot make {}", path.display()))?;
        Ok(Self { path, authority: authority.to_owned() })
    }

    fn file(&self, prefix: &str, names: &[&str]) -> PathBuf {
        let hash = linkwren_services::digest([names, &[&self.authority]].concat().join("\0"));
        self.path.join(format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(hash)))
    }

    /// Whole or not at all.
    fn write(&self, file: &Path, content: &[u8]) -> Result<()> {
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.path)?;
            draft.write_all(content).and_then(|()| draft.as_file().sync_all())?;
            anyhow::Ok(draft.persist(file)?)
        };
        write().map(drop).with_context(|| format!("cannot write {}", file.display()))
    }

    /// It is made if there is none.
    pub fn account_key(&self, contacts: &[&str]) -> Result<PrivatePkcs8KeyDer<'static>> {
        let file = self.file("cached_account_", contacts);
        if !file.exists() {
            self.write(&file, instant_acme::Key::generate_pkcs8()?.1.secret_pkcs8_der())?;
        }
        Ok(std::fs::read(file)?.into())
    }

    pub fn certificate(&self, host: &str) -> Option<Certificate> {
        parse(&std::fs::read(self.file(CERTIFICATE, &[host])).ok()?).ok()
    }

    /// Every one that is here: those for several names, and those of another authority, too.
    pub fn certificates(&self) -> Vec<Certificate> {
        let files = std::fs::read_dir(&self.path).into_iter().flatten().flatten();
        let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(CERTIFICATE));
        files.filter_map(|file| parse(&std::fs::read(file.path()).ok()?).ok()).collect()
    }

    pub fn save_certificate(&self, host: &str, pem: &str) -> Result<()> {
        self.write(&self.file(CERTIFICATE, &[host]), pem.as_bytes())
    }

    pub fn retry(&self, host: &str) -> Option<Retry> {
        serde_json::from_slice(&std::fs::read(self.file("retry_", &[host])).ok()?).ok()
    }

    pub fn save_retry(&self, host: &str, retry: Option<&Retry>) -> Result<()> {
        let file = self.file("retry_", &[host]);
        match retry {
            Some(retry) => self.write(&file, &serde_json::to_vec(retry)?),
            None if file.exists() => Ok(std::fs::remove_file(file)?),
            None => Ok(()),
        }
    }
}
