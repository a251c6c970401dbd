//! The click log across machines: a NATS JetStream stream, with one durable consumer for the rollups and one for the
//! archive. A message is up to 1,000 events, in the archive's own format.

mod consume;
mod publish;
mod span;

use std::time::Duration;

use async_nats::{
    ConnectOptions, ServerAddr, jetstream,
    jetstream::{Context, ErrorCode, consumer::pull, context::CreateStreamErrorKind, stream},
};
use linkwren_domain::urls::decode_path;

pub(crate) use self::publish::Publisher;
use crate::error::{ClickError, Result};

const STREAM: &str = "LINKWREN_CLICKS";
const SUBJECT: &str = "linkwren.clicks";
/// Shorter than the time for which the rollups remember what they have applied.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
/// What all workers together may hold of one consumer.
const MOST_HELD: i64 = 32_000;
const PING_EVERY: Duration = Duration::from_secs(5);

/// A durable consumer: its name, and how long a worker may hold a message before another gets it.
type Reader = (&'static str, Duration);
const ROLLUPS: Reader = ("rollups", Duration::from_secs(10));
const ARCHIVE: Reader = ("archive", Duration::from_secs(30));

#[derive(Clone)]
pub struct ClickLog {
    client: async_nats::Client,
    jetstream: Context,
}

fn failed(error: impl std::fmt::Display) -> ClickError {
    ClickError::Other(format!("NATS: {error}"))
}

impl ClickLog {
    /// The brokers need not be up. The first URL's user name and password, or token, is used for all.
    pub async fn connect(urls: &[url::Url]) -> Result<Self> {
        let servers: Vec<ServerAddr> =
            urls.iter().cloned().map(ServerAddr::from_url).collect::<Result<_, _>>().map_err(failed)?;
        let text = |encoded: &str| decode_path(encoded).unwrap_or_default().into_owned();
        let options = ConnectOptions::new().retry_on_initial_connect().ping_interval(PING_EVERY).client_capacity(64);
        let options = match urls.first().map(|url| (url.username(), url.password())) {
            Some((user, Some(password))) => options.user_and_password(text(user), text(password)),
            Some((token, None)) if !token.is_empty() => options.token(text(token)),
            _ => options,
        };
        let client = options.connect(servers).await.map_err(failed)?;
        Ok(Self { jetstream: jetstream::new(client.clone()), client })
    }

    /// With three copies, or as many as there are brokers to hold. A broker does not say how many that is: a leaf node
    /// names a cluster and stores alone.
    async fn stream(&self) -> Result<stream::Stream> {
        const TOO_FEW_BROKERS: [ErrorCode; 3] =
            [ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED, ErrorCode::CLUSTER_NO_PEERS, ErrorCode::INSUFFICIENT_RESOURCES];
        let mut copies = if self.client.server_info().cluster.is_some() { 3 } else { 1 };
        loop {
            let config = stream::Config {
                name: STREAM.to_owned(),
                subjects: vec![SUBJECT.to_owned()],
                retention: stream::RetentionPolicy::Interest,
                max_age: KEPT_FOR,
                num_replicas: copies,
                ..Default::default()
            };
            let error = match self.jetstream.get_or_create_stream(config).await {
                Ok(stream) => return Ok(stream),
                Err(error) => error,
            };
            match error.kind() {
                CreateStreamErrorKind::JetStream(cause)
                    if copies > 1 && TOO_FEW_BROKERS.contains(&cause.error_code()) =>
                {
                    tracing::warn!(%error, "the brokers cannot keep {copies} copies of the click log; trying fewer");
                    copies -= 1;
                }
                _ => return Err(failed(error)),
            }
        }
    }

    /// Makes the stream and both consumers, if they are not there, and returns one of those. A message is kept until
    /// both have taken it, so they must exist before anything is published.
    async fn prepare(&self, wanted: Reader) -> Result<jetstream::consumer::PullConsumer> {
        if self.client.connection_state() != async_nats::connection::State::Connected {
            return Err(failed("no broker can be reached"));
        }
        let stream = self.stream().await?;
        let consumer = async |(name, ack_wait): Reader| {
            let config = pull::Config {
                durable_name: Some(name.to_owned()),
                ack_wait,
                max_ack_pending: MOST_HELD,
                ..Default::default()
            };
            match stream.get_or_create_consumer(name, config.clone()).await.map_err(failed)? {
                // As 0.1.0 made it.
                older if (0..MOST_HELD).contains(&older.cached_info().config.max_ack_pending) => {
                    stream.create_consumer(config).await.map_err(failed)
                }
                consumer => Ok(consumer),
            }
        };
        consumer(if wanted == ROLLUPS { ARCHIVE } else { ROLLUPS }).await?;
        consumer(wanted).await
    }
}
