//! Talking to the provider. Its document and keys are read for each sign-in, so new keys work at once, and nothing waits
//! for it at start-up.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use jiff::Timestamp;
use linkwren_domain::sessions::FRESH_FOR;
use linkwren_domain::urls::BaseUrls;
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, TokenResponse, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreErrorResponseType, CoreGenderClaim,
        CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    claims::{GOOGLE, Groups, Identity, ProviderClaims},
    step::{Failure, Step},
};
use crate::{
    config::{OidcConfig, is_safe_endpoint},
    fair_share::FairShare,
    outbound::{Outbound, OutboundError, Target, read_any_body},
    secret,
};

/// A provider that is given any limit must say when it last asked who someone is.
const OLDEST_SIGN_IN: Duration = Duration::from_secs(400 * 86_400);

/// So that a provider that hangs holds up few of the dashboard's requests.
const CALLS_AT_ONCE: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_CALL: Duration = Duration::from_secs(5);

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;
type Token = IdToken<ProviderClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

/// What the browser keeps between leaving and coming back.
#[derive(Serialize, Deserialize)]
pub struct OidcFlow {
    pub(super) state: String,
    nonce: String,
    verifier: String,
}

pub(in crate::accounts) struct Provider {
    pub config: OidcConfig,
    redirect_uri: String,
    outbound: Arc<Outbound>,
    calls: FairShare<()>,
}

impl<'c> AsyncHttpClient<'c> for Provider {
    type Error = OutboundError;
    type Future = BoxFuture<'c, Result<HttpResponse, OutboundError>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        async move {
            let url = Url::parse(&head.uri.to_string()).ok().filter(is_safe_endpoint);
            let url = url.ok_or_else(|| OutboundError(format!("{} is not an https address", head.uri)))?;
            let _turn = self.calls.turn(()).await.map_err(|error| OutboundError(error.message))?;
            let request = self.outbound.request(Target::ConfiguredNoRedirects, head.method, url)?;
            let answer = request.headers(head.headers).body(body).timeout(LONGEST_CALL).send().await?;
            let mut response = HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            *response.body_mut() = read_any_body(answer, 1).await?;
            Ok(response)
        }
        .boxed()
    }
}

impl Provider {
    pub fn new(config: OidcConfig, urls: &BaseUrls, outbound: Arc<Outbound>) -> Self {
        let calls = FairShare::new(CALLS_AT_ONCE, LONGEST_WAIT, "Many sign-ins are waiting for the provider.");
        Self { config, redirect_uri: urls.dashboard_url("/auth/oidc/callback"), outbound, calls }
    }

    /// With whether it has a scope for groups. Asking for one that it lacks is an error to some.
    async fn discover(&self) -> Result<(Client, bool), Failure> {
        let issuer = IssuerUrl::new(self.config.issuer.clone()).map_err(|error| Step::Discovery.because(error))?;
        let document =
            CoreProviderMetadata::discover_async(issuer, self).await.map_err(|error| Step::Discovery.because(error))?;
        if !is_safe_endpoint(document.authorization_endpoint().url()) {
            return Err(Step::Discovery.failed("its authorization endpoint is not an https address"));
        }
        let has_groups =
            document.scopes_supported().is_some_and(|scopes| scopes.iter().any(|scope| **scope == "groups"));
        let takes_header = document
            .token_endpoint_auth_methods_supported()
            .is_none_or(|ways| ways.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) =
            (ClientId::new(self.config.client_id.clone()), self.config.client_secret.clone().map(ClientSecret::new));
        let client = CoreClient::from_provider_metadata(document, id, secret)
            .set_auth_type(if takes_header { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(
                RedirectUrl::new(self.redirect_uri.clone()).map_err(|error| Step::Discovery.because(error))?,
            );
        Ok((client, has_groups))
    }

    pub(super) async fn authorization(&self, afresh: bool) -> Result<(String, OidcFlow), Failure> {
        let ((client, has_groups), (challenge, verifier)) =
            (self.discover().await?, PkceCodeChallenge::new_random_sha256());
        let scopes =
            ["email", "profile"].into_iter().chain((has_groups && !self.config.groups.is_empty()).then_some("groups"));
        let request = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(scopes.map(|scope| Scope::new(scope.to_owned())))
            .set_pkce_challenge(challenge);
        let (url, state, nonce) = request.set_max_age(if afresh { Duration::ZERO } else { OLDEST_SIGN_IN }).url();
        Ok((
            url.into(),
            OidcFlow { state: state.into_secret(), nonce: nonce.secret().clone(), verifier: verifier.into_secret() },
        ))
    }

    pub(super) async fn identity(&self, code: String, flow: OidcFlow) -> Result<Identity, Failure> {
        let ((client, _), issuer) = (self.discover().await?, &self.config.issuer);
        let exchange =
            client.exchange_code(AuthorizationCode::new(code)).map_err(|error| Step::Exchange.because(error))?;
        let tokens = exchange.set_pkce_verifier(PkceCodeVerifier::new(flow.verifier)).request_async(self).await;
        let tokens = tokens.map_err(|error| Step::Exchange.because(error))?;
        let token = tokens.id_token().ok_or_else(|| Step::IdToken.failed("the provider sent none"))?;
        let token: Token = token.to_string().parse().map_err(|error| Step::IdToken.because(error))?;
        // Google may leave the scheme out of its own name.
        let claims =
            token.claims(&client.id_token_verifier().require_issuer_match(issuer != GOOGLE), &Nonce::new(flow.nonce));
        let claims = claims.map_err(|error| Step::IdToken.because(error))?;
        if issuer == GOOGLE && ![GOOGLE, "accounts.google.com"].contains(&claims.issuer().as_str()) {
            return Err(Step::IdToken.failed("it is of another issuer"));
        }
        let more = claims.additional_claims();
        let email =
            claims.email().map(|email| (email.to_string(), more.vouches_for(issuer, email, claims.email_verified())));
        // Google does not say when, whatever it is asked.
        let fresh_from = (Timestamp::now() - FRESH_FOR).as_second();
        let is_fresh = claims.auth_time().map_or(issuer == GOOGLE, |at| at.timestamp() > fresh_from);
        let mut identity = Identity { subject: claims.subject().to_string(), email, groups: more.groups(), is_fresh };

        let lacks_groups = matches!(identity.groups, Groups::Unsaid) && !self.config.groups.is_empty();
        if (identity.email.is_none() || lacks_groups)
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let info: UserInfoClaims<ProviderClaims, CoreGenderClaim> =
                request.request_async(self).await.map_err(|error| Step::UserInfo.because(error))?;
            let more = info.additional_claims();
            let email =
                info.email().map(|email| (email.to_string(), more.vouches_for(issuer, email, info.email_verified())));
            identity = Identity {
                email: identity.email.or(email),
                groups: if lacks_groups { more.groups() } else { identity.groups },
                ..identity
            };
        }
        Ok(identity)
    }

    /// A provider that knows the client complains of a made-up code, and of nothing else.
    pub(super) async fn test(&self) -> Result<(), Failure> {
        let (client, _) = self.discover().await?;
        let exchange = client
            .exchange_code(AuthorizationCode::new(secret::generate()))
            .map_err(|error| Step::Exchange.because(error))?;
        match exchange.set_pkce_verifier(PkceCodeVerifier::new(secret::generate())).request_async(self).await {
            Err(RequestTokenError::ServerResponse(refusal))
                if *refusal.error() == CoreErrorResponseType::InvalidGrant =>
            {
                Ok(())
            }
            Err(error) => Err(Step::Exchange.because(error)),
            Ok(_) => Err(Step::Exchange.failed("the provider took a code that it never gave")),
        }
    }
}
