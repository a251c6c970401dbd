use std::sync::Mutex;

use crate::support::{App, User, at_once, eventually};

/// Each acknowledged link's code and destination.
pub type Acknowledged = Vec<(String, String)>;

/// Creates links on eight threads, and lets `disaster` strike once `enough` says so. It must end the server.
pub fn create_until(creator: &User, enough: impl Fn(usize) -> bool, disaster: impl FnOnce()) -> Acknowledged {
    let acknowledged = Mutex::new(Vec::new());
    let writer = |_| {
        let urls = (0..20_000).map(|_| format!("https://example.com/{:x}", rand::random::<u64>()));
        urls.map_while(|url| Some((creator.try_shorten(&url)?, url)))
            .for_each(|link| acknowledged.lock().unwrap().push(link));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| at_once(8, writer));
        eventually("links are being made", || enough(acknowledged.lock().unwrap().len()));
        disaster();
    });
    acknowledged.into_inner().unwrap()
}

pub fn lost(app: &App, acknowledged: &Acknowledged) -> usize {
    acknowledged.iter().filter(|(code, url)| app.visit(code).location() != url).count()
}
