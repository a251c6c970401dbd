//! Single sign-on, second factors and mail.

use anyhow::{Context, Result, bail, ensure};
use linkwren_services::config::{MailConfig, OidcConfig, SignInConfig, is_safe_endpoint};
use url::Url;

use super::source::Source;

pub(super) fn sign_in(source: &mut Source) -> Result<SignInConfig> {
    let issuer = |text: &str| match Url::parse(text) {
        Ok(url) if is_safe_endpoint(&url) && url.query().is_none() && !url.path().contains("/.well-known/") => {
            Ok(text.to_owned())
        }
        _ => Err("give the provider's https address without /.well-known/…; plain http is only for loopback"),
    };
    let domain = |text: &str| match text.trim_start_matches('@').to_lowercase() {
        name if name.contains(['@', '*', '/', ' ']) => Err("give whole mail domains, such as example.com"),
        name => Ok(name),
    };
    let (client_id, client_secret) = (source.value("oidc_client_id")?, source.value("oidc_client_secret")?);
    let (domains, groups) = (source.list("oidc_domains", domain)?, source.list("oidc_groups", str::parse)?);
    let oidc = match (source.with("oidc_issuer", issuer)?, client_id) {
        (Some(issuer), Some(client_id)) => Some(OidcConfig { issuer, client_id, client_secret, domains, groups }),
        (None, None) if client_secret.is_none() && domains.is_empty() && groups.is_empty() => None,
        _ => bail!("single sign-on needs both `oidc_issuer` and `oidc_client_id`"),
    };
    let refuses_passwords = source.optional_flag("password_sign_in")? == Some(false);
    ensure!(!refuses_passwords || oidc.is_some(), "without `oidc_issuer`, `password_sign_in` is the only way in");
    Ok(SignInConfig { refuses_passwords, requires_second_factor: source.flag("require_second_factor")?, oidc })
}

pub(super) fn mail(source: &mut Source) -> Result<Option<MailConfig>> {
    match (source.with("smtp_url", MailConfig::parse_url)?, source.value::<String>("mail_from")?) {
        (Some(url), Some(from)) => MailConfig::new(url, &from)
            .map(Some)
            .context("bad value for `mail_from`: give an address, or Name <address>"),
        (Some(_), None) => bail!("`smtp_url` needs `mail_from`, the address that mail comes from"),
        (None, _) => Ok(None),
    }
}
