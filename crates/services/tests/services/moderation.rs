use linkwren_domain::{
    accounts::Role,
    links::{LinkInput, Status},
    moderation::Decision,
};
use linkwren_services::moderation::RuleKind;

use crate::support::{Site, URL, leading_to};

#[tokio::test]
async fn an_owner_s_edit_lifts_no_takedown_and_a_reinstatement_no_switch() {
    let site = Site::new().await;
    let (owner, moderator) = (site.actor("owner", Role::Creator).await, site.actor("moderator", Role::Moderator).await);
    let code = site.shorten(&owner, URL).await;
    site.moderation.decide_link(&moderator, &code, Decision::TakeDown, "Phishing", None).await.unwrap();

    for disabled in [false, true] {
        let edit = LinkInput { disabled: Some(disabled), ..leading_to("https://example.com/harmless") };
        assert_eq!(site.links.update(&owner, &code, edit).await.unwrap().status, Status::TakenDown);
    }
    site.moderation.decide_link(&moderator, &code, Decision::Reinstate, "Mended", None).await.unwrap();
    assert_eq!(site.status(&code).await, Status::Disabled);
}

#[tokio::test]
async fn a_block_rule_stops_old_links_and_refuses_new_ones_until_it_is_removed() {
    let site = Site::new().await;
    let (owner, moderator) = (site.actor("owner", Role::Creator).await, site.actor("moderator", Role::Moderator).await);
    let (covered, other) = (site.shorten(&owner, URL).await, site.shorten(&owner, "https://example.org/").await);

    site.moderation.add_rule(&moderator, "example.com", RuleKind::Block, "Malware").await.unwrap();
    assert_eq!([site.status(&covered).await, site.status(&other).await], [Status::TakenDown, Status::Live]);
    assert!(site.create(&owner, leading_to(URL)).await.unwrap_err().message.contains("Malware"));

    site.moderation.remove_rule(&moderator, "example.com", None, "Cleaned up").await.unwrap();
    assert_eq!(site.status(&covered).await, Status::Live);
}
