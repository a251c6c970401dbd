use std::{
    collections::BTreeMap,
    fs::File,
    io::Write,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
    sync::atomic::{AtomicU16, Ordering},
};

use tempfile::TempDir;

use super::{Browser, Reply, User, clickhouse, client, database, eventually};

pub const PASSWORD: &str = "plum-orbit-canoe-71";

/// From below the range that the system hands out, so that no outgoing connection takes it meanwhile.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 20) as u16 * 1000;
    std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

pub fn free_address() -> String {
    format!("127.0.0.1:{}", free_port())
}

pub struct App {
    pub port: u16,
    folder: TempDir,
    settings: BTreeMap<String, String>,
    /// Variables other than settings.
    pub environment: Vec<(&'static str, String)>,
    process: Option<Child>,
}

impl App {
    pub fn start() -> Self {
        Self::with(&[])
    }

    pub fn with(settings: &[(&str, &str)]) -> Self {
        let mut app = Self::stopped(settings);
        app.serve();
        app
    }

    pub fn stopped(settings: &[(&str, &str)]) -> Self {
        let mut app = Self {
            port: free_port(),
            folder: tempfile::tempdir().unwrap(),
            settings: BTreeMap::new(),
            environment: Vec::new(),
            process: None,
        };
        app.set("listen", &format!("127.0.0.1:{}", app.port));
        app.set("create_per_minute", "0");
        app.set("trusted_proxies", "127.0.0.1");
        settings.iter().for_each(|(name, value)| app.set(name, value));
        if !app.settings.contains_key("database_url") {
            app.set("database_url", &database::create(app.folder.path()));
            if std::env::var("TEST_PARTITIONS").is_ok() {
                let [one, two] = [(); 2].map(|()| database::create(app.folder.path()));
                app.cli(&["partition", &one, &two]);
            }
            if let Ok(server) = std::env::var("TEST_CLICKHOUSE_URL") {
                app.set("clickhouse_url", &clickhouse::create(&server));
            }
        }
        app
    }

    /// Another process on the same database.
    pub fn peer(&self, settings: &[(&str, &str)]) -> Self {
        let clickhouse = Vec::from_iter(self.clickhouse().map(|url| ("clickhouse_url", url)));
        Self::with(&[&[("database_url", self.database())], &clickhouse[..], settings].concat())
    }

    /// Takes effect at the next start or command.
    pub fn set(&mut self, name: &str, value: &str) {
        self.settings.insert(name.to_owned(), value.to_owned());
    }

    pub fn database(&self) -> &str {
        &self.settings["database_url"]
    }

    pub fn clickhouse(&self) -> Option<&str> {
        self.settings.get("clickhouse_url").map(String::as_str)
    }

    /// As if no click had ever been counted.
    pub fn forget_figures(&self) {
        self.sql("DELETE FROM rollups; DELETE FROM click_days; DELETE FROM click_batches; UPDATE listings SET clicks = imported_clicks");
        self.clickhouse().into_iter().for_each(|url| drop(clickhouse::ask(url, "TRUNCATE TABLE rollups")));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_linkwren"));
        let settings = self.settings.iter().map(|(name, value)| (format!("LINKWREN_{}", name.to_uppercase()), value));
        command.env_clear().envs(settings).envs(self.environment.clone()).current_dir(self.folder.path());
        command
    }

    pub fn serve(&mut self) {
        let log = File::create(self.path("log")).unwrap();
        let mut process = self.command().stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        eventually("the server starts", || {
            process.try_wait().unwrap().is_some() || self.log().contains("is listening")
        });
        assert!(process.try_wait().unwrap().is_none(), "{}", self.log());
        self.process = Some(process);
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.pid())]).status().unwrap().success());
    }

    /// With SIGTERM.
    pub fn stop(&mut self) {
        self.signal("TERM");
        assert!(self.process.take().unwrap().wait().unwrap().success(), "{}", self.log());
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// Standard input holds [`PASSWORD`].
    pub fn run(&self, arguments: &[&str]) -> Output {
        let mut command = self.command();
        let mut child = command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = writeln!(child.stdin.take().unwrap(), "{PASSWORD}");
        child.wait_with_output().unwrap()
    }

    /// What a command that succeeds prints.
    #[track_caller]
    pub fn cli(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// What a command that fails complains of.
    #[track_caller]
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        String::from_utf8(output.stderr).unwrap()
    }

    /// A new account, `NAME@example.com`, with an API key.
    pub fn user(&self, name: &str, role: &str) -> User {
        let email = format!("{name}@example.com");
        self.cli(&["user", "add", &email, "--role", role, "--password-stdin"]);
        User { key: self.cli(&["key", "add", &email]).trim().to_owned(), email, port: self.port }
    }

    /// A workspace whose first member is its owner.
    pub fn team(&self, name: &str, members: &[(&User, &str)]) {
        self.cli(&["workspace", "add", name, "--owner", &members[0].0.email]);
        for (user, role) in &members[1..] {
            self.cli(&["workspace", "member", name, &user.email, "--role", role]);
        }
    }

    /// The same account, with a new key that is made with these flags.
    pub fn key(&self, user: &User, flags: &[&str]) -> User {
        User { key: self.cli(&[&["key", "add", &user.email], flags].concat()).trim().to_owned(), ..user.clone() }
    }

    pub fn service_key(&self, workspace: &str) -> User {
        User {
            key: self.cli(&["workspace", "key", workspace, "--name", "website"]).trim().to_owned(),
            ..self.anonymous()
        }
    }

    pub fn creator(&self) -> User {
        self.user("creator", "creator")
    }

    /// Imports rows of CSV with the command.
    pub fn import(&self, owner: &User, header: &str, rows: impl Iterator<Item = String>) {
        std::fs::write(
            self.path("rows.csv"),
            [header.to_owned()].into_iter().chain(rows).collect::<Vec<_>>().join("\n"),
        )
        .unwrap();
        self.cli(&["import", "rows.csv", "--owner", &owner.email]);
    }

    /// Whether every row is in, and what was said.
    pub fn import_file(&self, content: &str, flags: &[&str]) -> (bool, String) {
        std::fs::write(self.path("links"), content).unwrap();
        self.outcome(&[&["import", "links"], flags].concat())
    }

    /// Whether the command succeeded, and all that it said.
    pub fn outcome(&self, arguments: &[&str]) -> (bool, String) {
        let output = self.run(arguments);
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    /// What `/health` complains of, if anything.
    pub fn ailment(&self) -> String {
        self.visit("health").json()["cause"].as_str().unwrap_or_default().to_owned()
    }

    /// It needs `metrics_listen`.
    pub fn metrics(&self) -> String {
        let port = self.settings["metrics_listen"].rsplit(':').next().unwrap().parse().unwrap();
        client::send(port, "GET", "127.0.0.1", "/metrics", &[], None).expect(200).text()
    }

    pub fn anonymous(&self) -> User {
        User { email: String::new(), key: String::new(), port: self.port }
    }

    pub fn browser(&self) -> Browser {
        Browser::new(self.port)
    }

    pub fn request(&self, method: &str, host: &str, path: &str, headers: &[(&str, &str)]) -> Reply {
        client::send(self.port, method, host, path, headers, None)
    }

    /// A person's click on the short host.
    pub fn visit(&self, code: &str) -> Reply {
        self.visit_with(code, &[])
    }

    pub fn visit_on(&self, host: &str, code: &str) -> Reply {
        self.request("GET", host, &format!("/{code}"), &[])
    }

    pub fn visit_with(&self, code: &str, headers: &[(&str, &str)]) -> Reply {
        self.request("GET", "127.0.0.1", &format!("/{code}"), headers)
    }

    /// A form on the short host.
    pub fn submit(&self, code: &str, form: &str, headers: &[(&str, &str)]) -> Reply {
        client::send(self.port, "POST", "127.0.0.1", &format!("/{code}"), headers, Some(form.into()))
    }

    pub fn sql(&self, statements: &str) {
        self.try_sql(statements).unwrap();
    }

    pub fn try_sql(&self, statements: &str) -> Result<(), String> {
        database::execute(self.database(), statements)
    }

    pub fn number(&self, query: &str) -> i64 {
        database::number(self.database(), query)
    }

    pub fn bytes(&self, query: &str) -> Vec<u8> {
        database::bytes(self.database(), query)
    }

    /// Keeps everyone else from writing rollups.
    pub fn while_locked(&self, meanwhile: impl FnOnce() + Send) {
        database::locked(self.database(), "rollups", meanwhile);
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("The server's log:\n{}", self.log());
        }
    }
}
