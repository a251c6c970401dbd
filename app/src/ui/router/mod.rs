//! The islands router. Links and forms fetch their page, and the one on screen is patched to match it.
//!
//! Leptos's own script for this leaves islands and removed attributes as they were, so a copy button would keep another
//! link's address. It also drops the button that was pressed, and says nothing when a request fails.

mod keys;
mod live;
mod morph;
mod screen;
mod ticks;
mod visit;

use std::cell::Cell;

use js_sys::Date;
use leptos::{ev, prelude::*, task::spawn_local};

pub use self::keys::KEEP_EARLY_KEYS;
use self::visit::{Cause, Failure, Post, Visit};

/// A button that is pressed again this soon was pressed twice, and not for the case that has come up meanwhile.
const SECOND_PRESS_MS: f64 = 250.0;

thread_local!(static ROUTER: Cell<Option<Navigation>> = const { Cell::new(None) });

#[derive(Clone, Copy)]
struct Navigation {
    /// What the visit that is under way is for.
    pending: RwSignal<Option<Cause>>,
    failure: RwSignal<Option<Failure>>,
    /// For screen readers, which would otherwise not hear that the page is another.
    title: RwSignal<String>,
    /// Only the latest visit is shown.
    started: StoredValue<u32>,
    /// The latest post, and when it was sent.
    posted: StoredValue<Option<(Post, f64)>>,
    /// It waits for a post, whose answer must be seen, or for a search, so that one browser runs one at a time.
    next: StoredValue<Option<Visit>>,
    waiting_keys: StoredValue<Vec<String>>,
    /// The address on screen, without its fragment, and whether typing led there.
    shown: StoredValue<(String, bool)>,
}

/// For an island that has called a server function itself.
pub fn navigate(to: &str) {
    match (ROUTER.get(), Visit::to(to, Cause::Link)) {
        (Some(router), Some(visit)) => router.start(visit),
        _ => _ = window().location().assign(to),
    }
}

impl Navigation {
    fn start(self, visit: Visit) {
        let earlier = self.posted.get_value().zip(visit.post.as_ref());
        let earlier = earlier.filter(|((earlier, _), post)| earlier.action == post.action);
        let is_second_press = earlier.as_ref().is_some_and(|((earlier, at), post)| {
            !post.choice.is_empty() && earlier.choice == post.choice && Date::now() - at < SECOND_PRESS_MS
        });
        match (self.pending.get_untracked(), visit.cause) {
            _ if is_second_press => return,
            (Some(Cause::Post), Cause::Post) if earlier.is_some() => return,
            (Some(Cause::Post), _) | (Some(Cause::Typing), Cause::Typing) => return self.next.set_value(Some(visit)),
            (_, Cause::Post) => self.posted.set_value(visit.post.clone().map(|post| (post, Date::now()))),
            _ => self.next.set_value(None),
        }
        self.started.update_value(|started| *started += 1);
        let ticket = self.started.get_value();
        self.pending.set(Some(visit.cause));
        screen::mark_busy(true);
        spawn_local(async move {
            let answer = visit.fetch().await;
            if self.started.get_value() == ticket {
                self.finish(&visit, answer);
            }
        });
    }

    fn finish(self, visit: &Visit, answer: Result<visit::Answer, Failure>) {
        self.failure.set(answer.as_ref().err().cloned());
        // A refusal, a question or a secret stays on the screen, and may be answered at once.
        if visit.cause == Cause::Post && !answer.as_ref().is_ok_and(|answer| answer.was_redirected) {
            self.next.set_value(None);
            self.posted.set_value(None);
        }
        if let Ok(answer) = answer {
            if answer.page.is_none() {
                let _ = window().location().assign(&answer.url);
                return;
            }
            let title_before = document().title();
            screen::show(visit, &answer, self.shown.get_value());
            self.shown.set_value((screen::address(), visit.cause == Cause::Typing));
            // Only on another screen could a second press decide something that was not meant.
            if visit.cause == Cause::Post && document().title() == title_before {
                self.posted.set_value(None);
            }
            self.title.set(document().title());
        }
        self.pending.set(None);
        screen::mark_busy(false);
        match self.next.try_update_value(Option::take).flatten() {
            Some(next) => self.start(next),
            None => self
                .waiting_keys
                .try_update_value(std::mem::take)
                .into_iter()
                .flatten()
                .for_each(|key| _ = self.on_key(key)),
        }
    }

    fn on_key(self, key: String) -> Option<()> {
        if self.pending.get_untracked().is_none() {
            return keys::press(&key);
        }
        keys::may_wait(&key).then(|| self.waiting_keys.update_value(|waiting| waiting.push(key)))
    }

    fn listen(self) {
        let take = move |event: &web_sys::Event, visit: Option<Visit>| {
            if let Some(visit) = visit.filter(|_| !event.default_prevented()) {
                event.prevent_default();
                self.start(visit);
            }
        };
        window_event_listener(ev::click, move |event| take(&event, Visit::of_click(&event)));
        window_event_listener(ev::submit, move |event| take(&event, Visit::of_submit(&event)));
        window_event_listener(ev::input, move |event| take(&event, Visit::of_input(&event)));
        window_event_listener(ev::popstate, move |event| {
            let is_another = screen::address() != self.shown.get_value().0 || self.pending.get_untracked().is_some();
            let cause = Cause::History { scroll: event.state().as_f64().unwrap_or(0.0) };
            take(&event, Visit::to(&screen::address(), cause).filter(|_| is_another));
        });
        window_event_listener(ev::keydown, move |event| {
            if keys::shortcut(&event).and_then(|key| self.on_key(key)).is_some() {
                event.prevent_default();
            }
        });
        // Back from a page that the browser was left to load.
        window_event_listener(ev::pageshow, move |event| {
            if event.persisted() {
                self.pending.set(None);
                screen::mark_busy(false);
            }
        });
    }
}

/// One on every page, outside its content.
#[island]
pub fn Router() -> impl IntoView {
    let router = Navigation {
        pending: RwSignal::new(None),
        failure: RwSignal::new(None),
        title: RwSignal::new(String::new()),
        started: StoredValue::new(0),
        posted: StoredValue::new(None),
        next: StoredValue::new(None),
        waiting_keys: StoredValue::new(Vec::new()),
        shown: StoredValue::new((String::new(), false)),
    };
    let has_stopped: RwSignal<bool> = RwSignal::new(false);
    Effect::new(move || {
        ROUTER.set(Some(router));
        router.shown.set_value((screen::address(), false));
        router.listen();
        screen::settle();
        let idle_since = move || router.pending.get_untracked().is_none().then(|| router.started.get_value());
        live::keep_current(idle_since, has_stopped);
        keys::take_early().into_iter().for_each(|key| _ = router.on_key(key));
    });
    Effect::new(move || router.title.with(|_| has_stopped.set(false)));
    let failure = move |Failure { message, needs_sign_in, visit }: Failure| {
        let was_filter = visit.cause == Cause::Filter;
        let close = move |_| {
            router.failure.set(None);
            was_filter.then(screen::reset_filters);
        };
        view! {
            <div class="failure" role="alert">
                <p>{message}</p>
                {needs_sign_in.then(|| view! { <a class="button" href="/login" target="_blank">"Sign in"</a> })}
                <button class="button" on:click=move |_| router.start(visit.clone())>"Try again"</button>
                <button class="button" on:click=close>"Close"</button>
            </div>
        }
    };
    let stopped =
        || view! { <p class="toast" role="status">"These figures have stopped updating. Load the page again."</p> };
    view! {
        <div class="loading" class:shown=move || router.pending.get().is_some()></div>
        <div class="unseen" aria-live="polite">{move || router.title.get()}</div>
        {move || router.failure.get().map(failure)}
        {move || has_stopped.get().then(stopped)}
    }
}
