//! One order from an ACME authority.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, anyhow, bail};
use axum::{
    body::Bytes,
    http::{HeaderMap, Request, Response, StatusCode, header::RETRY_AFTER},
};
use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use instant_acme::{
    Account, AuthorizationStatus, BodyWrapper, BytesResponse, ChallengeType, HttpClient, Identifier, Key, NewOrder,
    Order, OrderStatus, RetryPolicy,
};
use linkwren_services::outbound::{Outbound, OutboundError, Target, read_any_body};
use parking_lot::Mutex;
use rcgen::{CertificateParams, CustomExtension, KeyPair};
use rustls::{crypto::aws_lc_rs, pki_types::PrivatePkcs8KeyDer, sign::CertifiedKey};

use super::folder::{self, Folder};
use crate::{http::tls::certificate::Certificate, settings::Acme};

/// Each request has the outbound client's own limit too.
const LONGEST_ORDER: Duration = Duration::from_secs(180);
const POLLING: RetryPolicy = RetryPolicy::new().backoff(1.5).timeout(Duration::from_secs(90));
const MAX_REPLY_MIB: usize = 1;

#[derive(Clone)]
pub(super) struct Failure {
    pub cause: String,
    pub retry_after: Option<Duration>,
    /// It has nothing to do with the hostname.
    pub is_general: bool,
}

pub(super) struct Authority {
    outbound: Arc<Outbound>,
    directory: String,
    contact: Option<String>,
}

/// Sends an order's requests, and keeps the status and `Retry-After` of the last answer.
#[derive(Clone)]
struct Client {
    outbound: Arc<Outbound>,
    last: Arc<Mutex<(StatusCode, Option<Duration>)>>,
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .map(Duration::from_secs)
        .ok()
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}

impl Client {
    async fn send(self, request: Request<BodyWrapper<Bytes>>) -> Result<BytesResponse> {
        let (head, body) = request.into_parts();
        let request =
            self.outbound.request(Target::ConfiguredNoRedirects, head.method, head.uri.to_string().parse()?)?;
        let sent = request.headers(head.headers).body(body.collect().await?.to_bytes()).send().await;
        let reply = sent.map_err(OutboundError::from)?;
        let (status, headers) = (reply.status(), reply.headers().clone());
        *self.last.lock() = (status, retry_after(&headers));
        let body = read_any_body(reply, MAX_REPLY_MIB).await?;
        if status.is_server_error() {
            bail!("the authority answered {status}");
        }
        let mut response = Response::new(Full::new(Bytes::from(body)));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response.into())
    }
}

impl HttpClient for Client {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> BoxFuture<'static, Result<BytesResponse, instant_acme::Error>> {
        let sent = self.clone().send(request);
        Box::pin(async { sent.await.map_err(|error| instant_acme::Error::Other(error.into())) })
    }
}

impl Authority {
    pub fn new(acme: &Acme) -> Result<Self> {
        let private = |root: &std::path::PathBuf| {
            let outbound =
                std::fs::read(root).map_err(anyhow::Error::from).and_then(|pem| Ok(Outbound::trusting_only(&pem)?));
            outbound.with_context(|| format!("`acme_root`: cannot read {}", root.display()))
        };
        Ok(Self {
            outbound: Arc::new(acme.root.as_ref().map(private).transpose()?.unwrap_or_default()),
            directory: acme.directory.to_string(),
            contact: acme.email.as_ref().map(|email| format!("mailto:{email}")),
        })
    }

    /// Returns the certificate, and it and its key as PEM. `offer` is given what the authority must be shown.
    pub async fn order(
        &self,
        host: &str,
        folder: &Folder,
        offer: impl Fn(CertifiedKey),
    ) -> Result<(Certificate, String), Failure> {
        let (client, mut has_account) = (Client { outbound: self.outbound.clone(), last: Arc::default() }, false);
        let whole = async {
            let account = self.account(client.clone(), folder).await?;
            has_account = true;
            let mut order = account.new_order(&NewOrder::new(&[Identifier::Dns(host.to_owned())])).await?;
            prove_control(&mut order, host, offer).await?;
            let pem = format!("{}\n{}", order.finalize().await?, order.poll_certificate(&POLLING).await?);
            Ok((folder::parse(pem.as_bytes())?, pem))
        };
        let outcome = tokio::time::timeout(LONGEST_ORDER, whole)
            .await
            .unwrap_or_else(|_| Err(anyhow!("the order took too long")));
        let (status, retry_after) = *client.last.lock();
        outcome.map_err(|error| Failure {
            cause: format!("{error:#}"),
            retry_after,
            is_general: !has_account || status.is_server_error(),
        })
    }

    async fn account(&self, client: Client, folder: &Folder) -> Result<Account> {
        let contacts: Vec<&str> = self.contact.as_deref().into_iter().collect();
        let stored = folder.account_key(&contacts)?;
        let key = (Key::from_pkcs8_der(stored.clone_key())?, stored.into());
        let (account, _) =
            Account::builder_with_http(Box::new(client)).create_from_key(key, self.directory.clone()).await?;
        if !contacts.is_empty() {
            account.update_contacts(&contacts).await?;
        }
        Ok(account)
    }
}

async fn prove_control(order: &mut Order, host: &str, offer: impl Fn(CertifiedKey)) -> Result<()> {
    let mut authorizations = order.authorizations();
    while let Some(authorization) = authorizations.next().await {
        let mut authorization = authorization?;
        if authorization.status == AuthorizationStatus::Pending {
            let mut challenge = authorization
                .challenge(ChallengeType::TlsAlpn01)
                .context("the authority does not offer TLS-ALPN-01")?;
            offer(challenge_answer(host, challenge.key_authorization().digest().as_ref())?);
            challenge.set_ready().await?;
        }
    }
    if order.poll_ready(&POLLING).await? == OrderStatus::Ready {
        return Ok(());
    }
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await.context("the authority refused the order")??;
    let problem = authorization.refresh().await?.challenges.iter().find_map(|challenge| challenge.error.as_ref());
    bail!("the authority could not confirm the hostname: {}", problem.map(ToString::to_string).unwrap_or_default())
}

fn challenge_answer(host: &str, digest: &[u8]) -> Result<CertifiedKey> {
    let (mut parameters, key) = (CertificateParams::new([host.to_owned()])?, KeyPair::generate()?);
    parameters.custom_extensions = vec![CustomExtension::new_acme_identifier(digest)];
    let signer = aws_lc_rs::sign::any_ecdsa_type(&PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    // Not checked against its key, since the checker refuses the extension.
    Ok(CertifiedKey::new(vec![parameters.self_signed(&key)?.der().clone()], signer))
}
