//! Other shorteners' exports.

use linkwren_domain::links::Verdict;

use super::*;

#[test]
fn a_part_of_a_list_does_not_pass_as_the_whole() {
    let page = |beside: &str| format!(r#"{{"data": [{{"url": "a.example"}}], {beside}}}"#);
    let shortfall = |file: String| read(file).unwrap().0.shortfall();
    assert!(shortfall(page(r#""total": 2"#)).unwrap().contains("has 1 of the 2 links"));
    assert!(shortfall(page(r#""next_cursor": "x""#)).unwrap().contains("further page"));
    assert_eq!(shortfall(page(r#""total": 2"#).repeat(2)), None);
    assert_eq!(shortfall(page(r#""next_cursor": "x""#) + &page(r#""next_cursor": null"#)), None);
}

#[test]
fn each_export_is_known_and_gives_its_codes() {
    for (kind, codes, content) in [
        (
            "Bitly",
            "Ab3dE9x menü",
            "Link,Custom Link,Destination URL\nb.example/Ab3dE9x,https://b.example/men%C3%BC,a.example",
        ),
        ("Bitly", "Ab3dE9x", "Bitlink,Custom Bitlink,Long URL,Clicks,Status\nb.example/Ab3dE9x,,a.example,1,Active"),
        (
            "Shlink",
            "s/v1.2/x",
            "domain,shortCode,shortUrl,longUrl\ns.example,v1.2/x,https://s.example/s/v1.2/x,a.example",
        ),
        ("YOURLS", "7", "keyword,url,title,timestamp,ip,clicks\n7,a.example,,2019-01-01 10:00:00,,0"),
        ("YOURLS", "k3", "source,target,hits\r\n/k3/,a.example,2\r\n"),
        ("Dub", "a/b", "Short link,Destination URL,Clicks\nhttps://d.example/a/b,a.example,2"),
        (
            "Kutt",
            "Kx7mPq",
            r#"{"total": 1, "data": [{"address": "Kx7mPq", "target": "a.example", "link": "k.example/Kx7mPq"}]}"#,
        ),
        ("Polr", "1z", "id,short_url,long_url,secret_key,is_disabled,is_custom\n1,1z,a.example,NULL,0,0"),
        ("Polr", "1z/f00d", "id,short_url,long_url,secret_key,is_disabled,is_custom\n1,1z,a.example,f00d,0,0"),
        ("Chhoto", "shy-owl", r#"  [  {"shortlink": "shy-owl", "longlink": "a.example", "expiry_time": 0}]"#),
    ] {
        let link = links(content).remove(0);
        assert_eq!(read(content).unwrap().0.kind(), format!("a {kind} export"));
        assert_eq!(link.codes.iter().map(|name| name.code.as_str()).collect::<Vec<_>>().join(" "), codes);
        assert_eq!((link.input.long_url.as_deref().unwrap(), link.state()), ("https://a.example", Default::default()));
        assert_eq!(link.forwards_query, ["Shlink", "Dub"].contains(&kind));
    }
}

#[test]
fn what_was_closed_there_is_not_open_here() {
    let closed = links("url,banned,password,status\na.example,true,,\na.example,,$2b$x,\na.example,0,no,Inactive");
    assert_eq!(closed[0].state().verdict, Some(Verdict::TakenDown));
    assert!(closed[1].state().disabled);
    assert!(closed[2].state().disabled);
    assert!(links("url,password,has password\na.example,,true")[0].state().disabled);
    assert!(links("url,active\na.example,ONWAAR")[0].state().disabled);
    assert!(
        links("url,status,expires\na.example,expired,2999-01-01")[0].state().expires_at <= Some(jiff::Timestamp::now())
    );
    for (targeting, is_lost) in
        [(r#""geo": {"SE": "b.example"}"#, true), (r#""ios": "b.example""#, true), (r#""geo": {}"#, false)]
    {
        let dub = format!(r#"[{{"shortLink": "https://d.example/a", "key": "a", "url": "a.example", {targeting}}}]"#);
        assert_eq!(links(dub)[0].state().disabled, is_lost, "{targeting}");
    }
    assert_eq!(
        links(r#"[{"shortCode": "a", "longUrl": "a.example", "meta": {"maxVisits": 0}}]"#)[0].state().clicks_left(),
        Some(0)
    );
    assert!(read("url,active\na.example,perhaps").unwrap().1[0].1.is_err());
}

#[test]
fn dub_s_targeting_becomes_rules_in_its_order() {
    let targeting = r#""geo": {"SE": "https://se.example/"}, "android": null, "ios": "https://ios.example/""#;
    let link =
        links(format!(r#"[{{"shortLink": "https://d.example/a", "key": "a", "url": "a.example", {targeting}}}]"#))
            .remove(0);
    let urls = Vec::from_iter(link.input.routing.rules.iter().flatten().map(|rule| &rule.long_url));
    assert_eq!(urls, ["https://ios.example/", "https://se.example/"]);
    assert!(!link.state().disabled);
}
