use linkwren_domain::{
    Error,
    domains::{Domain, normal_host},
};
use linkwren_services::domains::DomainInput;
use serde_json::{Value, json};

use super::{
    problem::{Problem, Reply},
    request::Call,
};

const REDIRECTS: [&str; 3] = ["baseUrlRedirect", "invalidShortUrlRedirect", "regular404Redirect"];

/// The last two are one setting here.
fn redirects(domain: Option<&Domain>) -> Value {
    let [root, missing] =
        [domain.and_then(|it| it.root_redirect.as_ref()), domain.and_then(|it| it.not_found_redirect.as_ref())];
    std::iter::zip(REDIRECTS, [root, missing, missing].map(|to| to.map(|to| to.url.as_str()))).collect()
}

impl Call {
    pub async fn usable_domain(&self, host: &str) -> Reply<Domain> {
        let wanted = normal_host(self.host(host));
        let mut usable = self.services.domains.usable(&self.actor).await?.into_iter();
        let missing =
            || Problem::named("domain-not-found", Error::not_found("You have no such domain. An admin can add it."));
        usable
            .find(|it| it.hosts().any(|own| Some(own) == wanted.as_ref()))
            .ok_or_else(|| missing().with("authority", host))
    }

    pub async fn list_domains(&self) -> Reply<Value> {
        let describe = |it: &Domain| json!({"domain": it.host, "isDefault": it.host == self.default_host, "redirects": redirects(Some(it))});
        let data = Vec::from_iter(self.services.domains.usable(&self.actor).await?.iter().map(describe));
        Ok(json!({"domains": {"data": data, "defaultRedirects": redirects(None)}}))
    }

    pub async fn set_domain_redirects(&self) -> Reply<Value> {
        let domain = self.usable_domain(&self.fields.required("domain")?).await?;
        let [root, invalid, regular] = REDIRECTS.map(|name| match self.fields.text(name)? {
            Some(Some(url)) if url.contains("{DOMAIN}") || url.contains("{ORIGINAL_PATH}") => {
                Err(Error::invalid(name, "Linkwren fills in no placeholders. Give a whole address."))
            }
            url => Ok(url.map(Option::unwrap_or_default)),
        });
        let not_found_redirect = match (invalid?, regular?) {
            (Some(one), Some(other)) if one != other => {
                let cause = "A domain has one redirect for all that is not found. Give invalidShortUrlRedirect and regular404Redirect the same.";
                return Err(Error::invalid(REDIRECTS[2], cause).into());
            }
            (one, other) => one.or(other),
        };
        let input = DomainInput { root_redirect: root?, not_found_redirect, ..DomainInput::default() };
        Ok(redirects(Some(&self.services.domains.update(&self.actor, &domain.host, input).await?)))
    }
}
