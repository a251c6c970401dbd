//! The range of days that figures cover. It lives in the URL.

use jiff::civil::Date;
use leptos::prelude::*;
use linkwren_domain::{Error, Result, analytics::DayRange};
use serde::Deserialize;

use super::{form::Hidden, format::href, parts::Tabs};

const PRESETS: [(&str, &str); 5] =
    [("7", "7 days"), ("30", "30 days"), ("90", "90 days"), ("365", "1 year"), ("all", "All")];
const DEFAULT_DAYS: i64 = 30;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct RangeParams {
    range: String,
    from: String,
    to: String,
}

impl RangeParams {
    fn is_custom(&self) -> bool {
        !self.from.is_empty() || !self.to.is_empty()
    }

    fn custom(&self) -> Result<DayRange> {
        let day = |typed: &str| {
            typed.parse::<Date>().map_err(|_| Error::invalid("from", "Give both days, such as 2030-12-31."))
        };
        DayRange::new(day(&self.from)?, day(&self.to)?)
    }

    /// The preset in force, unless a valid custom range is.
    fn preset(&self) -> Option<&'static str> {
        let known = PRESETS.iter().map(|(key, _)| *key).find(|key| *key == self.range);
        self.custom().is_err().then_some(known.unwrap_or("30"))
    }

    /// The first and last day. Both are open for "all".
    pub fn ends(&self, today: Date) -> (Option<Date>, Option<Date>) {
        let range = match self.preset() {
            None => self.custom().ok(),
            Some("all") => None,
            Some(days) => Some(DayRange::ending(today, days.parse().unwrap_or(DEFAULT_DAYS))),
        };
        (range.map(|range| range.from), range.map(|range| range.to))
    }

    pub fn pairs(&self) -> [(&'static str, &str); 3] {
        [("range", &self.range), ("from", &self.from), ("to", &self.to)]
    }
}

/// `keep` is another parameter of the page, which must survive a change of range.
#[component]
pub fn RangePicker(
    params: RangeParams,
    #[prop(into)] path: String,
    shown: DayRange,
    #[prop(default = ("", String::new()))] keep: (&'static str, String),
) -> impl IntoView {
    let preset = params.preset();
    let tabs = PRESETS
        .map(|(key, label)| (label, href(&path, [(keep.0, keep.1.as_str()), ("range", key)]), preset == Some(key)));
    let fault = params.custom().err().filter(|_| params.is_custom()).map(|error| error.message);
    let (from, to) =
        if fault.is_some() { (params.from, params.to) } else { (shown.from.to_string(), shown.to.to_string()) };
    let label = match preset {
        Some(_) => "Custom".to_owned(),
        None => format!("{} to {}", shown.from.strftime("%-d %b %Y"), shown.to.strftime("%-d %b %Y")),
    };
    let open = fault.is_some();
    view! {
        <div class="range">
            <Tabs label="Range" class="segments" tabs=tabs.to_vec() />
            <details class="menu" open=open>
                <summary class="button">{label}</summary>
                <form class="card stack" action=path autocomplete="off">
                    {(!keep.1.is_empty()).then(|| view! { <Hidden name=keep.0 value=keep.1.clone() /> })}
                    <label class="field"><span>"From"</span><input type="date" name="from" value=from required /></label>
                    <label class="field"><span>"To"</span><input type="date" name="to" value=to required /></label>
                    {fault.map(|fault| view! { <p class="fault" role="alert">{fault}</p> })}
                    <button class="button primary">"Show range"</button>
                </form>
            </details>
        </div>
    }
}
