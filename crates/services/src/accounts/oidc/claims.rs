//! What a provider says of a person. This is where providers differ.

use openidconnect::AdditionalClaims;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const GOOGLE: &str = "https://accounts.google.com";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ProviderClaims {
    groups: Option<Value>,
    /// Google: the organisation that manages the account.
    hd: Option<String>,
    /// Entra ID has no `email_verified`. This says that the tenant has proven the address's domain.
    xms_edov: Option<Value>,
    /// Entra ID: these two stand in for over 200 groups.
    #[serde(rename = "_claim_names")]
    claim_names: Option<Value>,
    hasgroups: Option<Value>,
}

impl AdditionalClaims for ProviderClaims {}

pub(super) enum Groups {
    Unsaid,
    TooMany,
    Listed(Vec<String>),
}

pub(super) struct Identity {
    pub subject: String,
    /// With whether the provider vouches for it.
    pub email: Option<(String, bool)>,
    pub groups: Groups,
    /// They have only just shown the provider who they are.
    pub is_fresh: bool,
}

fn is_true(value: &Value) -> bool {
    *value == true || *value == "true" || *value == "1" || *value == 1
}

impl ProviderClaims {
    pub fn vouches_for(&self, issuer: &str, email: &str, email_verified: Option<bool>) -> bool {
        // Any address can have a Google account, which stays "verified" after its holder has lost the address.
        let is_googles_own = self.hd.is_some() || email.to_ascii_lowercase().ends_with("@gmail.com");
        email_verified.unwrap_or_else(|| self.xms_edov.as_ref().is_some_and(is_true))
            && (issuer != GOOGLE || is_googles_own)
    }

    pub fn groups(&self) -> Groups {
        let is_elsewhere = self.claim_names.as_ref().is_some_and(|names| names.get("groups").is_some());
        match &self.groups {
            Some(Value::Array(names)) => {
                Groups::Listed(names.iter().filter_map(Value::as_str).map(str::to_owned).collect())
            }
            Some(Value::String(name)) => Groups::Listed(vec![name.clone()]),
            _ if is_elsewhere || self.hasgroups.as_ref().is_some_and(is_true) => Groups::TooMany,
            _ => Groups::Unsaid,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_address_is_believed_only_of_a_provider_that_can_know() {
        for (issuer, email, verified, more, expected) in [
            ("https://id.example", "a@x.example", Some(true), json!({}), true),
            ("https://id.example", "a@x.example", None, json!({}), false),
            ("https://id.example", "a@x.example", Some(false), json!({"xms_edov": true}), false),
            ("https://id.example", "a@x.example", None, json!({"xms_edov": "1"}), true),
            ("https://id.example", "a@x.example", None, json!({"xms_edov": false}), false),
            (GOOGLE, "a@x.example", Some(true), json!({}), false),
            (GOOGLE, "a@x.example", Some(true), json!({"hd": "x.example"}), true),
            (GOOGLE, "a@gmail.com", Some(true), json!({}), true),
        ] {
            let claims: ProviderClaims = serde_json::from_value(more.clone()).unwrap();
            assert_eq!(claims.vouches_for(issuer, email, verified), expected, "{issuer} {email} {more}");
        }
    }
}
