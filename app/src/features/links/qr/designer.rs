//! Choosing how a code looks. The choices live in the address, so that they can be passed on.

use leptos::prelude::*;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    analytics::Source,
    domains::{DomainFile, DomainTable},
    links::LinkView,
};
use linkwren_services::{
    Services,
    qr_codes::{QrOptions, QrPlan},
};
use serde::Deserialize;

use crate::ui::{Address, Icon, IconKind, Select, link_path};

const CORRECTIONS: [(&str, &str); 5] =
    [("", "Automatic"), ("L", "Low, 7%"), ("M", "Medium, 15%"), ("Q", "Quartile, 25%"), ("H", "High, 30%")];
const MARGINS: [(&str, &str); 4] = [("", "Standard"), ("2", "Narrow"), ("0", "None"), ("8", "Wide")];
const LOGOS: [(&str, &str); 2] = [("", "None"), ("true", "The domain's")];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Look {
    correction: String,
    margin: String,
    color: String,
    background: String,
    logo: String,
}

impl Look {
    /// Whatever is downloaded here counts its scans apart.
    pub(super) fn options(&self) -> Result<QrOptions> {
        let given = |text: &String| (!text.is_empty()).then(|| text.clone());
        let margin = given(&self.margin).map(|margin| margin.parse::<u32>()).transpose();
        Ok(QrOptions {
            source: Source::Qr,
            correction: given(&self.correction),
            margin: margin.map_err(|_| Error::invalid("margin", "Give the margin as a number of modules."))?,
            color: given(&self.color),
            background: given(&self.background),
            logo: self.logo == "true",
        })
    }

    fn pairs(&self) -> [(&'static str, &str); 5] {
        [
            ("correction", &self.correction),
            ("margin", &self.margin),
            ("color", &self.color),
            ("background", &self.background),
            ("logo", &self.logo),
        ]
    }

    pub(super) fn address(&self, path: String) -> Address {
        Address::new(path, self.pairs())
    }
}

pub(super) fn has_logo(domains: &DomainTable, link: &LinkView) -> bool {
    domains.get(link.domain).is_some_and(|domain| domain.files.contains(&DomainFile::Logo))
}

pub(super) struct Design {
    look: Look,
    /// Or why the choices will not do.
    plan: Result<QrPlan, String>,
    offers_logo: bool,
}

impl Design {
    pub async fn load(services: &Services, actor: &Actor, links: &[LinkView], look: Look) -> Result<Self> {
        let plan = match async { services.qr_codes.plan(actor, links, &look.options()?).await }.await {
            Err(error) if error.kind == ErrorKind::Invalid => Err(error.message),
            plan => Ok(plan?),
        };
        let domains = services.domains.table().await;
        Ok(Self { offers_logo: links.iter().any(|link| has_logo(&domains, link)) || !look.logo.is_empty(), look, plan })
    }

    pub fn look(&self) -> &Look {
        &self.look
    }
}

/// A label, an address, and whether it is of SVG.
pub(super) type Offer = (&'static str, String, bool);

/// `here` is the page's address without the choices.
#[component]
pub(super) fn Designer(
    design: Design,
    shown: LinkView,
    here: Address,
    heading: String,
    advice: String,
    offers: Vec<Offer>,
) -> impl IntoView {
    let Design { look, plan, offers_logo } = design;
    let is_open = look.pairs().iter().any(|(_, value)| !value.is_empty());
    let options = |pairs: &[(&str, &str)]| {
        pairs.iter().map(|(value, label)| ((*value).to_owned(), (*label).to_owned())).collect()
    };
    let color = |name: &'static str, label: &'static str, value: &str, default: &str| {
        let value = format!("#{}", if value.is_empty() { default } else { value.trim_start_matches('#') });
        view! { <label class="field"><span>{label}</span><input type="color" name=name value=value /></label> }
    };
    let (picture, text) = match plan {
        Err(fault) => {
            (None, view! { <h2>"This code cannot be made"</h2><p class="fault" role="alert">{fault}</p> }.into_any())
        }
        Ok(QrPlan { min_millimetres, only_svg }) => {
            let offers =
                offers.into_iter().filter(|(.., is_svg)| *is_svg || only_svg.is_none()).map(|(label, target, _)| {
                    view! { <a class="button" href=target download=""><Icon kind=IconKind::Download />{label}</a> }
                });
            let offers = offers.collect_view();
            let margin = if look.margin.parse().is_ok_and(|modules: u32| modules < 4) {
                " Leave a light border around it."
            } else {
                ""
            };
            let size = format!(
                "Print it at least {min_millimetres} mm wide, and 1 cm wide for each 10 cm that people stand away.{margin}"
            );
            let text = view! {
                <h2>{heading}</h2>
                <p class="hint">{advice}</p>
                <p>{size}</p>
                {only_svg.map(|why| view! { <p class="hint">{why}</p> })}
                <div class="buttons">{offers}</div>
            };
            (Some(look.address(link_path(&shown, "/qr.svg")).href()), text.into_any())
        }
    };
    view! {
        <section class="card qr">
            {match picture {
                Some(picture) => view! { <img src=picture width="240" height="240" alt=format!("QR code for {}", shown.short_url) /> }.into_any(),
                None => view! { <div class="no-picture"></div> }.into_any(),
            }}
            <div class="stack">{text}</div>
            <details class="fold" open=is_open>
                <summary>"Change how it looks"</summary>
                <form class="look" action=here.path.clone() autocomplete="off">
                    {here.hidden_fields()}
                    {color("color", "Colour", &look.color, "000000")}
                    {color("background", "Background", &look.background, "ffffff")}
                    <Select name="margin" label="Margin" options=options(&MARGINS) value=look.margin.clone() />
                    <Select name="correction" label="Error correction" options=options(&CORRECTIONS) value=look.correction.clone() />
                    {offers_logo.then(|| view! { <Select name="logo" label="Logo" options=options(&LOGOS) value=look.logo.clone() /> })}
                    <button class="button unhydrated">"Apply"</button>
                </form>
            </details>
        </section>
    }
}
