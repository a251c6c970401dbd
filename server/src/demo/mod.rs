//! `linkwren demo`: a throwaway installation, filled with samples through the same services as any other.

mod traffic;

use std::{io::Write, path::Path};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    accounts::{Actor, Role},
    links::{Health, HealthState, LinkInput, LinkQuery, LinkView},
    moderation::{Category, Decision},
    webhooks::EventType,
    workspaces::MemberRole,
};
use linkwren_services::{
    Services,
    accounts::Credentials,
    domains::DomainInput,
    imports::ImportRequest,
    moderation::{NewReport, RuleKind},
};
use linkwren_store::{MissedCode, Store};
use rand::distr::{Alphanumeric, SampleString};
use serde_json::json;

use crate::{
    output::{print_line, start_logging},
    serve,
    serve::Shutdown,
    settings::{Settings, Source},
};

const ADMIN: &str = "demo@example.com";
const SUSPECT: &str = "sample-suspect@example.com";
const COLLEAGUE: &str = "sample-colleague@example.com";
const TEAM: &str = "Marketing";
/// Browsers find any name under `localhost` on this machine.
const BRAND: &str = "go.brand.localhost";

/// An alias, a destination, a title, tags, and the age in days.
type Sample = (&'static str, &'static str, &'static str, &'static str, i64);

const CAMPAIGN: &[Sample] = &[
    ("spring-poster", "shop.example.com/spring?utm_source=poster", "Spring poster", "spring|print", 60),
    ("spring-mail", "shop.example.com/spring?utm_source=newsletter", "Spring newsletter", "spring|email", 45),
    ("table-menu", "cafe.example.com/menu.pdf", "Menu on the tables", "print", 90),
    ("get-the-app", "example.com/app", "App poster with rules and a split", "print", 35),
    ("free-coffee", "cafe.example.com/voucher", "Voucher with a click limit", "print", 1),
    ("", "example.com/careers/backend-engineer", "Job advert", "", 21),
    ("", "example.org/talks/slides", "Conference slides", "events", 9),
    ("", "example.com/manuals/kettle", "QR code on the box", "print", 2),
];
const BRANDED: &[Sample] = &[
    ("pricing", "example.com/pricing", "Price list", "site", 40),
    ("careers", "example.com/careers", "Open jobs", "site|print", 30),
    ("docs/setup", "docs.example.com/getting-started", "Set-up guide", "print", 12),
];
const ABUSE: &[Sample] = &[
    ("parcel-notice", "parcel-tracking.example.net/pay-fee", "Reported as phishing", "", 1),
    ("cheap-watches", "watches.example.net/offer", "Reported as spam", "", 3),
    ("free-codec", "downloads.example.net/codec.exe", "Taken down", "", 5),
    ("prize-draw", "prizes.example.net/claim", "Stopped by a block rule", "", 4),
    ("", "192.0.2.44/login", "Queued by screening", "", 1),
];

/// Of the operator's settings only the addresses count, so that it cannot touch a real installation.
pub async fn run(source: Source) -> Result<()> {
    let folder =
        tempfile::Builder::new().prefix("linkwren-demo-").tempdir().context("cannot make a temporary folder")?;
    let settings = settings(source, folder.path())?;
    start_logging(settings.operations.log_format);
    let store = Store::open(&settings.database, &settings.operations.backup_dir).await?;
    let password = Alphanumeric.sample_string(&mut rand::rng(), 14);
    fill(&settings, &store, &password).await?;
    store.close().await;
    print_line(format!(
        "This is a demo with sample data, and all of it is deleted when it stops.\nSign in as {ADMIN} with {password}\n"
    ))?;
    serve::run(&settings, Shutdown::OnSignal).await
}

fn settings(source: Source, folder: &Path) -> Result<Settings> {
    let mut source = source.only(&["listen", "dashboard_url", "api_url", "short_url"]);
    for (name, value) in [("data_dir", folder.display().to_string()), ("backup_every_secs", "0".to_owned())] {
        source.set(name, value, "the demo");
    }
    let mut settings = Settings::read(source)?.in_own_program()?;
    settings.is_demo = true;
    Ok(settings)
}

async fn fill(settings: &Settings, store: &Store, password: &str) -> Result<()> {
    let (services, operator) = (settings.services(store.clone()).await?, Actor::operator());
    let mut links = Vec::new();
    for (email, role, samples) in [(ADMIN, Role::Admin, CAMPAIGN), (SUSPECT, Role::Creator, ABUSE)] {
        let credentials = Credentials { email: email.to_owned(), password: password.to_owned() };
        let owner = services.accounts.add(&operator, credentials, role).await?.actor();
        import(&services, &operator.within(owner.workspace.clone()), samples).await?;
        links.extend(services.links.list(&owner, LinkQuery::default()).await?.items.into_iter().rev());
    }
    links.extend(fill_team(&services, password).await?);
    add_routing(&services).await?;
    for link in &mut links {
        *link = services.links.get(&operator, &link.exact_name()).await?;
    }
    traffic::record(settings, store, &links).await?;
    add_print_troubles(store, &links).await?;
    add_webhook(&services).await?;
    for (link, category, reporters) in [("parcel-notice", Category::Phishing, 3), ("cheap-watches", Category::Spam, 1)]
    {
        for reporter in 0..reporters {
            let details = Some("A sample report: this came in a text message.".to_owned());
            services
                .moderation
                .report(NewReport { link: link.to_owned(), category, details }, [192, 0, 2, reporter].into())
                .await?;
        }
    }
    services
        .moderation
        .decide_link(&operator, "free-codec", Decision::TakeDown, "A sample takedown: it served malware.", None)
        .await?;
    services
        .moderation
        .add_rule(&operator, "prizes.example.net", RuleKind::Block, "A sample rule: fake prize draws.")
        .await?;
    Ok(())
}

async fn add_routing(services: &Services) -> Result<()> {
    let poster = json!({
        "rules": [
            {"when": {"system": ["iOS"], "country": ["SE"]}, "long_url": "https://apps.example.com/se/app"},
            {"when": {"system": ["iOS"]}, "long_url": "https://apps.example.com/app"},
            {"when": {"system": ["Android"]}, "long_url": "https://play.example.com/app"},
        ],
        "split": [{"long_url": "https://example.com/app", "weight": 3}, {"long_url": "https://example.com/app-new", "weight": 1}],
    });
    let voucher = json!({"max_clicks": 500, "fallback_url": "https://cafe.example.com/"});
    for (code, routing, locked) in
        [("get-the-app", poster, false), ("free-coffee", voucher, false), ("table-menu", json!({}), true)]
    {
        let input =
            LinkInput { routing: serde_json::from_value(routing)?, locked: Some(locked), ..LinkInput::default() };
        services.links.update(&Actor::operator(), code, input).await?;
    }
    Ok(())
}

/// No such host can exist, so its one delivery has failed and nothing leaves this machine.
async fn add_webhook(services: &Services) -> Result<()> {
    let owner = services.accounts.act_as(&Actor::operator(), ADMIN).await?;
    let events = vec![EventType::Moderated, EventType::Broken];
    let (webhook, _) = services.webhooks.add(&owner, "https://sample-crm.invalid/linkwren", events).await?;
    services.webhooks.send_now(&owner, webhook.id, None).await?;
    Ok(())
}

/// Straight into the store, since the demo fetches nothing and has no visitors yet.
async fn add_print_troubles(store: &Store, links: &[LinkView]) -> Result<()> {
    let manual = links.iter().find(|link| link.urls().any(|url| url.ends_with("/kettle"))).context("no such sample")?;
    let detail = format!("{}: it answered 404 Not Found. (A sample.)", manual.destination().unwrap_or_default());
    let health = Health { state: HealthState::Broken, detail, checked_at: Timestamp::now(), failing_since: None };
    let missed = [("menu", 2), ("sprng-poster", 9)];
    let missed =
        missed.map(|(spelling, visits)| MissedCode { domain: manual.domain, spelling: spelling.to_owned(), visits });
    let mut tx = store.begin().await?;
    tx.save_health(manual.id, &health).await?;
    tx.add_misprints(&missed).await?;
    Ok(tx.commit().await?)
}

/// A team with a domain of its own. Returns its links.
async fn fill_team(services: &Services, password: &str) -> Result<Vec<LinkView>> {
    let (operator, credentials) =
        (Actor::operator(), Credentials { email: COLLEAGUE.to_owned(), password: password.to_owned() });
    services.accounts.add(&operator, credentials, Role::Creator).await?;
    let team = services.workspaces.create(&operator, TEAM, ADMIN).await?;
    services.workspaces.set_member(&operator.within(team.clone()), COLLEAGUE, Some(MemberRole::Editor), true).await?;
    let settings = DomainInput {
        workspaces: Some(vec![TEAM.to_owned()]),
        name: Some("Sample brand".to_owned()),
        root_redirect: Some("https://example.com/".to_owned()),
        ..DomainInput::default()
    };
    services.domains.add(&operator, BRAND, settings).await?;
    services.domains.set_default(&operator.within(team.clone()), BRAND).await?;
    let colleague = services.accounts.act_as(&operator, COLLEAGUE).await?.within(team);
    import(services, &colleague, BRANDED).await?;
    Ok(services.links.list(&colleague, LinkQuery::default()).await?.items)
}

/// An import, since only that can give a link an age.
async fn import(services: &Services, actor: &Actor, samples: &[Sample]) -> Result<()> {
    let mut file = tempfile::tempfile()?;
    writeln!(file, "alias,url,title,tags,created")?;
    for (alias, url, title, tags, days) in samples {
        writeln!(
            file,
            "{alias},{url},{title} (sample),{tags},{}",
            Timestamp::now() - SignedDuration::from_hours(24 * days)
        )?;
    }
    let request = ImportRequest { name: "samples.csv".to_owned(), ..ImportRequest::default() };
    let mut import = services.imports.open(actor, file, request).await?;
    while import.next_batch().await?.is_some() {}
    ensure!(import.summary.rows_refused == 0, "a sample link was refused");
    Ok(())
}
