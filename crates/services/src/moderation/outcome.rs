//! Saying what is true once a decision is in force.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    ids::{DecisionId, LinkId},
    text::grouped,
};

use super::Moderation;

const NAMED: usize = 3;

pub struct Decided {
    pub id: DecisionId,
    pub message: String,
}

impl Decided {
    pub(super) fn new(id: DecisionId, sentences: impl IntoIterator<Item = String>, is_complete: bool) -> Self {
        let rest = (!is_complete).then(|| "It has not reached all its links yet, and goes on by itself.".to_owned());
        Self { id, message: sentences.into_iter().chain(rest).collect::<Vec<String>>().join(" ") }
    }
}

/// The first few.
pub(super) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("{:.80}", name.as_ref())).collect();
    match names.split_at_checked(NAMED) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), grouped(rest.len() as u64)),
        _ => names.join(", "),
    }
}

impl Moderation {
    /// A sentence on those of these links that answer 410, if there are any.
    pub(super) async fn still_closed(&self, links: Vec<LinkId>) -> Result<Option<String>> {
        let (mut conn, mut closed) = (self.store.read().await?, Vec::new());
        for id in links {
            closed.extend(
                conn.link_by_id(id)
                    .await?
                    .and_then(|link| Some((link.state.why_gone(Timestamp::now())?, link.label()))),
            );
        }
        Ok(match &closed[..] {
            [] => None,
            [(why, code)] => Some(format!("{code:.80} still answers 410, because {why}.")),
            many => Some(format!(
                "These still answer 410: {}.",
                listed(many.iter().map(|(why, code)| format!("{code:.30} ({why})")))
            )),
        })
    }
}
