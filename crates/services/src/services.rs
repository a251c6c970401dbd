use std::sync::Arc;

use linkwren_domain::Result;
use linkwren_store::Store;

use crate::{
    accounts::Accounts,
    analytics::Analytics,
    audit::{AuditLog, Trail},
    config::Config,
    domain_cache::DomainCache,
    domains::Domains,
    health::HealthChecks,
    imports::Imports,
    links::Links,
    mail::Mail,
    moderation::Moderation,
    outbound::Outbound,
    qr_codes::QrCodes,
    screening::{Screening, ScreeningConfig},
    slow_reads::SlowReads,
    system::System,
    webhooks::Webhooks,
    workspaces::Workspaces,
};

/// The features, put together. Each holds only what it needs.
pub struct Services {
    pub config: Arc<Config>,
    pub accounts: Arc<Accounts>,
    pub analytics: Arc<Analytics>,
    pub audit: AuditLog,
    pub domains: Arc<Domains>,
    pub health: HealthChecks,
    pub imports: Arc<Imports>,
    pub links: Arc<Links>,
    pub mail: Mail,
    pub moderation: Moderation,
    pub outbound: Arc<Outbound>,
    pub qr_codes: QrCodes,
    pub screening: Arc<Screening>,
    pub system: System,
    pub webhooks: Arc<Webhooks>,
    pub workspaces: Workspaces,
}

impl Services {
    pub async fn new(store: Store, config: Config, screening: ScreeningConfig) -> Result<Self> {
        let (outbound, config) = (Arc::new(Outbound::allowing(&config.outbound_allow)), Arc::new(config));
        let screening = Arc::new(Screening::new(store.clone(), screening, outbound.clone()));
        let slow_reads = Arc::new(SlowReads::new(store.clone()));
        let trail = Arc::new(Trail::new(store.clone()));
        let cache = Arc::new(DomainCache::new(store.clone(), config.urls.main_host()).await?);
        let domains = Arc::new(Domains::new(store.clone(), config.clone(), cache.clone(), screening.clone()));
        let links = Links::new(store.clone(), config.clone(), cache.clone(), screening.clone(), slow_reads.clone());
        let links = Arc::new(links.await?);
        Ok(Self {
            accounts: Arc::new(Accounts::new(store.clone(), config.clone(), outbound.clone(), trail.clone())),
            audit: AuditLog::new(config.clone(), slow_reads.clone(), trail.clone()),
            mail: Mail::new(store.clone(), config.clone()),
            analytics: Arc::new(Analytics::new(
                store.clone(),
                config.clone(),
                cache.clone(),
                slow_reads.clone(),
                trail.clone(),
            )),
            health: HealthChecks::new(store.clone(), config.clone(), outbound.clone()),
            qr_codes: QrCodes::new(store.clone(), links.clone()),
            imports: Arc::new(Imports::new(
                store.clone(),
                config.clone(),
                (links.clone(), domains.clone()),
                outbound.clone(),
                slow_reads.clone(),
                trail,
            )),
            system: System::new(store.clone()),
            webhooks: Arc::new(Webhooks::new(store.clone(), config.clone(), outbound.clone())),
            workspaces: Workspaces::new(store.clone(), config.clone(), cache, slow_reads.clone()),
            moderation: Moderation::new(store, config.clone(), domains.clone(), screening.clone(), slow_reads),
            domains,
            config,
            links,
            outbound,
            screening,
        })
    }
}
