//! The words that aliases may not use, and who may use them all the same.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor},
    ids::DomainId,
    links::Alias,
    moderation::WordKind,
};
use linkwren_store::{Conn, Tx};

use super::Moderation;
use crate::{
    access::{Action, Resource, authorize},
    accounts::by_email,
    audit::AuditContext,
};

pub(super) const MAX_WORDS: usize = 5_000;

pub struct AliasLists {
    pub words: Vec<(String, WordKind)>,
    /// Each name, with the address of the account that may use it.
    pub grants: Vec<(String, String)>,
}

fn name(field: &str, typed: &str, also: &[char]) -> Result<String> {
    let name = typed.trim().to_ascii_lowercase();
    if (2..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(&c)) {
        return Ok(name);
    }
    Err(Error::invalid(field, "Use 2 to 64 letters and digits."))
}

/// A grant is of use if it is of a word that can stand inside an alias, or of an alias that the account can then claim.
async fn require_usable(conn: &mut Conn, name: &str, account: &Account) -> Result<()> {
    if conn.alias_words().await?.iter().any(|(word, kind)| word == name && *kind != WordKind::Reserved) {
        return Ok(());
    }
    let refusal =
        |cause: &str| Error::invalid("name", format!("{} could not claim “{name}” even so. {cause}", account.email));
    Alias::parse(name, account.role).map_err(|error| refusal(&error.message))?;
    let is_taken = !conn.links_spelled_like(&[(DomainId::MAIN, name.to_owned())]).await?.is_empty()
        && !conn.domain_table("").await?.has_several();
    if is_taken { Err(refusal("A link has it already, for good.")) } else { Ok(()) }
}

impl Moderation {
    pub async fn alias_lists(&self, actor: &Actor) -> Result<AliasLists> {
        authorize(actor, Action::ManageAliasWords, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let grants = conn.alias_grants().await?.into_iter().map(|grant| (grant.name, grant.email)).collect();
        Ok(AliasLists { words: conn.alias_words().await?, grants })
    }

    /// `None` takes the word off the list. Aliases that exist are not affected either way.
    pub async fn set_alias_word(&self, actor: &Actor, word: &str, kind: Option<WordKind>) -> Result<()> {
        authorize(actor, Action::ManageAliasWords, Resource::Site)?;
        let word = name("word", &word.replace(['-', '_', ' '], ""), &[])?;
        let mut tx = self.store.begin_change(false).await?;
        if kind.is_some() && tx.alias_words().await?.len() >= MAX_WORDS {
            return Err(Error::invalid("word", format!("The list holds at most {MAX_WORDS} words.")));
        }
        tx.set_alias_word(&word, kind).await?;
        let action = if kind.is_some() { "listed the alias word" } else { "unlisted the alias word" };
        self.finish_list_edit(tx, AuditContext::by(actor, kind.map_or("", WordKind::as_str)), action, &word).await
    }

    /// Lets an account use a listed word in any alias, or one whole alias.
    pub async fn set_alias_grant(&self, actor: &Actor, granted_name: &str, email: &str, granted: bool) -> Result<()> {
        authorize(actor, Action::ManageAliasWords, Resource::Site)?;
        let account = by_email(&mut self.store.read().await?, email).await?;
        let name = name("name", granted_name, &['-', '_'])?;
        if granted {
            require_usable(&mut self.store.read().await?, &name, &account).await?;
        }
        let mut tx = self.store.begin_change(false).await?;
        tx.set_alias_grant(&name, account.id, granted).await?;
        let action = if granted { "granted the name" } else { "withdrew the name" };
        self.finish_list_edit(tx, AuditContext::by(actor, &account.email), action, &name).await
    }

    async fn finish_list_edit(&self, mut tx: Tx, audit: AuditContext<'_>, action: &str, word: &str) -> Result<()> {
        audit.log(&mut tx, action, None, word, None).await?;
        tx.commit().await?;
        self.screening.lists.forget().await;
        Ok(())
    }
}
