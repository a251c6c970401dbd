use std::{io::Write, ops::Deref};

use jiff::tz::TimeZone;
use linkwren_domain::{
    Result,
    accounts::{Actor, Email, Role},
    links::{LinkInput, LinkView, NewLink, Status},
    urls::BaseUrls,
};
use linkwren_services::{
    Config, Services,
    imports::{ImportRequest, RowOutcome},
    screening::ScreeningConfig,
};
use linkwren_store::{Location, Store};
use tempfile::TempDir;

pub const URL: &str = "https://shop.example.com/spring";

/// An installation with no server in front of it.
pub struct Site {
    services: Services,
    pub store: Store,
    _folder: TempDir,
}

impl Deref for Site {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.services
    }
}

pub fn leading_to(url: &str) -> LinkInput {
    LinkInput { long_url: Some(url.to_owned()), ..LinkInput::default() }
}

impl Site {
    pub async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Location::Sqlite(folder.path().join("test.db")), folder.path()).await.unwrap();
        let [dashboard, short] =
            ["https://links.example", "https://go.example"].map(|url| url.parse::<url::Url>().unwrap());
        let config = Config {
            urls: BaseUrls { api: dashboard.clone(), dashboard, short },
            time_zone: TimeZone::UTC,
            archive: folder.path().join("clicks").to_str().unwrap().parse().unwrap(),
            outbound_allow: Vec::new(),
            check_destinations: false,
            purged_caches: 0,
            create_per_minute: 0,
            import_rows_per_day: 10_000,
            file_reader: None,
            sign_in: Default::default(),
            mail: None,
        };
        let services = Services::new(store.clone(), config, ScreeningConfig::default()).await.unwrap();
        Self { services, store, _folder: folder }
    }

    /// A new account, `NAME@example.com`. It has no password, which would take most of a test's time to hash.
    pub async fn actor(&self, name: &str, role: Role) -> Actor {
        let (email, mut tx) =
            (Email::parse(&format!("{name}@example.com")).unwrap(), self.store.begin().await.unwrap());
        let account = tx.insert_account(&email, "", role, false).await.unwrap().unwrap();
        tx.commit().await.unwrap();
        account.actor()
    }

    pub async fn create(&self, actor: &Actor, input: LinkInput) -> Result<LinkView> {
        self.links.create(actor, NewLink { input, ..NewLink::default() }, None).await
    }

    /// Returns the code.
    pub async fn shorten(&self, actor: &Actor, url: &str) -> String {
        self.create(actor, leading_to(url)).await.unwrap().code.clone()
    }

    pub async fn status(&self, code: &str) -> Status {
        self.links.get(&Actor::operator(), code).await.unwrap().status
    }

    pub async fn import(&self, actor: &Actor, content: &str) -> Vec<RowOutcome> {
        let (mut file, mut rows) = (tempfile::tempfile().unwrap(), Vec::new());
        file.write_all(content.as_bytes()).unwrap();
        let mut import = self.imports.open(actor, file, ImportRequest::default()).await.unwrap();
        while let Some(batch) = import.next_batch().await.unwrap() {
            rows.extend(batch);
        }
        rows
    }
}
