//! Schemathesis tries the API with what the OpenAPI document allows, and with what it does not.

use std::process::Command;

use serde_json::json;

use crate::support::{App, URL};

/// These would look up or fetch made-up hosts, or revoke the key.
const LEFT_OUT: [&str; 4] = ["check_link", "add_webhook", "update_webhook", "revoke_key"];
const CHECKS: &str =
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,states_the_limits";

#[test]
fn the_document_states_the_limits_and_the_replies() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    admin.create(json!({"long_url": URL, "alias": "first-link", "tags": ["print"]}));
    let mut command = Command::new(format!("{}/bin/schemathesis", std::env::var("python").unwrap()));
    let output = command
        .current_dir(app.path(""))
        .env("SCHEMATHESIS_HOOKS", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/schemathesis_hooks.py"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .args(["run", &format!("http://localhost:{}/v1/openapi.json", app.port)])
        .args(["--header", &format!("Authorization: Bearer {}", admin.key), "--checks", CHECKS])
        .args(
            "--seed 1 --max-examples 15 --phases examples,coverage,fuzzing --generation-database none --no-color"
                .split(' '),
        )
        .args(LEFT_OUT.iter().flat_map(|operation| ["--exclude-operation-id", operation]))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}
