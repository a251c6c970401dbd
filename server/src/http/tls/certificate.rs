//! A certificate with its key, and the span for which it is good.

use std::{ops::Range, sync::Arc};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rustls::{
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer},
    sign::CertifiedKey,
};
use x509_parser::extensions::GeneralName;

#[derive(Clone, Debug)]
pub struct Certificate {
    pub key: Arc<CertifiedKey>,
    pub valid: Range<Timestamp>,
    /// Those that it is for, in lower case. One may be a wildcard.
    pub hosts: Vec<String>,
}

impl Certificate {
    pub fn new(chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> Result<Self> {
        let (_, leaf) = x509_parser::parse_x509_certificate(chain.first().context("there is no certificate")?)?;
        let [from, until] = [leaf.validity().not_before, leaf.validity().not_after].map(|at| at.timestamp());
        // Some are made never to end, with a date that is past the last that we can hold.
        let valid = Timestamp::from_second(from)?..Timestamp::from_second(until).unwrap_or(Timestamp::MAX);
        let host = |name: &GeneralName<'_>| {
            if let GeneralName::DNSName(host) = name { Some(host.to_lowercase()) } else { None }
        };
        let names = leaf.subject_alternative_name().ok().flatten();
        let hosts = names.iter().flat_map(|names| &names.value.general_names).filter_map(host).collect();
        Ok(Self { valid, hosts, key: Arc::new(CertifiedKey::from_der(chain, key, &aws_lc_rs::default_provider())?) })
    }
}
