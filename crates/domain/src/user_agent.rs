//! Reads a person's user agent, which is given in lower case. Browsers name the ones they descend from, so in each
//! table the first match wins.

pub const UNKNOWN: &str = "unknown";

type Table = &'static [(&'static str, &'static [&'static str])];

const BROWSERS: Table = &[
    ("Instagram", &["instagram"]),
    ("Facebook", &["fban/", "fb_iab", "fbav/"]),
    ("TikTok", &["musical_ly", "bytedancewebview", "trill_", "tiktok"]),
    ("WeChat", &["micromessenger"]),
    ("Snapchat", &["snapchat"]),
    ("LinkedIn", &["linkedinapp"]),
    ("Pinterest", &["pinterest"]),
    ("Telegram", &["telegram"]),
    ("X", &["twitter"]),
    ("LINE", &[" line/"]),
    ("Google app", &[" gsa/"]),
    ("Edge", &["edg/", "edga/", "edgios/", "edge/"]),
    ("Opera", &["opr/", "opt/", "opx/", "opios/", "opera"]),
    ("Samsung Internet", &["samsungbrowser"]),
    ("Yandex", &["yabrowser", "yasearchbrowser"]),
    ("UC Browser", &["ucbrowser", "ucweb"]),
    ("Huawei Browser", &["huaweibrowser"]),
    ("Mi Browser", &["miuibrowser"]),
    ("DuckDuckGo", &["duckduckgo", " ddg/"]),
    ("Vivaldi", &["vivaldi"]),
    ("Firefox", &["firefox/", "fxios/"]),
    ("In-app browser", &["; wv)"]),
    ("Chrome", &["chrome/", "crios/"]),
    ("Safari", &["safari/"]),
    ("In-app browser", &["like mac os x"]),
    ("Internet Explorer", &["trident/", "msie "]),
];

const SYSTEMS: Table = &[
    ("Windows", &["windows"]),
    ("HarmonyOS", &["harmony"]),
    ("Android", &["android"]),
    ("iOS", &["iphone", "ipad", "ipod"]),
    ("ChromeOS", &[" cros "]),
    ("macOS", &["macintosh"]),
    ("Linux", &["linux"]),
];

const DEVICES: Table = &[
    ("other", &["smart-tv", "smarttv", "hbbtv", "android tv", "crkey", "playstation", "xbox", "nintendo"]),
    ("desktop", &["windows nt"]),
    ("tablet", &["ipad", "tablet", "kindle", "silk/"]),
    ("mobile", &["mobi", "iphone", "opera mini", "midp"]),
    // Android's browsers say "Mobile" on a phone, and nothing on a tablet.
    ("tablet", &["android"]),
    ("desktop", &["macintosh", "x11", "windows"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Person {
    pub device: &'static str,
    pub browser: &'static str,
    pub system: &'static str,
}

fn names(table: Table) -> Vec<&'static str> {
    let mut names: Vec<&str> = table.iter().map(|(name, _)| *name).collect();
    names.sort_unstable_by_key(|name| name.to_lowercase());
    names.dedup();
    names.push(UNKNOWN);
    names
}

impl Person {
    /// All that `device` can be. The next two are alike.
    pub fn devices() -> Vec<&'static str> {
        names(DEVICES)
    }

    pub fn systems() -> Vec<&'static str> {
        names(SYSTEMS)
    }

    pub fn browsers() -> Vec<&'static str> {
        names(BROWSERS)
    }

    pub fn read(agent: &str) -> Self {
        let find = |table: Table| {
            let row = table.iter().find(|(_, marks)| marks.iter().any(|mark| agent.contains(mark)));
            row.map_or(UNKNOWN, |(name, _)| name)
        };
        Self { device: find(DEVICES), browser: find(BROWSERS), system: find(SYSTEMS) }
    }
}
