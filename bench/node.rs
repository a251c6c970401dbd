//! A throwaway installation, with default settings but for those that the load needs.

use std::{
    fs::File,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

use crate::{
    client::{self, Target},
    process::{self, Process, free_port, on_both_cores, on_cores, wait_for},
};

pub const OWNER: &str = "admin@example.com";
const PASSWORD: &str = "plum-orbit-canoe-71";

pub struct Node {
    server: Option<Process>,
    binary: PathBuf,
    folder: tempfile::TempDir,
    settings: Vec<(&'static str, String)>,
    key: String,
    pub cores: &'static str,
    pub target: Target,
    metrics: Target,
}

impl Node {
    pub async fn new(binary: &Path, on_postgres: bool) -> Result<Self> {
        let binary = binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?;
        // Beside the binary, since the usual temporary folder may be in memory.
        let folder = tempfile::Builder::new().prefix("bench-").tempdir_in(binary.parent().unwrap_or(Path::new(".")))?;
        let (target, metrics) = (Target { port: free_port()?, tls: None }, Target { port: free_port()?, tls: None });
        let mut settings = vec![
            ("LINKWREN_LISTEN", format!("127.0.0.1:{}", target.port)),
            ("LINKWREN_METRICS_LISTEN", format!("127.0.0.1:{}", metrics.port)),
            ("LINKWREN_TRUSTED_PROXIES", "127.0.0.1".to_owned()),
            ("LINKWREN_CREATE_PER_MINUTE", "0".to_owned()),
            ("LINKWREN_BACKUP_EVERY_SECS", "0".to_owned()),
        ];
        if on_postgres {
            settings.push(("LINKWREN_DATABASE_URL", new_database().await?));
        }
        let mut node = Self {
            server: None,
            binary,
            folder,
            settings,
            key: String::new(),
            cores: process::SERVER_CORE,
            target,
            metrics,
        };
        std::fs::write(node.path("password"), PASSWORD)?;
        node.key = node.add_account(OWNER, "admin")?;
        let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost -addext \
            subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout site.key -out site.crt";
        process::output(Command::new("openssl").args(certify.split(' ')).current_dir(node.path("")))?;
        Ok(node)
    }

    /// Returns its API key.
    pub fn add_account(&self, email: &str, role: &str) -> Result<String> {
        let mut add = self.command(&["user", "add", email, "--role", role, "--password-stdin"]);
        process::output(add.stdin(File::open(self.path("password"))?))?;
        Ok(process::output(&mut self.command(&["key", "add", email]))?.trim().to_owned())
    }

    pub fn set(&mut self, variable: &'static str, value: String) {
        self.settings.push((variable, value));
    }

    /// Another process of this installation, on any core.
    pub fn worker(&self) -> Result<Process> {
        let (mut command, listen) = (on_both_cores(&self.binary), format!("127.0.0.1:{}", free_port()?));
        command.args(["serve", "--roles", "worker", "--listen", &listen]).envs(self.settings.clone());
        command.env_remove("LINKWREN_METRICS_LISTEN").current_dir(self.path(""));
        Ok(Process(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }

    fn postgres_url(&self) -> Option<&str> {
        self.settings.iter().find(|(name, _)| *name == "LINKWREN_DATABASE_URL").map(|(_, url)| url.as_str())
    }

    /// The one column of a query.
    pub async fn numbers(&self, query: &'static str) -> Result<Vec<i64>> {
        let file = format!("sqlite:{}", self.path("data/linkwren.db").display());
        Ok(match self.postgres_url() {
            Some(url) => sqlx::query_scalar(query).fetch_all(&mut PgConnection::connect(url).await?).await?,
            None => sqlx::query_scalar(query).fetch_all(&mut SqliteConnection::connect(&file).await?).await?,
        })
    }

    pub async fn database_bytes(&self) -> Result<i64> {
        let query = match self.postgres_url() {
            Some(_) => "SELECT pg_database_size(current_database())",
            None => "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        };
        Ok(self.numbers(query).await?[0])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = on_cores(self.cores, &self.binary);
        command.args(arguments).envs(self.settings.clone()).current_dir(self.path(""));
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Result<Process> {
        Ok(Process(self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
    }

    /// Starts afresh, and returns the seconds until it answers.
    pub async fn serve(&mut self, with_tls: bool) -> Result<f64> {
        self.stop();
        let (began, mut command, log) = (Instant::now(), self.command(&["serve"]), File::create(self.path("log"))?);
        command.envs(
            [("LINKWREN_TLS_CERT", "site.crt"), ("LINKWREN_TLS_KEY", "site.key")].into_iter().filter(|_| with_tls),
        );
        self.server = Some(Process(command.stdout(log.try_clone()?).stderr(log).spawn()?));
        self.target.tls = with_tls.then(|| client::tls(&self.path("site.crt"), true)).transpose()?;
        wait_for("the server starts", async || Ok(self.target.ask(&client::visit("health"), 200).await.is_ok()))
            .await
            .with_context(|| std::fs::read_to_string(self.path("log")).unwrap_or_default())?;
        Ok(began.elapsed().as_secs_f64())
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn server(&self) -> Result<&Process> {
        self.server.as_ref().context("the server is not running")
    }

    pub fn api_request(&self, method: &str, path: &str, body: &str) -> String {
        let head = format!("Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {}", self.key, body.len());
        format!("{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{body}")
    }

    pub async fn api(&self, method: &str, path: &str, body: &str, status: u16) -> Result<Value> {
        let answer = self.target.ask(&self.api_request(method, path, body), status).await?;
        Ok(serde_json::from_str(answer.split_once("\r\n\r\n").unwrap_or_default().1)?)
    }

    pub fn creation_request(&self) -> String {
        self.api_request(
            "POST",
            "/v1/links",
            &format!(r#"{{"long_url": "{}"}}"#, destination(rand::random_range(0..1 << 30))),
        )
    }

    pub async fn shorten(&self) -> Result<String> {
        let link = self.api("POST", "/v1/links", &format!(r#"{{"long_url": "{}"}}"#, destination(0)), 201).await?;
        Ok(link["code"].as_str().context("no code")?.to_owned())
    }

    pub async fn clicks(&self, code: &str) -> Result<f64> {
        self.api("GET", &format!("/v1/links/{code}"), "", 200).await?["clicks"].as_f64().context("no clicks")
    }

    /// Signs in, and returns the head of a request for a page, after its first line.
    pub async fn sign_in(&self, email: &str) -> Result<String> {
        let form = format!("_action=sign_in&email={email}&password={PASSWORD}");
        let answer = self.target.ask(&self.api_request("POST", "/login", &form), 303).await?;
        let cookie =
            answer.lines().find_map(|line| line.strip_prefix("set-cookie: ").filter(|line| line.contains("linkwren=")));
        Ok(format!(
            "Host: localhost\r\nCookie: {}\r\n\r\n",
            cookie.and_then(|line| line.split(';').next()).context("no cookie")?
        ))
    }

    pub async fn metric(&self, name: &str) -> Result<f64> {
        let answer = self.metrics.ask(&client::visit("metrics"), 200).await?;
        let value = answer.lines().find_map(|line| line.strip_prefix(&format!("linkwren_{name} ")));
        Ok(value.with_context(|| format!("no metric {name}"))?.parse()?)
    }

    /// Waits until every click so far has been written, so that it is paid for.
    pub async fn settle(&self) -> Result<()> {
        let began = Instant::now();
        let is_counted = async || Ok(self.metric("click_lag_seconds").await? + 1.0 < began.elapsed().as_secs_f64());
        wait_for("the clicks are counted", is_counted).await
    }
}

/// Its URL.
pub async fn new_database() -> Result<String> {
    let server = std::env::var("TEST_POSTGRES_URL").context("TEST_POSTGRES_URL is not set; `make bench` sets it")?;
    let (name, mut connection) = (format!("bench_{:x}", rand::random::<u64>()), PgConnection::connect(&server).await?);
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&mut connection).await?;
    Ok(format!("{}/{name}", server.rsplit_once('/').unwrap_or_default().0))
}

pub fn destination(number: usize) -> String {
    format!("https://shop.example.com/spring/sale/item-{number}?utm_source=newsletter&utm_medium=email")
}
