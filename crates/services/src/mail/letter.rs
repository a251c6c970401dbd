//! What a mail says, and how that looks as plain text and as HTML. Letters wait in the outbox as JSON.

use html_escape::{encode_double_quoted_attribute, encode_text};
use lettre::{
    Address, Message,
    message::{
        Mailbox, MultiPart,
        header::{HeaderName, HeaderValue},
    },
};
use linkwren_domain::ids::OneTimeLinkId;
use serde::{Deserialize, Serialize};

use crate::secret;

#[derive(Serialize, Deserialize)]
pub(crate) struct Letter {
    pub subject: String,
    pub paragraphs: Vec<String>,
    pub button: Option<Button>,
    pub footer: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Button {
    pub label: String,
    pub url: String,
    /// Its token is added to the URL when it is sent.
    pub one_time_link: Option<OneTimeLinkId>,
}

impl Letter {
    pub fn new(subject: impl Into<String>, paragraphs: impl IntoIterator<Item = String>) -> Self {
        Self { subject: subject.into(), paragraphs: paragraphs.into_iter().collect(), button: None, footer: None }
    }

    pub fn leading_to(self, label: &str, url: String) -> Self {
        Self { button: Some(Button { label: label.to_owned(), url, one_time_link: None }), ..self }
    }

    fn text(&self) -> String {
        let button = self.button.iter().map(|button| format!("{}:\n{}", button.label, button.url));
        self.paragraphs.iter().cloned().chain(button).chain(self.footer.clone()).map(|part| part + "\n\n").collect()
    }

    fn html(&self) -> String {
        let paragraph = |text: &String| format!("<p dir=\"auto\">{}</p>", encode_text(text).replace('\n', "<br>"));
        let button = self.button.iter().map(|Button { label, url, .. }| {
            let style = "display:inline-block;padding:10px 16px;border-radius:6px;background:#1f2933;color:#fff;text-decoration:none";
            format!("<p><a href=\"{}\" style=\"{style}\">{}</a></p>", encode_double_quoted_attribute(url), encode_text(label))
        });
        let footer = self.footer.iter().map(|text| format!("<small>{}</small>", encode_text(text)));
        let body: String = self.paragraphs.iter().map(paragraph).chain(button).chain(footer).collect();
        format!(
            "<!doctype html><html lang=\"en\"><body style=\"max-width:36em;font:16px/1.5 system-ui,sans-serif\">{body}</body></html>"
        )
    }

    pub(super) fn message(&self, from: Mailbox, to: Address, host: &str) -> Result<Message, lettre::error::Error> {
        Message::builder()
            .from(from)
            .to(to.into())
            .subject(self.subject.replace(char::is_control, " "))
            .message_id(Some(format!("<{}@{host}>", secret::generate())))
            // So that no notice of absence answers it.
            .raw_header(HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".to_owned()))
            .multipart(MultiPart::alternative_plain_html(self.text(), self.html()))
    }
}
