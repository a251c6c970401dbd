//! Single sign-on, by OpenID Connect's code flow.

mod claims;
mod groups;
mod joining;
mod provider;
mod step;

use linkwren_domain::{Error, Result, accounts::Actor, audit::Topic, ids::AccountId, sessions::SignInMethod};
use serde::Deserialize;

pub use self::provider::OidcFlow;
pub(super) use self::provider::Provider;
use self::step::{Failure, Step};
use super::{
    Accounts,
    sessions::{Client, SignIn},
};
use crate::{
    access::{Action, Resource, authorize},
    audit::{AuditContext, SOMEONE},
    secret,
};

/// The query with which the provider sends a browser back.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    code: String,
    state: String,
    error: String,
    error_description: String,
}

impl Accounts {
    pub(super) fn provider(&self) -> Result<&Provider> {
        self.provider.as_ref().ok_or_else(|| Error::not_found("Single sign-on is not set up here."))
    }

    /// Tells the operator and the admins what went wrong, and the person what to do.
    async fn report(&self, failure: Failure, client: &Client) -> Error {
        let (step, cause) = (failure.step.as_str(), &failure.cause);
        tracing::warn!(step, cause, "single sign-on failed");
        let audit = AuditContext::new(SOMEONE, cause).at(client.address).about(Topic::SignIn);
        self.trail.note(audit, "failed single sign-on at the step", step).await;
        failure.advice
    }

    /// Returns where to send the browser, and what it must bring back. With `afresh`, the provider is asked not to
    /// rely on a session of its own.
    pub async fn begin_oidc(&self, afresh: bool, client: &Client) -> Result<(String, OidcFlow)> {
        let provider = self.provider()?;
        self.provider_visits.check_rate(&client.address.into()).await?;
        match provider.authorization(afresh).await {
            Ok(begun) => Ok(begun),
            Err(failure) => Err(self.report(failure, client).await),
        }
    }

    /// `signed_in` is the account that this browser is in already.
    pub async fn finish_oidc(
        &self,
        callback: Callback,
        flow: Option<OidcFlow>,
        signed_in: Option<AccountId>,
        client: &Client,
    ) -> Result<SignIn> {
        let provider = self.provider()?;
        self.provider_visits.check_rate(&client.address.into()).await?;
        let account = async {
            let flow = flow.filter(|flow| secret::digest(&flow.state) == secret::digest(&callback.state));
            let flow =
                flow.ok_or_else(|| Step::State.failed("this browser did not begin it, or took over ten minutes"))?;
            if !callback.error.is_empty() || callback.code.is_empty() {
                return Err(Step::Authorization
                    .failed(format!("the provider answered: {} {}", callback.error, callback.error_description)));
            }
            let identity = provider.identity(callback.code, flow).await?;
            let method = if identity.is_fresh { SignInMethod::Oidc } else { SignInMethod::OidcResumed };
            Ok((joining::account_of(&self.store, &provider.config, identity, signed_in, client.address).await?, method))
        };
        match account.await {
            Ok((account, method)) => self.admit(account, method, client).await,
            Err(failure) => Err(self.report(failure, client).await),
        }
    }

    /// As far as it goes without a person signing in.
    pub async fn test_oidc(&self, actor: &Actor) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let failed = |Failure { step, cause, .. }: Failure| {
            Error::conflict(format!("The test failed at the step “{step}”: {cause}."))
        };
        self.provider()?.test().await.map_err(failed)
    }
}
