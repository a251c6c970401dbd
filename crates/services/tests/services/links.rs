use linkwren_domain::{
    ErrorKind,
    accounts::Role,
    links::{LinkInput, NewLink, Status},
};

use crate::support::{Site, URL, leading_to};

#[tokio::test]
async fn creation_edits_and_imports_refuse_a_destination_in_the_same_words() {
    let site = Site::new().await;
    let owner = site.actor("owner", Role::Creator).await;
    let code = site.shorten(&owner, URL).await;
    for url in ["ftp://example.com/file", "https://name:secret@example.com/", "https://go.example/loop"] {
        let refusal = site.create(&owner, leading_to(url)).await.unwrap_err();
        assert_eq!(refusal.field.as_deref(), Some("long_url"));
        assert_eq!(site.links.update(&owner, &code, leading_to(url)).await.unwrap_err(), refusal);
        assert_eq!(site.import(&owner, &format!("url\n{url}")).await[0].refusal(), Some(refusal.message));
    }
}

#[tokio::test]
async fn creation_edits_and_imports_tidy_fields_alike() {
    let site = Site::new().await;
    let owner = site.actor("owner", Role::Creator).await;
    let tags = Some([" Print", "print", "menu "].map(String::from).into());
    let input = LinkInput { title: Some(" Spring ".to_owned()), tags, ..leading_to(URL) };
    site.import(&owner, &format!("url,alias,title,tags\n{URL},my-menu, Spring , Print|print|menu ")).await;
    for link in [
        site.create(&owner, input.clone()).await,
        site.links.update(&owner, &site.shorten(&owner, URL).await, input).await,
        site.links.get(&owner, "my-menu").await,
    ] {
        let link = link.unwrap();
        assert_eq!(link.title.as_deref(), Some("Spring"));
        assert_eq!(link.tags, ["Print", "menu"]);
    }
}

#[tokio::test]
async fn deletion_erases_the_destination_and_keeps_the_alias_claimed() {
    let site = Site::new().await;
    let owner = site.actor("owner", Role::Creator).await;
    let named = |alias: &str| NewLink { input: leading_to(URL), alias: Some(alias.to_owned()), ..NewLink::default() };
    site.links.create(&owner, named("my-menu"), None).await.unwrap();
    site.links.delete(&owner, "my-menu").await.unwrap();

    let link = site.links.get(&owner, "my-menu").await.unwrap();
    assert_eq!((link.status, link.long_url()), (Status::Deleted, None));
    assert_eq!(site.links.create(&owner, named("MY-MENU"), None).await.unwrap_err().kind, ErrorKind::Conflict);
}

#[tokio::test]
async fn an_idempotency_key_is_for_one_request_of_one_account() {
    let site = Site::new().await;
    let (first, second) = (site.actor("first", Role::Creator).await, site.actor("second", Role::Creator).await);
    let create = async |actor, url| {
        let new = NewLink { input: leading_to(url), ..NewLink::default() };
        site.links.create(actor, new, Some("key")).await.map(|link| link.id)
    };
    let link = create(&first, URL).await.unwrap();
    assert_eq!(create(&first, URL).await.unwrap(), link);
    assert_ne!(create(&second, URL).await.unwrap(), link);
    assert_eq!(create(&first, "https://example.com/other").await.unwrap_err().kind, ErrorKind::Invalid);
}
