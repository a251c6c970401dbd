//! The API reference, rendered from the OpenAPI document so that it cannot fall behind the handlers.

use std::sync::Arc;

use axum::extract::State;
use leptos::prelude::*;
use serde_json::Value;

use crate::{
    ui::{CopyButton, Panel},
    web::{AppState, CurrentUser, Page, Section, new_token},
};

/// As the OpenAPI document has it.
const EXAMPLE_ALIAS: &str = "spring-sale";
const PLACEHOLDERS: [(&str, &str); 11] = [
    ("{code}", EXAMPLE_ALIAS),
    ("{workspace}", EXAMPLE_ALIAS),
    ("{host}", "spring-sale.example.com"),
    ("{name}", "print"),
    ("{email}", "colleague@example.com"),
    ("{id}", "$ID"),
    ("{replacement}", "$REPLACEMENT"),
    ("{webhook}", "$WEBHOOK"),
    ("{delivery}", "$DELIVERY"),
    ("{key}", "$KEY_ID"),
    ("{invitation}", "$INVITATION"),
];

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Sets what stands between backticks as code.
fn prose(value: &Value) -> impl IntoView + use<> {
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.to_owned().into_any(),
        _ => view! { <code>{piece.to_owned()}</code> }.into_any(),
    };
    text(value).split('`').enumerate().map(piece).collect_view()
}

struct Reference<'a> {
    document: &'a Value,
    origin: String,
    /// An alias is claimed for good, so the examples get one that nobody has run them with.
    alias: String,
}

impl<'a> Reference<'a> {
    fn resolve(&self, schema: &'a Value) -> &'a Value {
        let schema = items(&schema["oneOf"]).find(|choice| choice["type"] != "null").unwrap_or(schema);
        schema["$ref"]
            .as_str()
            .and_then(|target| self.document.pointer(target.trim_start_matches('#')))
            .unwrap_or(schema)
    }

    fn kind(&self, schema: &'a Value) -> String {
        let schema = self.resolve(schema);
        let kind = items(&schema["type"]).find(|kind| *kind != "null").unwrap_or(&schema["type"]);
        match (kind.as_str(), schema["format"].as_str()) {
            _ if schema["enum"].is_array() => items(&schema["enum"]).map(text).collect::<Vec<String>>().join(" | "),
            (Some("array"), _) => format!("list of {}s", self.kind(&schema["items"])),
            (Some("string"), Some(format)) => format.to_owned(),
            (kind, _) => kind.unwrap_or("object").to_owned(),
        }
    }

    /// Each row is a name, a schema and a description.
    fn table(&self, title: &'static str, rows: Vec<(String, &'a Value, &'a Value)>) -> impl IntoView + use<> {
        let row = |(name, schema, about): &(String, &'a Value, &'a Value)| {
            view! { <div><dt><code>{name.clone()}</code><span class="hint">{self.kind(schema)}</span></dt><dd>
            {prose(about)}</dd></div> }
        };
        (!rows.is_empty())
            .then(|| view! { <h3>{title}</h3><dl class="reference">{rows.iter().map(row).collect_view()}</dl> })
    }

    fn fields(&self, schema: &'a Value) -> Vec<(String, &'a Value, &'a Value)> {
        let schema = self.resolve(schema);
        let own = entries(&schema["properties"]).map(|(name, field)| (name.clone(), field, &field["description"]));
        own.chain(items(&schema["allOf"]).rev().flat_map(|part| self.fields(part))).collect()
    }

    /// With those inside each object, under their whole names.
    fn nested_fields(&self, schema: &'a Value) -> Vec<(String, &'a Value, &'a Value)> {
        let with_inner = |(name, field, about): (String, &'a Value, &'a Value)| {
            let (inner, mark) = field.get("items").map_or((field, ""), |item| (item, "[]"));
            let inner = self
                .nested_fields(inner)
                .into_iter()
                .map(|(own, field, about)| (format!("{name}{mark}.{own}"), field, about));
            [(name.clone(), field, about)].into_iter().chain(inner).collect::<Vec<_>>()
        };
        self.fields(schema).into_iter().flat_map(with_inner).collect()
    }

    fn curl(&self, method: &str, path: &str, operation: &Value) -> String {
        let verb = if method == "GET" { String::new() } else { format!("-X {method} ") };
        let required = items(&operation["parameters"]).find(|it| it["in"] == "query" && it["required"] == true);
        let query = required.map(|it| format!("?{}={}", text(&it["name"]), text(&it["example"]))).unwrap_or_default();
        let filled = PLACEHOLDERS.iter().fold(path.to_owned(), |path, (name, value)| path.replace(name, value));
        let mut lines = vec![format!("curl {verb}{}{filled}{query}", self.origin)];
        if operation["security"]
            .as_array()
            .is_none_or(|schemes| schemes.iter().any(|scheme| entries(scheme).count() > 0))
        {
            lines.push("-H \"Authorization: Bearer $KEY\"".to_owned());
        }
        if let Some(example) = operation.pointer("/requestBody/content/application~1json/example") {
            lines.extend(["-H 'Content-Type: application/json'".to_owned(), format!("-d '{example}'")]);
        }
        lines.extend(path.rsplit_once('.').map(|(_, extension)| format!("-o {EXAMPLE_ALIAS}.{extension}")));
        lines.join(" \\\n  ").replace(EXAMPLE_ALIAS, &self.alias)
    }

    fn operation(&self, method: &str, path: &str, operation: &'a Value) -> impl IntoView + use<> {
        let parameters = items(&operation["parameters"]).filter(|parameter| parameter["in"] != "path");
        let parameters =
            parameters.map(|parameter| (text(&parameter["name"]), &parameter["schema"], &parameter["description"]));
        let json = |holder: &'a Value| self.fields(&holder["content"]["application/json"]["schema"]);
        let reply = entries(&operation["responses"]).next().map(|(_, response)| json(response)).unwrap_or_default();
        let statuses = entries(&operation["responses"]).filter(|(status, _)| *status != "default");
        let statuses = statuses
            .map(|(status, response)| view! { <dt>{status.clone()}</dt><dd>{prose(&response["description"])}</dd> });
        let (curl, summary) = (self.curl(method, path, operation), text(&operation["summary"]));
        view! {
            <section class="card panel" id=text(&operation["operationId"])>
                <header>
                    <h2>{summary.clone()}</h2>
                    <p><span class="badge">{method.to_owned()}</span>" "<code class="wrap">{path.to_owned()}</code></p>
                    <p class="hint">{prose(&operation["description"])}</p>
                </header>
                <div class="sample"><pre>{curl.clone()}</pre><CopyButton text=curl
                    what=format!("the example: {summary}") prominent=false /></div>
                {self.table("Parameters", parameters.collect())}
                {self.table("Body", self.nested_fields(&operation["requestBody"]["content"]["application/json"]["schema"]))}
                <details class="fold">
                    <summary>"Replies"</summary>
                    <dl class="facts">{statuses.collect_view()}</dl>
                    {self.table("Fields of the reply", reply)}
                </details>
            </section>
        }
    }
}

pub async fn show(State(state): State<Arc<AppState>>, CurrentUser(services, _): CurrentUser) -> Page {
    Page::new(Section::Docs, "API docs", move || {
        let alias = format!("{EXAMPLE_ALIAS}-{:.5}", new_token());
        let reference = Reference { document: &state.openapi, origin: services.config.urls.api_url(""), alias };
        let mut operations: Vec<(String, &String, &Value)> = entries(&state.openapi["paths"])
            .flat_map(|(path, methods)| {
                entries(methods).map(move |(method, operation)| (method.to_uppercase(), path, operation))
            })
            .collect();
        // So that they can be run in order: a thing is made before it is used, and removed before what it needs.
        let mut removals: Vec<(String, &String, &Value)> =
            operations.extract_if(.., |(method, ..)| method == "DELETE").collect();
        removals.reverse();
        operations.sort_by_cached_key(|(method, path, _)| {
            (entries(&state.openapi["paths"]).position(|(own, _)| own == *path), method != "POST")
        });
        operations.extend(removals);
        let contents = operations.iter().map(|(_, _, operation)| {
            view! { <li><a href=format!("#{}", text(&operation["operationId"]))>{text(&operation["summary"])}</a></li> }
        });
        let (contents, about) = (contents.collect_view(), prose(&state.openapi["info"]["description"]));
        let document = services.config.urls.api_url("/v1/openapi.json");
        view! {
            <header class="heading"><h1>"API docs"</h1></header>
            <Panel title="Getting started">
                <p>{about}</p>
                <p>
                    <a href=crate::ui::scoped("/keys")>"Make a key"</a>" and put it in "<code>"$KEY"
                        </code>" to run the examples, in order. Tools can read the "
                    <a href=document>"OpenAPI document"</a>"."
                </p>
                <ul class="contents">{contents}</ul>
            </Panel>
            {operations.iter().map(|(method, path, operation)| reference.operation(method, path, operation)).collect_view()}
        }
    })
}
