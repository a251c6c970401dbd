//! A form that is posted again does its work once, and gets the same answer.
//!
//! Answers are kept in this process's memory alone, since some are secrets that must be stored nowhere.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, LazyLock, Mutex, PoisonError},
    time::{Duration, Instant},
};

use axum::body::Bytes;
use linkwren_domain::{Error, ErrorKind, Result, ids::AccountId};
use linkwren_services::accounts::SignIn;

use super::context::RequestContext;

/// The field that holds a form's token.
pub const ONCE: &str = "_once";
const KEPT_FOR: Duration = Duration::from_secs(3600);
/// Long enough for a second press. Later, a repeat must not stand in for a code that works once.
const SIGN_IN_KEPT_FOR: Duration = Duration::from_secs(20);
const MOST_KEPT: usize = 10_000;
const LONGEST_KEPT: usize = 4096;

type Key = [u8; 32];

struct Answer {
    json: Bytes,
    asked_by: Option<AccountId>,
    /// The browser may have dropped the first answer, and the cookie with it.
    signed_in: Option<(SignIn, Instant)>,
}

/// It is locked while the work is under way.
type Slot = Arc<tokio::sync::Mutex<Option<Answer>>>;

#[derive(Default)]
struct Recent {
    slots: HashMap<Key, Slot>,
    oldest_first: VecDeque<(Instant, Key)>,
}

static RECENT: LazyLock<Mutex<Recent>> = LazyLock::new(Mutex::default);

/// Unless a repeat is waiting for it. So refusals, which anyone can cause, push no answer out.
fn free_slot(key: Key) {
    let Recent { slots, oldest_first } = &mut *RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    if slots.get(&key).is_some_and(|slot| Arc::strong_count(slot) == 2) {
        slots.remove(&key);
        oldest_first.iter().rposition(|(_, other)| *other == key).map(|at| oldest_first.remove(at));
    }
}

fn slot(key: Key) -> Slot {
    let Recent { slots, oldest_first } = &mut *RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    while let Some((_, old)) = oldest_first.pop_front_if(|(at, _)| at.elapsed() > KEPT_FOR || slots.len() >= MOST_KEPT)
    {
        slots.remove(&old);
    }
    let add = || {
        oldest_first.push_back((Instant::now(), key));
        Slot::default()
    };
    slots.entry(key).or_insert_with(add).clone()
}

pub fn new_token() -> String {
    format!("{:032x}", rand::random::<u128>())
}

/// Of all the fields, so that a form which was edited meanwhile is another post. `None` if they have no token.
pub fn repeat_key(action: &str, fields: &[u8]) -> Option<Key> {
    let has_token = url::form_urlencoded::parse(fields).any(|(name, token)| name == ONCE && !token.is_empty());
    has_token.then(|| linkwren_services::digest([action.as_bytes(), b"\0", fields].concat()))
}

/// A refusal is not kept, so it can be tried again.
pub async fn once(
    key: Option<Key>,
    context: RequestContext,
    work: impl Future<Output = Result<Bytes>> + Send + 'static,
) -> Result<Bytes> {
    let Some(key) = key else { return work.await };
    let (mut kept, asked_by) = (slot(key).lock_owned().await, context.actor().ok().map(|actor| actor.id));
    match &*kept {
        Some(Answer { json, signed_in: Some((sign_in, at)), .. }) if at.elapsed() < SIGN_IN_KEPT_FOR => {
            return context.sign_in(sign_in.clone()).await.map(|()| json.clone());
        }
        Some(answer) if answer.asked_by == asked_by && (asked_by.is_some() || answer.signed_in.is_none()) => {
            return Ok(answer.json.clone());
        }
        _ => {}
    }
    // As a task, since a browser hangs up on the first post when it sends the second.
    let task = tokio::spawn(async move {
        let answer = work.await;
        match &answer {
            Ok(json) if json.len() <= LONGEST_KEPT => {
                *kept = Some(Answer {
                    json: json.clone(),
                    asked_by,
                    signed_in: context.newly_signed_in().map(|it| (it, Instant::now())),
                });
            }
            _ if kept.is_none() => free_slot(key),
            _ => {}
        }
        answer
    });
    task.await.unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "The form could not be handled.")))
}
