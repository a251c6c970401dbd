//! Figures and their chart, for a link or for many.

use leptos::prelude::*;
use linkwren_domain::{stats::Stats, text::grouped};

use crate::components::{Chart, columns_by_day, zone_name};

/// `advice` says what to do about having no clicks.
#[component]
pub fn Analytics(stats: Stats, advice: Option<AnyView>) -> impl IntoView {
    view! {
        <section class="card analytics" aria-label="Clicks">
            <dl class="headlines"><div><dt>"Clicks"</dt><dd><strong>{grouped(stats.clicks)}</strong></dd></div></dl>
            {advice.map(|advice| view! { <p class="banner">{advice}</p> })}
            <Chart columns=columns_by_day(&stats.days) />
        </section>
        <p class="hint">{format!("Days are cut in {}.", zone_name())}</p>
    }
}
