//! Redirect rules.

use linkwren_domain::{
    Error, Result,
    links::{
        LinkInput, LinkView,
        routing::{RoutingInput, Rule},
    },
};
use linkwren_services::shlink::{self, conditions, rule};
use serde_json::{Value, json};

use super::{
    problem::Reply,
    request::{Call, Fields},
};

/// `None` if `deviceLongUrls` names no destination.
pub fn by_device(fields: &Fields) -> Result<Option<Vec<Rule>>> {
    match fields.0.get("deviceLongUrls") {
        Some(Value::Object(urls)) => Ok(Some(shlink::by_device(urls)?).filter(|rules| !rules.is_empty())),
        Some(Value::Array(urls)) if !urls.is_empty() => {
            Err(Error::invalid("deviceLongUrls", "Give deviceLongUrls as a JSON object."))
        }
        _ => Ok(None),
    }
}

pub fn describe(link: &LinkView) -> Value {
    let rule = |(priority, rule): (u32, &Rule)| json!({"longUrl": rule.long_url, "conditions": conditions(&rule.when), "priority": priority});
    json!({"defaultLongUrl": link.long_url(), "redirectRules": Vec::from_iter((1..).zip(&link.state.routing().rules).map(rule))})
}

impl Call {
    pub async fn set_rules(&self, code: &str) -> Reply<Value> {
        let (link, zone) = (self.link(code).await?, &self.services.config.time_zone);
        let given = self.fields.list("redirectRules", |rule| rule.is_object().then(|| rule.clone()))?;
        let given = given.ok_or_else(|| Error::invalid("redirectRules", "Give redirectRules."))?;
        let rules = Some(given.iter().map(|given| rule(given, zone)).collect::<Result<_>>()?);
        let input = LinkInput { routing: RoutingInput { rules, ..RoutingInput::default() }, ..LinkInput::default() };
        Ok(describe(&self.services.links.update(&self.actor, &link.exact_name(), input).await?))
    }
}
