//! Spots a machine by its user agent, which is given in lower case.
//!
//! Most are caught by what they are not: browsers and in-app browsers all keep to one old shape, and programs rarely
//! bother. Names are listed only to tell the kinds apart, and for the few that copy a browser's whole string.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

linkwren_domain::named_enum! {
    /// The order is part of the rollups' stored format.
    pub enum Machine {
        Preview = "preview",
        Crawler = "crawler",
        Tool = "tool",
    }
}

struct Rule(LazyLock<Option<Regex>>);

macro_rules! rule {
    ($pattern:expr) => {
        Rule(LazyLock::new(|| RegexBuilder::new($pattern).unicode(false).ignore_whitespace(true).build().ok()))
    };
}

impl Rule {
    fn matches(&self, agent: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(agent.as_bytes()))
    }
}

/// How a browser's string begins, and the engine that it names.
static BROWSER_START: Rule = rule!(
    r"^(mozilla|opera|ucweb|mqqbrowser|lynx|w3m|elinks|links\ \(|netsurf|dillo)
    | android.*webkit | ucbrowser | up\.browser | \ mozilla/5 | opera\ mobi | firefox/ | midp-\d | \bfban/"
);
static ENGINE: Rule = rule!(
    r"webkit | safari | gecko | trident | msie | presto | opera | khtml | ucbrowser | up\.browser | netfront | firefox/
    | midp-\d | \bfban/ | ^(lynx|w3m|e?links|netsurf|dillo)"
);

/// Makers put any word in a model's name ("CUBOT", "Monitor"), so a phone's model is left out before words are judged.
static MODEL: Rule = rule!(r"\(linux;[^()]*android[^()]*(\([^()]*\)[^()]*)*\) | cubot");

/// What programs call themselves.
static WORDS: Rule = rule!(
    r"bot\b | bot[_/\d] | robot | crawl | spider | scrap | fetch | slurp | archiv | index(er|ing) | harvest | scan(ner|\b)
    | monitor | uptime | check | probe | audit | validat | verif | inspect | analy[sz] | synthetic | survey | research
    | \bagent\b | feed | \brss | preview | thumbnail | screenshot | snapshot | render | favicon | proxy | \btest | \bseo"
);
/// A polite program says where to complain.
static CONTACT: Rule = rule!(r"https?:// | www\. | [a-z]@[a-z][\w-]*\.[a-z] | \w\.(com|org|net|io|ai)([/);,\ ]|$)");
/// Only Internet Explorer and Konqueror ever said this of themselves.
static COMPATIBLE: Rule = rule!(r"compatible");
static OLD_BROWSER: Rule = rule!(r"\(compatible;\ ?(msie|konqueror)");

static PREVIEWS: Rule = rule!(
    r"facebookexternalhit | facebot | twitterbot | slackbot | slack-img | telegrambot | discordbot | linkedinbot | ^whatsapp
    | pinterestbot | ^pinterest/ | redditbot | mastodon | pleroma | akkoma | misskey | cardyb | embedly | iframely | vkshare
    | ^viber | kakaotalk-scrap | line-poker | mattermost-bot | synapse\ \( | unfurl | preview | oneoutlook | ms-office
    | ^microsoft\ office | google-pagerenderer | googlemessages | networkingextension"
);
static TOOLS: Rule = rule!(
    r"^(curl|wget|python|go-http|java|okhttp|node|axios|postman|httpie|libwww|ruby|php|dart) | powershell | headless
    | phantomjs | slimerjs | puppeteer | playwright | selenium | cypress | jsdom | lighthouse | httrack | wkhtmlto"
);
/// Services that send a whole browser string with only their name added.
static IN_DISGUISE: Rule = rule!(
    r"google-[a-z] | -google\b | google\ (page|web|search|favicon) | googleother | gtmetrix | pingdom | ptst/ | datadog
    | site24x7 | statuscake | newrelic | catchpoint | dareboost | hotjar | siteimprove | silktide | perplexity-user | chatgpt-user"
);

pub(super) fn detect(agent: &str) -> Option<Machine> {
    let without_model = MODEL.0.as_ref().map(|model| model.replace_all(agent.as_bytes(), &b""[..])).unwrap_or_default();
    let words = String::from_utf8_lossy(&without_model);
    if PREVIEWS.matches(&words) {
        return Some(Machine::Preview);
    }
    if TOOLS.matches(&words) {
        return Some(Machine::Tool);
    }
    let claims_compatibility = COMPATIBLE.matches(agent) && !OLD_BROWSER.matches(agent);
    if claims_compatibility || [&WORDS, &CONTACT, &IN_DISGUISE].iter().any(|rule| rule.matches(&words)) {
        return Some(Machine::Crawler);
    }
    (!BROWSER_START.matches(agent) || !ENGINE.matches(agent)).then_some(Machine::Tool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_compiles() {
        let rules = [
            &BROWSER_START,
            &ENGINE,
            &MODEL,
            &WORDS,
            &CONTACT,
            &COMPATIBLE,
            &OLD_BROWSER,
            &PREVIEWS,
            &TOOLS,
            &IN_DISGUISE,
        ];
        assert!(rules.iter().all(|rule| rule.0.is_some()));
    }
}
