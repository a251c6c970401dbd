//! The range of days that figures cover. It lives in the URL.

use jiff::civil::Date;
use leptos::prelude::*;
use linkwren_domain::{Error, Result, analytics::DayRange};
use linkwren_services::analytics::Days;
use serde::Deserialize;

use super::{address::Address, parts::Tabs};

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

    pub fn days(&self) -> Days {
        match (self.custom(), self.preset()) {
            (Ok(range), _) => Days::Between(Some(range.from), Some(range.to)),
            (_, Some("all")) => Days::Between(None, None),
            (_, preset) => Days::Last(preset.and_then(|days| days.parse().ok()).unwrap_or(DEFAULT_DAYS)),
        }
    }

    pub fn pairs(&self) -> [(&'static str, &str); 3] {
        [("range", &self.range), ("from", &self.from), ("to", &self.to)]
    }
}

pub fn range_in_words(range: DayRange) -> String {
    format!("{} to {}", range.from.strftime("%-d %b %Y"), range.to.strftime("%-d %b %Y"))
}

/// All else in `address` survives a change of range.
#[component]
pub fn RangePicker(params: RangeParams, address: Address, shown: DayRange) -> impl IntoView {
    let (preset, address) = (params.preset(), address.without(&["range", "from", "to"]));
    let tabs = PRESETS.map(|(key, label)| (label, address.with([("range", key)]).href(), preset == Some(key)));
    let fault = params.custom().err().filter(|_| params.is_custom()).map(|error| error.message);
    let (from, to) =
        if fault.is_some() { (params.from, params.to) } else { (shown.from.to_string(), shown.to.to_string()) };
    let label = match preset {
        Some(_) => "Custom".to_owned(),
        None => range_in_words(shown),
    };
    let open = fault.is_some();
    view! {
        <div class="range">
            <Tabs label="Range" class="segments" tabs=tabs.to_vec() />
            <details class="menu" open=open>
                <summary class="button">{label}</summary>
                <form class="card stack" action=address.path.clone() autocomplete="off">
                    {address.hidden_fields()}
                    <label class="field"><span>"From"</span><input type="date" name="from" value=from required /></label>
                    <label class="field"><span>"To"</span><input type="date" name="to" value=to required /></label>
                    {fault.map(|fault| view! { <p class="fault" role="alert">{fault}</p> })}
                    <button class="button primary">"Show range"</button>
                </form>
            </details>
        </div>
    }
}
