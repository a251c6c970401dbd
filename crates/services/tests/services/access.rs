use linkwren_domain::{ErrorKind, accounts::Role, ids::UploadId, links::LinkInput, moderation::Decision};
use linkwren_services::{
    access::{Action, Resource, authorize},
    accounts::KeyOptions,
    links::BulkAction,
    moderation::RuleKind,
};

use crate::support::{Site, URL, leading_to};

#[tokio::test]
async fn a_link_is_hidden_from_strangers_and_read_only_to_moderators() {
    let site = Site::new().await;
    let owner = site.actor("owner", Role::Creator).await;
    let link = site.create(&owner, leading_to(URL)).await.unwrap();
    for (actor, reading, editing) in [
        (owner, None, None),
        (site.actor("stranger", Role::Creator).await, Some(ErrorKind::NotFound), Some(ErrorKind::NotFound)),
        (site.actor("moderator", Role::Moderator).await, None, Some(ErrorKind::Forbidden)),
        (site.actor("admin", Role::Admin).await, None, None),
    ] {
        let refusal = |action| authorize(&actor, action, Resource::Link(&link)).err().map(|error| error.kind);
        assert_eq!(refusal(Action::ReadLink), reading, "{}", actor.name);
        assert_eq!(refusal(Action::EditLink), editing, "{}", actor.name);
    }
}

#[tokio::test]
async fn another_s_link_is_refused_in_the_words_of_one_that_does_not_exist() {
    let site = Site::new().await;
    let code = site.shorten(&site.actor("owner", Role::Creator).await, URL).await;
    let stranger = site.actor("stranger", Role::Creator).await;
    assert_eq!(site.links.get(&stranger, &code).await.err(), site.links.get(&stranger, "no-such").await.err());
}

/// Whoever waited for the writer here would be told that the database is unavailable.
#[tokio::test]
async fn a_refusal_waits_for_no_lock() {
    let site = Site::new().await;
    let owner = site.actor("owner", Role::Creator).await;
    let (code, stranger) = (site.shorten(&owner, URL).await, site.actor("stranger", Role::Creator).await);
    site.accounts.create_api_key(&owner, "script", KeyOptions::default(), "").await.unwrap();
    let key = site.accounts.api_keys(&owner).await.unwrap()[0].id;
    let upload: UploadId = site.imports.begin_upload(&owner, "links.csv").await.unwrap().id;

    let _writer = site.store.begin().await.unwrap();
    for refusal in [
        site.links.update(&stranger, &code, LinkInput::default()).await.map(drop),
        site.links.update_many(&stranger, std::slice::from_ref(&code), BulkAction::Disable).await.map(drop),
        site.moderation.appeal(&stranger, &code, "Please").await,
        site.accounts.revoke_api_key(&stranger, key).await,
        site.imports.import_upload(&stranger, &upload, Default::default()).await,
        site.imports.discard_upload(&stranger, &upload).await,
    ] {
        assert_eq!(refusal.unwrap_err().kind, ErrorKind::NotFound);
    }
    for refusal in [
        site.moderation.decide_link(&stranger, &code, Decision::TakeDown, "Spite", None).await.map(drop),
        site.moderation.add_rule(&stranger, "example.com", RuleKind::Block, "Spite").await.map(drop),
        site.accounts.set_role(&stranger, &stranger.name, Role::Admin).await,
        site.workspaces.hand_over_links(&stranger.within(owner.workspace.clone()), &stranger.name, "").await.map(drop),
    ] {
        assert_eq!(refusal.unwrap_err().kind, ErrorKind::Forbidden);
    }
}
