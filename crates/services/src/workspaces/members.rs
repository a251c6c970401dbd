//! Who is in a team.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Email, OneTimeLink},
    audit::Topic,
    ids::{OneTimeLinkId, WorkspaceId},
    links::LinkView,
    text::is_word_character,
    workspaces::{Member, MemberRole},
};
use linkwren_store::{Lock, Tx};

use super::{Workspaces, require_team};
use crate::{
    access::{Action, Resource, authorize, can, current_actor, require_scope},
    accounts::{Issued, by_email, invite_to_team},
    audit::AuditContext,
    disk_space::require_space,
};

const MAX_MEMBERS: usize = 1000;
const MAX_TEAMS_EACH: usize = 2000;
const MAX_INVITATIONS: usize = 200;
const MAX_AT_ONCE: usize = 50;
const SHARES_SHOWN: usize = 100;

#[derive(Default)]
pub struct Team {
    pub members: Vec<Member>,
    /// Only those who manage the team get these two.
    pub invitations: Vec<OneTimeLink>,
    /// Links whose figures were shared by someone who has left, each with who that was.
    pub shares_to_review: Vec<(LinkView, String)>,
}

/// What became of an address.
pub enum Added {
    Member,
    /// With the role that they had, and still have.
    Already(MemberRole),
    /// With the one-time link to pass on.
    Invited(Issued),
    /// The same, for an account whose address is only its own claim. Someone else may have taken the address first.
    Unvouched(Issued),
    /// Nothing was done, as an admin has invited them and that link would be spoiled.
    Expected,
}

/// What an address picks up from the text around it.
fn without_surroundings(word: &str) -> &str {
    let word = word.rsplit('<').next().unwrap_or(word).trim_end_matches(|c: char| !is_word_character(c));
    let word = word.trim_start_matches(|c: char| !is_word_character(c) && (!c.is_ascii() || "([\"'".contains(c)));
    word.strip_prefix("mailto:").unwrap_or(word)
}

/// As people paste them: apart by commas, spaces or lines, and perhaps as `Name <address>`.
fn parse_addresses(typed: &str) -> Result<Vec<Email>> {
    let refuse = |cause: String| Error::invalid("emails", cause);
    let pieces: Vec<&str> = typed.split([',', ';', '\n']).collect();
    let mut addresses = Vec::new();
    for (at, piece) in pieces.iter().enumerate() {
        // The surname in `Doe, Jane <jane@example.com>`.
        let is_name = !piece.contains('@') && pieces.get(at + 1).is_some_and(|next| next.contains('<'));
        let words = piece.split_whitespace().filter(|word| !is_name && (!piece.contains('<') || word.contains('@')));
        for typed in words {
            let word = without_surroundings(typed);
            let is_plain = word.chars().all(|c| is_word_character(c) || "@.!#$%&'*+-/=?^_`{|}~".contains(c));
            let email = Email::parse(word).ok().filter(|_| is_plain).ok_or_else(|| {
                refuse(format!("“{:.80}” is not an email address.", typed.escape_debug().to_string()))
            })?;
            addresses.extend((!addresses.contains(&email)).then_some(email));
            if addresses.len() > MAX_AT_ONCE {
                return Err(refuse(format!("Give at most {MAX_AT_ONCE} addresses at a time.")));
            }
        }
    }
    if addresses.is_empty() { Err(refuse("Give one or more email addresses.".to_owned())) } else { Ok(addresses) }
}

/// For someone who is not in it yet.
pub(super) async fn admit(tx: &mut Tx, team: WorkspaceId, account: &Account, role: MemberRole) -> Result<()> {
    if let Some(state) = account.blocked_reason() {
        return Err(Error::conflict(format!("{} is {state}, and cannot join.", account.email)).on("emails"));
    }
    if tx.memberships(account.id).await?.len() >= MAX_TEAMS_EACH {
        return Err(Error::invalid("emails", format!("{} is in {MAX_TEAMS_EACH} workspaces already.", account.email)));
    }
    Ok(tx.set_member(team, account.id, role).await?)
}

async fn log(tx: &mut Tx, actor: &Actor, deed: &str, email: &str, role: Option<MemberRole>) -> Result<()> {
    let place = role.map_or(actor.workspace.name.clone(), |role| format!("{}, as {role}", actor.workspace.name));
    AuditContext::by(actor, &format!("Workspace {place}"))
        .about(Topic::Workspace)
        .within(actor.workspace.id)
        .record(tx, deed, email)
        .await
}

impl Workspaces {
    /// The actor's.
    pub async fn team(&self, actor: &Actor) -> Result<Team> {
        let id = require_team(actor, Action::ListLinks)?;
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let mut team = Team { members: conn.members(id).await?, ..Team::default() };
        if can(actor, Action::ManageTeam, Resource::Workspace(id)) {
            team.invitations = conn.open_invitations(Some(id), MAX_INVITATIONS).await?;
            for (link, by) in conn.shares_to_review(id, SHARES_SHOWN).await? {
                team.shares_to_review.extend(conn.link_by_id(link).await?.map(|link| (self.config.view(link), by)));
            }
        }
        Ok(team)
    }

    /// Under the lock the actor is asked about again, since they may just have lost their role.
    async fn begin_managing(&self, actor: &Actor, action: Action) -> Result<(Tx, WorkspaceId)> {
        let team = require_team(actor, action)?;
        self.check_rate(actor).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        authorize(&current_actor(&mut tx, actor.id).await?, action, Resource::Workspace(team))?;
        tx.workspace(team).await?.ok_or_else(|| Error::not_found("This workspace has been deleted."))?;
        Ok((tx, team))
    }

    /// Those whose addresses are trusted join at once, and the others are invited. It is done for all or for none.
    pub async fn add_people(&self, actor: &Actor, addresses: &str, role: MemberRole) -> Result<Vec<(String, Added)>> {
        require_team(actor, Action::ManageTeam)?;
        let addresses = parse_addresses(addresses)?;
        require_space(&self.store)?;
        let (mut tx, team) = self.begin_managing(actor, Action::ManageTeam).await?;
        let (members, mut outcomes, mut invited) = (tx.members(team).await?, Vec::new(), Vec::new());
        for email in addresses {
            let member = members.iter().find(|member| member.email == email.as_str());
            let added = match (member, tx.account_by_email(&email).await?) {
                (Some(member), _) => Added::Already(member.role),
                (None, None) if tx.invitations_for(email.as_str()).await?.iter().any(|link| link.team.is_none()) => {
                    Added::Expected
                }
                (None, Some(account)) if account.has_trusted_address() || account.blocked_reason().is_some() => {
                    admit(&mut tx, team, &account, role).await?;
                    log(&mut tx, actor, "added", email.as_str(), Some(role)).await.map(|()| Added::Member)?
                }
                (None, account) => {
                    invited.push(email.as_str().to_owned());
                    let url = invite_to_team(&mut tx, &self.config, actor, &email, role).await?;
                    if account.is_some() { Added::Unvouched(url) } else { Added::Invited(url) }
                }
            };
            outcomes.push((email.as_str().to_owned(), added));
        }
        // In one entry, since the same people can be invited again and again.
        if !invited.is_empty() {
            log(&mut tx, actor, "invited", &invited.join(", "), Some(role)).await?;
        }
        let invitations = tx.open_invitations(Some(team), MAX_INVITATIONS + 1).await?.len();
        if invitations > MAX_INVITATIONS || tx.members(team).await?.len() + invitations > MAX_MEMBERS {
            let limit =
                format!("A workspace has at most {MAX_MEMBERS} people, and {MAX_INVITATIONS} open invitations.");
            return Err(Error::invalid("emails", limit));
        }
        tx.commit().await?;
        Ok(outcomes)
    }

    /// Returns whether it was still open.
    pub async fn withdraw_invitation(&self, actor: &Actor, id: OneTimeLinkId) -> Result<bool> {
        let (mut tx, team) = self.begin_managing(actor, Action::ManageTeam).await?;
        let is_ours = tx.open_invitations(Some(team), MAX_INVITATIONS).await?.iter().any(|link| link.id == id);
        let Some(email) = (if is_ours { tx.withdraw_invitation(id).await? } else { None }) else { return Ok(false) };
        log(&mut tx, actor, "withdrew the invitation of", &email, None).await?;
        Ok(tx.commit().await.map(|()| true)?)
    }

    /// Gives a member of the actor's team another role, or none. Anyone may leave. With `may_join`, it also adds someone
    /// who has an account.
    pub async fn set_member(&self, actor: &Actor, email: &str, role: Option<MemberRole>, may_join: bool) -> Result<()> {
        require_scope(actor, Action::ManageTeam)?;
        let is_leaving = role.is_none() && email == actor.name;
        let (mut tx, team) =
            self.begin_managing(actor, if is_leaving { Action::ListLinks } else { Action::ManageTeam }).await?;
        let (members, email) = (tx.members(team).await?, Email::parse(email)?);
        let (member, email) = (members.iter().find(|member| member.email == email.as_str()), email.as_str());
        let is_owner = |member: &Member| member.role == MemberRole::Owner;
        let has_other_owner = members.iter().any(|other| is_owner(other) && other.is_active && other.email != email);
        let from_groups = match member {
            Some(member) => tx.group_memberships(member.account).await?,
            None => Vec::new(),
        };
        match (member, role) {
            // A role that a group gave becomes their own.
            (Some(member), _) if Some(member.role) == role && from_groups.iter().all(|it| it.team != team) => {}
            (Some(member), _) if is_owner(member) && !has_other_owner && role != Some(MemberRole::Owner) => {
                return Err(Error::conflict(format!("{email} is the last owner. Make someone else an owner first.")));
            }
            (Some(member), Some(role)) => {
                tx.set_member(team, member.account, role).await?;
                log(&mut tx, actor, "changed the role of", email, Some(role)).await?;
            }
            (Some(member), None) => {
                tx.remove_member(team, member.account).await?;
                log(&mut tx, actor, "removed", email, None).await?;
            }
            (None, Some(role)) if may_join && members.len() < MAX_MEMBERS => {
                let account = by_email(&mut tx, email).await?;
                admit(&mut tx, team, &account, role).await?;
                log(&mut tx, actor, "added", email, Some(role)).await?;
            }
            (None, Some(_)) if may_join => {
                return Err(Error::conflict(format!("A workspace has at most {MAX_MEMBERS} people.")));
            }
            (None, _) => return Err(Error::not_found(format!("{email} is not in {}.", actor.workspace.name))),
        }
        Ok(tx.commit().await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_they_are_pasted() {
        let read =
            |typed| parse_addresses(typed).map(|all| all.iter().map(Email::as_str).collect::<Vec<_>>().join(" "));
        for typed in [
            "a@x.example, B@x.example",
            "a@x.example b@x.example a@x.example",
            "a@x.example\r\nb@x.example\r\n",
            "A Person <a@x.example>; \"Person, B\" <b@x.example>",
            "A<a@x.example>,b@x.example,",
        ] {
            assert_eq!(read(typed).as_deref(), Ok("a@x.example b@x.example"), "{typed}");
        }
        assert_eq!(read("a@x.example, b.x.example").unwrap_err().message, "“b.x.example” is not an email address.");
        assert!(read(" , ").is_err());
    }

    #[test]
    fn an_address_is_read_out_of_what_was_pasted_around_it_or_refused() {
        let pasted = "Eve <a@example.com>., mailto:a@example.com (a@example.com) a@example.com. “a@example.com” \
                      \u{202a}a@example.com\u{200e} 'a@example.com' _o'b+c@example.com";
        let read = parse_addresses(pasted).unwrap();
        assert_eq!(Vec::from_iter(read.iter().map(|it| it.as_str())), ["a@example.com", "_o'b+c@example.com"]);
        for odd in ["a\u{202e}b@example.com", "a@example.com>x", "sip:a@example.com"] {
            assert!(parse_addresses(odd).unwrap_err().message.contains("is not an email address"), "{odd}");
        }
    }
}
