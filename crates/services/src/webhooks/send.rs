//! One attempt at one delivery.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use linkwren_domain::webhooks::{Attempt, Delivery};
use reqwest::{Method, header::CONTENT_TYPE};
use sha2::Sha256;

use crate::outbound::{Outbound, OutboundError, Target};

pub const TEST_EVENT: &str = "webhook.test";
const PREFIX: &str = "whsec_";
const REPLY_BYTES_KEPT: usize = 500;

/// It is written as `whsec_` and base64.
#[derive(Clone)]
pub struct Secret(pub(super) Vec<u8>);

impl Secret {
    pub(super) fn generate() -> Self {
        Self(rand::random::<[u8; 32]>().into())
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{PREFIX}{}", BASE64_STANDARD.encode(&self.0))
    }
}

impl FromStr for Secret {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = text.strip_prefix(PREFIX).and_then(|rest| BASE64_STANDARD.decode(rest).ok());
        bytes.filter(|bytes| bytes.len() >= 24).map(Self).ok_or("give whsec_ and then at least 24 bytes in base64")
    }
}

/// Where deliveries go, and what signs them.
pub(super) struct Recipient {
    pub url: String,
    pub target: Target,
    pub secrets: Vec<Vec<u8>>,
}

fn sign(secret: &[u8], content: &str) -> Option<String> {
    let mac = Hmac::<Sha256>::new_from_slice(secret).ok()?.chain_update(content);
    Some(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
}

impl Recipient {
    pub async fn attempt(&self, outbound: &Outbound, delivery: &Delivery) -> Attempt {
        let at = Timestamp::now();
        match self.post(outbound, delivery, at.as_second()).await {
            Ok((status, reply)) => Attempt { at, status: Some(status), reply },
            Err(error) => Attempt { at, status: None, reply: error.root_cause().to_owned() },
        }
    }

    async fn post(&self, outbound: &Outbound, delivery: &Delivery, time: i64) -> Result<(i64, String), OutboundError> {
        let url = self.url.parse().map_err(|_| OutboundError("its address cannot be read".to_owned()))?;
        let (id, body) = (&delivery.message_id, delivery.body());
        let request = outbound.request(self.target, Method::POST, url)?.header(CONTENT_TYPE, "application/json");
        let mut request = request.header("webhook-id", id).header("webhook-timestamp", time);
        if !self.secrets.is_empty() {
            let content = format!("{id}.{time}.{body}");
            let signatures = Vec::from_iter(self.secrets.iter().filter_map(|secret| sign(secret, &content)));
            request = request.header("webhook-signature", signatures.join(" "));
        }
        let (mut response, mut reply) = (request.body(body).send().await?, Vec::new());
        // The status has decided already, so a body that breaks off is no failure.
        while reply.len() < REPLY_BYTES_KEPT
            && let Ok(Some(chunk)) = response.chunk().await
        {
            reply.extend(chunk);
        }
        reply.truncate(REPLY_BYTES_KEPT);
        let reply = String::from_utf8_lossy(&reply).replace(|c: char| c.is_control() && c != '\n', " ");
        Ok((response.status().as_u16().into(), reply.trim().to_owned()))
    }
}
