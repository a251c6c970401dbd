use std::str::FromStr;

use linkwren_domain::{
    Error, Result,
    accounts::Role,
    workspaces::{MemberRole, Workspace},
};
use url::{Host, Url};

#[derive(Clone, Default)]
pub struct SignInConfig {
    pub refuses_passwords: bool,
    /// Admins can also require it in the dashboard.
    pub requires_second_factor: bool,
    pub oidc: Option<OidcConfig>,
}

#[derive(Clone)]
pub struct OidcConfig {
    /// Exactly as the provider spells it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// In lower case. Their verified addresses get an account.
    pub domains: Vec<String>,
    pub groups: Vec<GroupRule>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    Site(Role),
    Team(String, MemberRole),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupRule {
    pub group: String,
    pub grant: Grant,
}

impl FromStr for GroupRule {
    type Err = Error;

    /// The last equals sign is ours, since a directory's group names have their own.
    fn from_str(text: &str) -> Result<Self> {
        let shape = || Error::invalid("oidc_groups", "give GROUP=admin, GROUP=moderator or GROUP=WORKSPACE:ROLE");
        let (group, grant) = text.rsplit_once('=').filter(|(group, _)| !group.trim().is_empty()).ok_or_else(shape)?;
        let grant = match grant.split_once(':') {
            Some((team, role)) => Grant::Team(Workspace::parse_name(team)?, role.trim().parse()?),
            None => Grant::Site(grant.trim().parse().ok().filter(|role| *role > Role::Creator).ok_or_else(shape)?),
        };
        Ok(Self { group: group.trim().to_owned(), grant })
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host_str().map(Host::parse) {
        Some(Ok(Host::Domain(name))) => name == "localhost",
        Some(Ok(Host::Ipv4(address))) => address.is_loopback(),
        Some(Ok(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    }
}

/// Plain http is only for loopback.
pub fn is_safe_endpoint(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_a_group_and_what_it_gives() {
        let rule: GroupRule = "CN=Sales,OU=Groups = North Europe:editor".parse().unwrap();
        assert_eq!(
            (&*rule.group, rule.grant),
            ("CN=Sales,OU=Groups", Grant::Team("North Europe".into(), MemberRole::Editor))
        );
        for wrong in ["staff", "=admin", "staff=creator", "staff=Team:admin", "staff=all:viewer"] {
            assert!(wrong.parse::<GroupRule>().is_err(), "{wrong}");
        }
    }
}
