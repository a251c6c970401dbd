//! The lock for printed links.

use serde_json::json;

use crate::support::{App, URL};

#[test]
fn a_lock_holds_against_all_but_moderators_until_an_owner_lifts_it() {
    let app = App::start();
    let [owner, editor] = ["owner", "editor"].map(|name| app.user(name, "creator"));
    app.team("team", &[(&owner, "owner"), (&editor, "editor")]);
    let [owner, editor] = [owner, editor].map(|user| app.key(&user, &["--workspace", "team"]));
    let (code, other) = (editor.create(json!({"long_url": URL, "locked": true})), editor.shorten(URL));
    for change in [
        json!({"long_url": "https://example.com/"}),
        json!({"disabled": true}),
        json!({"expires_at": "2099-01-01T00:00:00Z"}),
        json!({"rules": [{"when": {"system": ["iOS"]}, "long_url": URL}]}),
        json!({"forward_query": true}),
        json!({"max_clicks": 1}),
        json!({"password": "x"}),
        json!({"locked": false, "disabled": true}),
    ] {
        owner.patch(&code, change).expect(409);
    }
    owner.delete(&code).expect(409);
    editor.patch(&code, json!({"title": "Poster", "long_url": URL, "locked": true, "rules": []})).expect(200);
    editor.patch(&code, json!({"locked": false})).expect(403);

    let bulk = [("codes[0]", &*code), ("codes[1]", &other), ("what", "delete")];
    let said = editor.browser().within("team").call("update_links", &bulk).expect(200).text();
    assert!(said.contains("Deleted 1 link; 1 is locked, and was skipped."), "{said}");
    app.import(&app.creator(), "code,url,status", std::iter::once(format!("{code},{URL},disabled")));
    assert_eq!(app.visit(&code).location(), URL);

    app.user("moderator", "moderator").decide(&code, "takedown").expect(200);
    app.visit(&code).expect(410);
    owner.patch(&code, json!({"locked": false})).expect(200);
    editor.delete(&code).expect(204);
}
