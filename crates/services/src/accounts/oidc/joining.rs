//! Which account an identity is. The address decides only the first time.

use std::net::IpAddr;

use linkwren_domain::{
    accounts::{Account, Email},
    ids::AccountId,
};
use linkwren_store::{Lock, Store, Tx};

use super::{
    claims::{Groups, Identity},
    groups,
    step::{Failure, Step},
};
use crate::{
    accounts::{
        invitations::{create_invited, join_teams, standing_invitations},
        records::{log, mark_proven, require_active},
    },
    audit::AuditContext,
    config::OidcConfig,
};

pub(super) async fn account_of(
    store: &Store,
    config: &OidcConfig,
    identity: Identity,
    signed_in: Option<AccountId>,
    address: IpAddr,
) -> Result<Account, Failure> {
    if identity.subject.is_empty() || identity.subject.len() > 255 || identity.subject.contains(char::is_control) {
        return Err(Step::IdToken.failed("its subject is not 1 to 255 printable characters"));
    }
    let mut tx = store.begin_with(Lock::Accounts).await?;
    let account = match tx.account_by_identity(&config.issuer, &identity.subject).await? {
        Some(account) => require_active(account)?,
        None => {
            let account = first_time(&mut tx, config, &verified_address(&identity)?, signed_in, address).await?;
            tx.insert_identity(&config.issuer, &identity.subject, account.id).await?;
            mark_proven(&mut tx, account).await?
        }
    };
    let groups = match identity.groups {
        Groups::Listed(groups) => groups,
        Groups::TooMany if !config.groups.is_empty() => {
            let advice = "You are in more groups than the provider will list. Ask an admin to have it send only those that are assigned to Linkwren.";
            return Err(Step::Groups.refused(advice.to_owned()));
        }
        _ => Vec::new(),
    };
    let account = groups::apply(&mut tx, &config.groups, &groups, account, address).await?;
    Ok(tx.commit().await.map(|()| account)?)
}

fn verified_address(identity: &Identity) -> Result<Email, Failure> {
    let email =
        identity.email.as_ref().and_then(|(email, is_verified)| Some((Email::parse(email).ok()?, *is_verified)));
    match email {
        // Lower-casing can turn another address into one of ours, as with the Kelvin sign.
        Some((email, true))
            if identity.email.as_ref().is_some_and(|(sent, _)| sent.is_ascii() || !email.as_str().is_ascii()) =>
        {
            Ok(email)
        }
        Some((email, _)) => Err(Step::Address
            .refused(format!("The provider has not verified {}. Verify it there, or ask an admin.", email.as_str()))),
        None => Err(Step::Address
            .refused("The provider gave no email address for you. Add one there, or ask an admin.".to_owned())),
    }
}

async fn first_time(
    tx: &mut Tx,
    config: &OidcConfig,
    email: &Email,
    signed_in: Option<AccountId>,
    address: IpAddr,
) -> Result<Account, Failure> {
    let (name, invitations) = (email.as_str(), standing_invitations(tx, email).await?);
    let audit = AuditContext::new(name, "By single sign-on").at(address);
    let refuse = |advice: String| Err(Step::Account.refused(advice));
    match tx.account_by_email(email).await? {
        Some(account) if tx.has_identity(account.id, &config.issuer).await? => refuse(format!(
            "The account of {name} belongs to someone else at the provider. If it is to be yours, ask an admin to release it."
        )),
        Some(account) if account.has_trusted_address() || signed_in == Some(account.id) => {
            let account = require_active(account)?;
            log(tx, AuditContext { reason: "", ..audit }, "connected single sign-on to", &account).await?;
            join_teams(tx, &account, &invitations, audit).await?;
            Ok(account)
        }
        Some(_) => refuse(format!(
            "{name} has an account that was made without proof of that address. If you made it, sign in with its password, \
             or with a one-time link from the operator, and connect it on the Account page. If not, ask an admin to release it."
        )),
        None => {
            let is_ours =
                name.split_once('@').is_some_and(|(_, domain)| config.domains.iter().any(|ours| ours == domain));
            match is_ours || !invitations.is_empty() {
                true => Ok(create_invited(tx, (email, ""), &invitations, is_ours, audit).await?),
                false => refuse(format!("{name} has no account here. Ask an admin for an invitation.")),
            }
        }
    }
}
