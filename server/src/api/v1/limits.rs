//! The bounds on what the API takes, as the OpenAPI document states them. A drill holds them to the server's own.

use linkwren_domain::{
    accounts::MAX_EMAIL,
    countries,
    links::{
        MAX_TAG, MAX_TAGS, MAX_TITLE, alias, destination,
        routing::{MAX_CLICKS, MAX_LISTED, MAX_PAIR_PART, MAX_PAIRS, MAX_PASSWORD, MAX_RULES, MAX_SIDES},
    },
    text::MAX_REASON,
    user_agent::{Person, UNKNOWN},
};
use serde_json::{Value, json};

/// Inside a class of characters.
const CONTROLS: &str = r"\x00-\x1f\x7f-\x9f";
const CONTROLS_IN_A_PARAGRAPH: &str = r"\x00-\x08\x0b-\x1f\x7f-\x9f";
const HOSTNAME: &str = r"^[^\x00-\x20\x7f-\x9f/:?#@*]+$";

fn text(barred: &str, most: usize) -> Value {
    json!({"maxLength": most, "pattern": format!("^[^{barred}]*$")})
}

/// The same, and not blank.
fn given(barred: &str, most: usize) -> Value {
    json!({"minLength": 1, "maxLength": most, "pattern": format!(r"^[^{barred}]*[^{barred}\s][^{barred}]*$")})
}

fn url(most: usize) -> Value {
    json!({"format": "uri", "maxLength": most, "pattern": format!(r"^https?://[^{CONTROLS}\s/?#@]+([/?#][^{CONTROLS}]*)?$")})
}

fn list(most: usize, items: Value) -> Value {
    json!({"minItems": 1, "maxItems": most, "items": items})
}

fn host() -> Value {
    json!({"maxLength": 253, "pattern": HOSTNAME})
}

fn email() -> Value {
    json!({"maxLength": MAX_EMAIL, "pattern": format!(r#"^[^{CONTROLS}\s@,;<>"]+@[^{CONTROLS}\s@,;<>"]+$"#)})
}

fn tag() -> Value {
    given(&format!("{CONTROLS},|"), MAX_TAG)
}

fn search() -> Value {
    text(CONTROLS, 2000)
}

fn country_codes() -> Vec<String> {
    let pairs = ('A'..='Z').flat_map(|first| ('A'..='Z').map(move |second| format!("{first}{second}")));
    pairs.filter(|code| countries::name(code).is_some()).chain([UNKNOWN.to_owned()]).collect()
}

fn link_fields() -> Value {
    json!({
        "long_url": url(destination::MAX_BYTES),
        "fallback_url": url(destination::MAX_BYTES),
        "title": text(CONTROLS, MAX_TITLE),
        "tags": {"maxItems": MAX_TAGS, "items": tag()},
        "rules": {"maxItems": MAX_RULES},
        "split": {"maxItems": MAX_SIDES, "not": {"type": "array", "minItems": 1, "maxItems": 1}},
        "max_clicks": {"minimum": 1, "maximum": MAX_CLICKS},
        "password": {"minLength": 1, "maxLength": MAX_PASSWORD, "pattern": format!("^[^{CONTROLS}]+$")},
    })
}

/// By the name of a schema, and then of a field.
fn fields() -> Value {
    let alias = json!({"minLength": 1, "maxLength": alias::MAX_LENGTH, "pattern": format!(r"^[^{CONTROLS}\s]+$")});
    let (reason, destination) = (given(CONTROLS_IN_A_PARAGRAPH, MAX_REASON), url(destination::MAX_BYTES));
    let mut all = json!({
        "CreateLink": {"url": destination, "alias": alias, "name": alias, "domain": host()},
        "UpdateLink": {"workspace": given(CONTROLS, MAX_EMAIL)},
        "Rule": {"long_url": destination},
        "Side": {"long_url": destination},
        "Conditions": {
            "device": list(MAX_LISTED, json!({"enum": Person::devices()})),
            "system": list(MAX_LISTED, json!({"enum": Person::systems()})),
            "browser": list(MAX_LISTED, json!({"enum": Person::browsers()})),
            "country": list(MAX_LISTED, json!({"enum": country_codes()})),
            "language": list(MAX_LISTED, json!({"maxLength": 35, "pattern": "^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*$"})),
            "network": list(MAX_LISTED, json!({"pattern": "^[0-9A-Fa-f.:]+(/[0-9]{1,3})?$"})),
            "query": {
                "minProperties": 1,
                "maxProperties": MAX_PAIRS,
                "propertyNames": given(CONTROLS, MAX_PAIR_PART),
                "additionalProperties": text(CONTROLS, MAX_PAIR_PART),
            },
        },
        "TagName": {"name": tag()},
        "NewReplacement": {
            "find": given(CONTROLS, 500), "replace": text(CONTROLS, 500), "q": search(), "tag": tag(), "domain": host(),
        },
        "Adoption": {"spelling": alias, "domain": host()},
        "DomainSettings": {
            "host": host(),
            "also": {"maxItems": 20, "items": host()},
            "workspaces": {"maxItems": 100, "items": given(CONTROLS, MAX_EMAIL)},
            "root_redirect": destination,
            "not_found_redirect": destination,
            "name": text(CONTROLS, 60),
            "logo": {"pattern": r"^data:image/(png|jpeg|webp|svg\+xml);base64,([A-Za-z0-9+/]{4})+([A-Za-z0-9+/][AQgw]==|[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=)?$"},
        },
        "NewWorkspace": {"name": {"minLength": 1, "maxLength": 60, "pattern": r"^[0-9A-Za-z\u00c0-\uffff][0-9A-Za-z\u00c0-\uffff _.&'-]*$"}, "owner": email()},
        "WorkspaceChange": {"default_domain": host()},
        "NewMembers": {"emails": {"items": email()}},
        "NewKey": {"name": given(CONTROLS, 100), "workspace": given(CONTROLS, MAX_EMAIL)},
        "NewWebhook": {"url": url(2000), "workspace": given(CONTROLS, MAX_EMAIL)},
        "WebhookChange": {"url": url(2000)},
        "Report": {"details": text(CONTROLS_IN_A_PARAGRAPH, 2000)},
        "Reason": {"reason": reason, "revision": {"pattern": "^[0-9]{1,18}([.][0-9]{1,18})?$"}},
        "NewRule": {"pattern": given(CONTROLS, 300), "reason": reason},
    });
    for name in ["CreateLink", "UpdateLink"] {
        merge(&mut all[name], link_fields());
    }
    all
}

/// By the name of a parameter of the query.
fn parameters() -> Value {
    json!({
        "q": search(),
        "tag": given(CONTROLS, MAX_TAG),
        "domain": host(),
        "workspace": given(CONTROLS, MAX_EMAIL),
        "cursor": text(CONTROLS, MAX_TAG),
        "country": {"enum": country_codes()},
        "referrer": {"maxLength": 253, "pattern": "^[A-Za-z0-9_-]+([.][A-Za-z0-9_-]+)*$"},
        "from": {"pattern": "^(19[7-9]|2[0-9]{2})[0-9]-"},
        "to": {"pattern": "^(19[7-9]|2[0-9]{2})[0-9]-"},
        "device": {"enum": Person::devices()},
        "browser": {"enum": Person::browsers()},
        "system": {"enum": Person::systems()},
        "route": {"pattern": "^(default|fallback|(rule|side)-[1-9][0-9]?)$"},
        "source": {"pattern": "^(link|qr)$"},
        "reason": given(CONTROLS_IN_A_PARAGRAPH, MAX_REASON),
        "pattern": given(CONTROLS, 300),
    })
}

fn merge(into: &mut Value, more: Value) {
    match more {
        Value::Object(more) if into.is_object() => {
            more.into_iter().for_each(|(key, value)| merge(&mut into[key], value))
        }
        Value::Null => {}
        more => *into = more,
    }
}

pub fn state_in(document: &mut Value) {
    let schemas = &mut document["components"]["schemas"];
    for (name, limits) in fields().as_object().into_iter().flatten() {
        merge(&mut schemas[name]["properties"], limits.clone());
    }
    let needs = |field: &str| json!({"required": [field], "properties": {field: {"type": "string"}}});
    merge(
        schemas,
        json!({
            // Generators take an `anyOf` that stands beside properties for alternatives to them.
            "CreateLink": {"allOf": [{"anyOf": [needs("long_url"), needs("url")]}]},
            "Conditions": {"minProperties": 1, "additionalProperties": false},
            "Rule": {"additionalProperties": false},
            "Side": {"additionalProperties": false},
            "LinkChange": {"additionalProperties": false},
        }),
    );
    let mut changes = schemas["UpdateLink"]["properties"].clone();
    changes.as_object_mut().map(|changes| changes.remove("workspace"));
    merge(&mut schemas["LinkChange"]["properties"], changes);

    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    let operations = paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut());
    let (in_query, in_path) = (parameters(), json!({"workspace": given(CONTROLS, MAX_EMAIL), "email": email()}));
    for parameter in operations.filter_map(|operation| operation.get_mut("parameters")?.as_array_mut()).flatten() {
        let limits = if parameter["in"] == "query" { &in_query } else { &in_path };
        if let Some(limit) = parameter["name"].as_str().and_then(|name| limits.get(name)) {
            merge(&mut parameter["schema"], limit.clone());
        }
    }
}
