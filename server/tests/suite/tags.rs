use serde_json::{Value, json};

use crate::support::{App, URL};

#[test]
fn tags_are_listed_renamed_merged_and_deleted_in_one_workspace() {
    let app = App::start();
    let (creator, other) = (app.creator(), app.user("other", "creator"));
    let [both, one, gone] = [json!(["Spring", "print"]), json!(["spring"]), json!(["spring", "old"])].map(|tags| {
        creator.create(json!({"long_url": URL, "tags": tags, "locked": tags.as_array().unwrap().len() == 1}))
    });
    let foreign = other.create(json!({"long_url": URL, "tags": ["spring"]}));
    creator.delete(&gone).expect(204);
    let first = creator.get("/v1/tags?limit=1");
    assert_eq!(first["items"], json!([{"name": "print", "links": 1}]));
    let second = creator.get(&format!("/v1/tags?cursor={}", first["next_cursor"].as_str().unwrap()));
    assert_eq!(second, json!({"items": [{"name": "spring", "links": 2}], "next_cursor": null}));

    let (shared, rename) = (creator.share_campaign("spring"), |from: &str, to: &str| {
        creator.call("PATCH", &format!("/v1/tags/{from}"), json!({"name": to}))
    });
    assert_eq!(rename("SPRING", "Été/1").expect(200).json(), json!({"name": "Été/1", "links": 2}));
    assert!(app.browser().page(&format!("/shared/{shared}")).contains(&one));
    rename("spring", "x").expect(404);
    rename("print", "a,b").expect(422);
    assert_eq!(rename("%C3%A9t%C3%A9%2F1", "print").expect(200).json()["links"], 2);
    assert_eq!(creator.link(&both)["tags"], json!(["print"]));
    app.browser().get(&format!("/shared/{shared}")).expect(404);

    creator.call("DELETE", "/v1/tags/print", Value::Null).expect(204);
    assert_eq!(creator.get("/v1/tags")["items"], json!([]));
    assert_eq!(other.link(&foreign)["tags"], json!(["spring"]));
}
