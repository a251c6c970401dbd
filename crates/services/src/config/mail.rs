use lettre::message::Mailbox;
use url::Url;

use super::sign_in::is_loopback;

#[derive(Clone)]
pub struct MailConfig {
    /// As lettre reads it.
    pub(crate) smtp_url: Url,
    pub(crate) from: Mailbox,
}

impl MailConfig {
    /// TLS is required and verified. On loopback it is used if it is offered, unless the URL ends in `?tls=none`.
    pub fn parse_url(text: &str) -> Result<Url, &'static str> {
        let url = Url::parse(text).ok().filter(|url| url.has_host() && url.fragment().is_none());
        let mut url = url.ok_or(
            "give smtp://USER:PASSWORD@HOST:PORT for STARTTLS, or smtps://, with special characters percent-encoded",
        )?;
        let tls = match (url.scheme(), url.query(), is_loopback(&url)) {
            ("smtps", None, _) | ("smtp", Some("tls=none"), true) => None,
            ("smtp", None, true) => Some("tls=opportunistic"),
            ("smtp", None | Some("tls=required"), _) => Some("tls=required"),
            _ => return Err("give smtp:// or smtps://. Only a server on loopback can do without TLS, with ?tls=none"),
        };
        url.set_query(tls);
        Ok(url)
    }

    /// `None` if `from` is no address.
    pub fn new(smtp_url: Url, from: &str) -> Option<Self> {
        Some(Self { smtp_url, from: from.parse().ok()? })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_loopback_can_do_without_tls() {
        let tls = |url| super::MailConfig::parse_url(url).map(|url| url.query().unwrap_or_default().to_owned()).ok();
        assert_eq!(tls("smtp://mail.example.com").unwrap(), "tls=required");
        assert_eq!(tls("smtp://127.0.0.1:25?tls=none").unwrap(), "");
        for url in ["smtp://mail.example.com?tls=none", "smtp://mail.example.com?tls=opportunistic", "http://localhost"]
        {
            assert_eq!(tls(url), None, "{url}");
        }
    }
}
