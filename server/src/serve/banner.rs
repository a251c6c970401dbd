//! What the operator reads at start-up.

use anyhow::Result;
use linkwren_domain::urls::origin;
use linkwren_services::screening::ScreeningStatus;

use crate::{
    http::assets,
    output::print_line,
    settings::{NodeRole, Settings},
};

pub fn print(settings: &Settings, setup_link: Option<&str>) -> Result<()> {
    let urls = &settings.urls;
    let mut text = format!("Linkwren {} is listening on {}\n\n", env!("CARGO_PKG_VERSION"), settings.listen);
    if settings.runs(NodeRole::Redirect) {
        text += &format!("  Short links  {}\n", origin(&urls.short));
    }
    if settings.runs(NodeRole::Web) {
        text += &format!(
            "  Dashboard    {dashboard}\n  API          {api}\n\n\
             Make a link, with a key from the dashboard or from `linkwren key add EMAIL`:\n  \
             curl {api}/links -H \"Authorization: Bearer $KEY\" -H 'Content-Type: application/json' \
             -d '{{\"long_url\": \"https://example.com/\"}}'\n\n",
            dashboard = origin(&urls.dashboard),
            api = urls.api_url("/v1"),
        );
        text += &if settings.is_local() {
            format!(
                "From another machine, run `ssh -L {port}:127.0.0.1:{port} THIS_MACHINE` and open the same address.\n\
                 To serve the public, set `listen`, `dashboard_url` and `short_url`.\n",
                port = settings.listen.port(),
            )
        } else {
            "From another machine, open the dashboard by its name. Any other name reaches the short host.\n".to_owned()
        };
        if !assets::hydrates() {
            text += "\nThis build has no wasm, so the dashboard is server-rendered only: no copy buttons or live hints.\n\
                     For those, run `rustup target add wasm32-unknown-unknown` and build again.\n";
        }
    }
    let screening = &settings.screening.config;
    if settings.runs(NodeRole::Web) && screening.feeds.is_empty() && screening.google.is_empty() && !settings.is_demo {
        text += "\nNo threat feed or screening service is configured, so known phishing pages can be shortened.\n\
                 Add one or both of these lines to linkwren.toml (their terms are in docs/moderation.md):\n";
        text.extend(ScreeningStatus::SUGGESTION.lines().map(|line| format!("  {line}\n")));
    }
    if let Some(link) = setup_link {
        text += &format!("\nThere is no account yet. Open this one-time link to create the first admin:\n  {link}\n");
    }
    if settings.redirect_max_age > 60 {
        tracing::warn!(
            "redirect_max_age is {0}: browsers may follow a link for {0} s after its takedown, and those clicks are not counted",
            settings.redirect_max_age,
        );
    }
    print_line(text)
}
