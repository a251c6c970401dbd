//! Random reports, decisions and undos, against a model in which undoing a decision strikes it from a list.

use std::collections::BTreeSet;

use rand::prelude::*;

use crate::support::{
    App, Browser, User, eventually,
    moderation::{QUEUE, report, seen},
};

/// Each link's owner and host. The last is in a threat feed.
const LINKS: [(usize, &str); 4] = [(0, "x.example"), (0, "y.example"), (1, "x.example"), (1, "y.example")];
const FEED: &str = "A threat feed has listed y.example/3";

#[derive(Default)]
struct Decision {
    id: String,
    is_undone: bool,
    /// Each verdict, suspension or rule that it touches, with what it makes of it.
    sets: Vec<(String, Option<(u16, String)>)>,
    /// The evidence that it settles and the causes that it clears.
    ends: Vec<String>,
}

#[derive(Default)]
struct Model {
    decisions: Vec<Decision>,
    /// The link of each.
    reports: Vec<usize>,
}

impl Model {
    fn standing(&self) -> impl DoubleEndedIterator<Item = &Decision> {
        self.decisions.iter().filter(|decision| !decision.is_undone)
    }

    fn value(&self, key: &str) -> Option<(u16, String)> {
        self.standing().flat_map(|decision| &decision.sets).rfind(|(name, _)| name == key)?.1.clone()
    }

    fn has_ended(&self, name: &str) -> bool {
        self.standing().any(|decision| decision.ends.iter().any(|ended| ended == name))
    }

    fn verdict(&self, link: usize) -> Option<(u16, String)> {
        self.value(&format!("link {link}"))
    }

    fn suspension(&self, link: usize) -> Option<(u16, String)> {
        self.value(&format!("owner {}", LINKS[link].0))
    }

    /// The reasons of the rule and the feed entry that hold it.
    fn holds(&self, link: usize) -> Vec<String> {
        let rule =
            self.value(LINKS[link].1).map(|(_, reason)| format!("Moderators have blocked {}: {reason}", LINKS[link].1));
        let all = rule.into_iter().chain((link == 3).then(|| FEED.to_owned()));
        all.filter(|reason| !self.has_ended(&format!("{link} {reason}"))).collect()
    }

    fn pending(&self, link: usize) -> Vec<String> {
        let reports = (0..self.reports.len()).filter(|n| self.reports[*n] == link).map(|n| format!("report {n}"));
        let finding = self.holds(link).contains(&FEED.to_owned()).then(|| "finding".to_owned());
        reports.chain(finding).filter(|name| !self.has_ended(name)).collect()
    }

    fn has_own_cause(&self, link: usize) -> bool {
        self.verdict(link).is_some() || !self.holds(link).is_empty()
    }

    /// Its status, and the reason that is given first.
    fn answer(&self, link: usize) -> (u16, String) {
        let (stop, warning): (Vec<_>, Vec<_>) = self.verdict(link).into_iter().partition(|(status, _)| *status == 410);
        let holds = self.holds(link).into_iter().map(|reason| (410, reason));
        stop.into_iter().chain(self.suspension(link)).chain(holds).chain(warning).next().unwrap_or((302, String::new()))
    }

    fn is_queued(&self, link: usize) -> bool {
        let (status, reason) = self.answer(link);
        !self.pending(link).is_empty() && (status != 410 || reason == FEED)
    }

    /// `None` if it must be refused.
    fn decide(&self, kind: &str, links: &[usize], reason: &str) -> Option<Decision> {
        let (mut decision, ruling) = (Decision::default(), |status: u16| Some((status, reason.to_owned())));
        for &link in links {
            let ((owner, host), mut cleared) = (LINKS[link], self.holds(link));
            let set = match kind {
                "suspend" => (format!("owner {owner}"), ruling(410)),
                "block_domain" if self.value(host).is_some() => return None,
                "block_domain" => (host.to_owned(), ruling(410)),
                "reinstate" if self.suspension(link).is_some() && !self.has_own_cause(link) => return None,
                "reinstate" => (format!("link {link}"), None),
                "warn" => (format!("link {link}"), ruling(200)),
                "take_down" => (format!("link {link}"), ruling(410)),
                _ => (format!("link {link}"), self.verdict(link)),
            };
            let is_new_finding = |hold: &String| hold == FEED && self.pending(link).contains(&"finding".to_owned());
            cleared.retain(|hold| ["warn", "reinstate"].contains(&kind) || (kind == "dismiss" && is_new_finding(hold)));
            decision.ends.extend(cleared.iter().map(|hold| format!("{link} {hold}")));
            decision.ends.extend(self.pending(link).into_iter().filter(|_| set.0.starts_with("link")));
            decision.sets.push(set);
        }
        Some(decision)
    }

    fn is_built_on(&self, at: usize) -> bool {
        let touches = |key: &String| self.decisions[at].sets.iter().any(|(own, _)| own == key);
        self.decisions[at + 1..].iter().any(|later| !later.is_undone && later.sets.iter().any(|(key, _)| touches(key)))
    }
}

struct Game {
    app: App,
    moderator: User,
    desk: Browser,
    codes: Vec<String>,
    model: Model,
}

impl Game {
    fn new() -> Self {
        let mut app = App::stopped(&[("threat_feeds", "feed.txt"), ("feed_refresh_secs", "1")]);
        std::fs::write(app.path("feed.txt"), "first.example").unwrap();
        app.serve();
        let (owners, moderator) =
            (["owner0", "owner1"].map(|name| app.user(name, "creator")), app.user("moderator", "moderator"));
        let codes: Vec<String> =
            (0..4).map(|n| owners[LINKS[n].0].shorten(&format!("https://{}/{n}", LINKS[n].1))).collect();
        std::fs::write(app.path("feed.txt"), "https://y.example/3").unwrap();
        eventually("the feed stops it", || app.visit(&codes[3]).status == 410);
        Self { desk: moderator.browser(), app, moderator, codes, model: Model::default() }
    }

    /// Returns whether it was taken.
    fn post(&mut self, action: &str, fields: &[(&str, &str)], expected: Option<Decision>) -> bool {
        let reply = self.desk.call(action, &[fields, &[("confirmed", "true")]].concat());
        assert_eq!(reply.status == 200, expected.is_some(), "{action} {fields:?}: {}", reply.text());
        assert!(reply.status < 500);
        self.model
            .decisions
            .extend(expected.map(|decision| Decision { id: reply.json()["Go"]["undo"].to_string(), ..decision }));
        reply.status == 200
    }

    /// Returns what it did, and whether that was taken.
    fn step(&mut self, number: usize, rng: &mut StdRng) -> (&'static str, bool) {
        let kinds = [
            "dismiss",
            "warn",
            "take_down",
            "reinstate",
            "block_domain",
            "suspend",
            "unblock",
            "unsuspend",
            "report",
            "report",
            "undo",
            "undo",
            "undo",
        ];
        let (kind, link, reason) = (*kinds.choose(rng).unwrap(), rng.random_range(0..4), format!("reason {number}."));
        let lift =
            |key: String| self.model.value(&key).map(|_| Decision { sets: vec![(key, None)], ..Decision::default() });
        let taken = match kind {
            "report" => {
                self.model.reports.push(link);
                report(&self.app, &self.codes[link], "spam", &format!("2001:db8:{number}::1")).expect(202);
                true
            }
            "unblock" => self.post("remove_rule", &[("pattern", LINKS[link].1)], lift(LINKS[link].1.to_owned())),
            "unsuspend" => {
                let id =
                    self.app.number(&format!("SELECT id FROM accounts WHERE email LIKE 'owner{}@%'", LINKS[link].0));
                let revision = self
                    .app
                    .number(&format!("SELECT COALESCE(MAX(revision), 0) FROM cases WHERE subject = 'account:{id}'"));
                let fields = [("cases[0]", &*format!("{revision} account:{id}")), ("decision", "reinstate")];
                self.post("decide", &fields, lift(format!("owner {}", LINKS[link].0)))
            }
            "undo" if self.model.decisions.is_empty() => true,
            "undo" => {
                let at = self.model.decisions.len().saturating_sub(rng.random_range(1..6));
                let allowed = self.model.decisions[at].is_undone || !self.model.is_built_on(at);
                let path = format!("/v1/moderation/decisions/{}/undo", self.model.decisions[at].id);
                self.moderator.send("POST", &path, &[], None).expect(if allowed { 200 } else { 409 });
                self.model.decisions[at].is_undone = allowed;
                allowed
            }
            _ => {
                let links = &[link, (link + rng.random_range(1..4)) % 4][..rng.random_range(1..=2)];
                let cases: Vec<String> = links.iter().map(|link| seen(&self.app, &self.codes[*link])).collect();
                let cases = ["cases[0]", "cases[1]"].into_iter().zip(cases.iter().map(String::as_str));
                let fields: Vec<_> = cases.chain([("decision", kind), ("reason", &reason)]).collect();
                self.post("decide", &fields, self.model.decide(kind, links, &reason))
            }
        };
        (kind, taken)
    }
}

#[test]
fn links_and_the_queue_follow_from_the_decisions_that_stand() {
    let mut played = BTreeSet::new();
    for seed in std::env::var("FUZZ_SEED").map_or(vec![17, 18], |seed| vec![seed.parse().unwrap()]) {
        let (mut game, mut rng) = (Game::new(), StdRng::seed_from_u64(seed));
        for number in 0..120 {
            let step = game.step(number, &mut rng);
            let (Game { app, model, codes, .. }, at) = (&game, format!("seed {seed}, step {number}: {step:?}"));
            assert_eq!(
                [0, 1, 2, 3].map(|n| app.visit(&codes[n]).status),
                [0, 1, 2, 3].map(|n| model.answer(n).0),
                "{at}"
            );
            let queued: BTreeSet<String> = (0..4).filter(|n| model.is_queued(*n)).map(|n| codes[n].clone()).collect();
            assert_eq!(BTreeSet::from_iter(game.moderator.codes(QUEUE)), queued, "{at}");
            if let Some(link) = (0..4).filter(|n| model.has_own_cause(*n)).choose(&mut rng) {
                let page = game.desk.page(&format!("/links/{}/qr", codes[link]));
                assert_eq!(
                    page.split("Reason: <bdi>").nth(1).unwrap().split('<').next().unwrap(),
                    model.answer(link).1,
                    "{at}"
                );
            }
            played.insert(step);
        }
    }
    assert_eq!(played.iter().filter(|(_, taken)| *taken).count(), 10);
    assert!(played.contains(&("undo", false)));
}
