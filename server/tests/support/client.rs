use std::sync::{LazyLock, Mutex};

use reqwest::{blocking::Client, header::HeaderMap, redirect::Policy};
use serde_json::{Value, json};

use super::{PASSWORD, eventually};

pub const BROWSER: &str =
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn location(&self) -> &str {
        self.header("location")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_else(|_| panic!("{} is not JSON: {}", self.status, self.text()))
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{:.2000}", self.text());
        self
    }
}

pub fn send(port: u16, method: &str, host: &str, path: &str, headers: &[(&str, &str)], body: Option<Vec<u8>>) -> Reply {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        Client::builder().redirect(Policy::none()).no_proxy().pool_max_idle_per_host(0).build().unwrap()
    });
    let host = format!("{host}:{port}");
    let usual =
        [("host", host.as_str()), ("user-agent", BROWSER), ("accept", "text/html,*/*"), ("accept-language", "en")];
    let mut all = HeaderMap::new();
    for (name, value) in usual.iter().chain(headers) {
        all.insert(name.parse::<reqwest::header::HeaderName>().unwrap(), value.parse().unwrap());
    }
    let request = CLIENT.request(method.parse().unwrap(), format!("http://127.0.0.1:{port}{path}")).headers(all);
    let response = body.into_iter().fold(request, |request, body| request.body(body)).send().unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        bytes: response.bytes().unwrap().to_vec(),
    }
}

/// An account, as a program uses it.
#[derive(Clone)]
pub struct User {
    pub email: String,
    pub key: String,
    pub port: u16,
}

impl User {
    /// The same account, on another node.
    pub fn on(&self, app: &super::App) -> Self {
        Self { port: app.port, ..self.clone() }
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: Option<Vec<u8>>) -> Reply {
        let bearer = format!("Bearer {}", self.key);
        let authorization = [("authorization", bearer.as_str())];
        let headers = [&authorization[..usize::from(!self.key.is_empty())], headers].concat();
        send(self.port, method, "localhost", path, &headers, body)
    }

    pub fn call(&self, method: &str, path: &str, body: Value) -> Reply {
        self.send(method, path, &[], (!body.is_null()).then(|| body.to_string().into()))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null).expect(200).json()
    }

    pub fn post_link(&self, body: Value) -> Reply {
        self.call("POST", "/v1/links", body)
    }

    /// Returns the code.
    #[track_caller]
    pub fn create(&self, body: Value) -> String {
        self.post_link(body).expect(201).json()["code"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn shorten(&self, url: &str) -> String {
        self.create(json!({"long_url": url}))
    }

    #[track_caller]
    pub fn link(&self, code: &str) -> Value {
        self.get(&format!("/v1/links/{code}"))
    }

    /// `None` if the link was not acknowledged, whatever became of the server.
    pub fn try_shorten(&self, url: &str) -> Option<String> {
        static CLIENT: LazyLock<Client> = LazyLock::new(|| Client::builder().no_proxy().build().unwrap());
        let request = CLIENT
            .post(format!("http://127.0.0.1:{}/v1/links", self.port))
            .header("host", "localhost")
            .bearer_auth(&self.key);
        let reply =
            request.body(json!({"long_url": url}).to_string()).send().ok()?.error_for_status().ok()?.bytes().ok()?;
        Some(serde_json::from_slice::<Value>(&reply).ok()?["code"].as_str()?.to_owned())
    }

    pub fn patch(&self, code: &str, body: Value) -> Reply {
        self.call("PATCH", &format!("/v1/links/{code}"), body)
    }

    pub fn delete(&self, code: &str) -> Reply {
        self.call("DELETE", &format!("/v1/links/{code}"), Value::Null)
    }

    pub fn decide(&self, code: &str, decision: &str) -> Reply {
        self.call("POST", &format!("/v1/links/{code}/{decision}"), json!({"reason": "checked"}))
    }

    /// The codes in a list.
    #[track_caller]
    pub fn codes(&self, path: &str) -> Vec<String> {
        self.get(path)["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["code"].as_str().unwrap_or_default().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn stats(&self, code: &str) -> Value {
        self.get(&format!("/v1/links/{code}/stats"))
    }

    /// The stats, once people and bots together have reached `total`.
    #[track_caller]
    pub fn stats_at(&self, code: &str, total: i64) -> Value {
        let reached = |stats: Value| stats["clicks"].as_i64().unwrap() + stats["bots"].as_i64().unwrap() >= total;
        eventually("the clicks are counted", || reached(self.stats(code)));
        self.stats(code)
    }

    /// Returns the token.
    #[track_caller]
    pub fn share_campaign(&self, tag: &str) -> String {
        let share = self.call("PUT", &format!("/v1/stats/share?tag={tag}"), Value::Null).expect(200).json();
        share["url"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    }

    #[track_caller]
    pub fn download(&self, path: &str) -> Reply {
        self.call("GET", path, Value::Null).expect(200)
    }

    /// A browser that is signed in as this account.
    #[track_caller]
    pub fn browser(&self) -> Browser {
        let browser = Browser::new(self.port);
        browser.sign_in(&self.email, PASSWORD).expect(303);
        browser
    }
}

/// A browser with scripting off: it keeps its session cookie and posts forms.
pub struct Browser {
    port: u16,
    pub cookie: Mutex<String>,
    /// The one that outlives a session.
    mark: Mutex<String>,
    /// Each has an address of its own, so that tests do not throttle each other.
    pub address: String,
    /// What comes before each path.
    workspace: String,
}

impl Browser {
    pub fn new(port: u16) -> Self {
        Self {
            port,
            cookie: Mutex::default(),
            mark: Mutex::default(),
            workspace: String::new(),
            address: format!("2001:db8:{:x}:{:x}::1", rand::random::<u16>(), rand::random::<u16>()),
        }
    }

    pub fn within(self, workspace: &str) -> Self {
        Self { workspace: format!("/w/{workspace}"), ..self }
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: Option<Vec<u8>>) -> Reply {
        let path = &format!("{}{path}", if path.starts_with("/w/") { "" } else { &self.workspace });
        let cookie = format!("{}; {}", self.cookie.lock().unwrap(), self.mark.lock().unwrap());
        let headers = [&[("cookie", cookie.as_str()), ("x-forwarded-for", &self.address)], headers].concat();
        let reply = send(self.port, method, "localhost", path, &headers, body);
        let set = reply.headers.get_all("set-cookie").iter().map(|value| value.to_str().unwrap());
        for cookie in set.map(|cookie| cookie.split(';').next().unwrap()) {
            for (_, kept) in [("linkwren=", &self.cookie), ("browser=", &self.mark)]
                .into_iter()
                .filter(|(name, _)| cookie.contains(name))
            {
                *kept.lock().unwrap() = cookie.to_owned();
            }
        }
        reply
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], None)
    }

    #[track_caller]
    pub fn page(&self, path: &str) -> String {
        self.get(path).expect(200).text()
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.send("POST", path, &[("sec-fetch-site", "same-origin")], Some(body.into()))
    }

    pub fn submit(&self, page: &str, action: &str, fields: &[(&str, &str)]) -> Reply {
        self.post(page, &[&[("_action", action)], fields].concat())
    }

    pub fn upload(&self, file: impl AsRef<[u8]>) -> Reply {
        let head = b"--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"links.csv\"\r\n\r\n";
        let body = [head, file.as_ref(), b"\r\n--x--\r\n"].concat();
        self.send("POST", "/import", &[("content-type", "multipart/form-data; boundary=x")], Some(body))
    }

    /// A server function, as a script calls it.
    pub fn call(&self, action: &str, fields: &[(&str, &str)]) -> Reply {
        self.post(&format!("/fn/{action}"), fields)
    }

    /// The secret that a server function makes. Of a one-time link, the token.
    #[track_caller]
    pub fn secret(&self, action: &str, fields: &[(&str, &str)]) -> String {
        self.call(action, fields).expect(200).json()["Reveal"].as_str().unwrap().rsplit('=').next().unwrap().to_owned()
    }

    /// Shares a link's figures, and returns the token.
    pub fn share(&self, code: &str) -> String {
        self.call("set_shared", &[("code", code), ("shared", "true")]).expect(200);
        self.page(&format!("/links/{code}/settings")).split("/shared/").nth(1).unwrap()[..43].to_owned()
    }

    pub fn sign_in(&self, email: &str, password: &str) -> Reply {
        self.submit("/login", "sign_in", &[("email", email), ("password", password)])
    }

    pub fn is_signed_in(&self) -> bool {
        self.get("/account").status == 200
    }
}
