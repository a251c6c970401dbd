//! The public report form. It needs no account.

use leptos::prelude::*;
use linkwren_domain::moderation::Category;
use linkwren_services::moderation::NewReport;
use serde::Deserialize;

use crate::{
    ui::{Field, Form, FormAction, Select, href},
    web::{FormOutcome, Page, Params, Problem, Section, request_context},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arrival {
    link: String,
    sent: String,
}

pub fn category_label(category: Category) -> &'static str {
    match category {
        Category::Phishing => "Phishing or fraud",
        Category::Malware => "Malware",
        Category::Spam => "Spam",
        Category::Trademark => "Trademark misuse",
        Category::Other => "Something else",
    }
}

pub async fn show(Params(arrival): Params<Arrival>) -> Page {
    if !arrival.sent.is_empty() {
        return Page::new(Section::Outside, "Report received", || {
            view! { <div class="card empty"><h1>"Thank you"</h1>
            <p>"A moderator will look at the link. You can close this page."</p></div> }
        });
    }
    let action = FormAction::of::<ReportLink>();
    let options =
        Category::ALL.iter().map(|category| (category.to_string(), category_label(*category).to_owned())).collect();
    Page::new(Section::Outside, "Report a link", move || {
        view! {
            <Form action class="card stack">
                <h1>"Report a link"</h1>
                <Field action name="link" label="Short link" value=arrival.link required=true />
                <Select name="category" label="What is wrong with it?" options
                    value=action.typed("category").unwrap_or_else(|| Category::Other.to_string()) />
                <Field action name="details" kind="textarea" label="Details (optional)" hint="Only moderators read this." />
                <button class="button primary">"Send report"</button>
            </Form>
        }
    })
}

#[server(prefix = "/fn", endpoint = "report_link")]
pub async fn report_link(
    link: String,
    category: Category,
    #[server(default)] details: String,
) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context
        .services
        .moderation
        .report(NewReport { link, category, details: Some(details) }, context.client.address)
        .await?;
    Ok(FormOutcome::redirect(href("/report", [("sent", "true")])))
}
