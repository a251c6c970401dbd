//! One account, as an admin sees it.

use leptos::prelude::*;
use serde::Deserialize;

use super::{Page, people::RoleSelect};
use crate::{
    actions::people::{HandOverLinks, IssueResetLink, SetDeactivated, SetRole},
    components::{Action, Ago, Confirm, Field, Form, Hidden, Panel, Revealed},
    islands::{Glyph, Icon},
    web::{Member, Params, Screen, Section},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Who {
    email: String,
}

pub async fn show(Member(services, actor): Member, Params(who): Params<Who>) -> Page {
    let account = services.account(&actor, &who.email).await?;
    let (reset, hand_over) = (Action::of::<IssueResetLink>(), Action::of::<HandOverLinks>());
    Ok(Screen::new(Section::People, account.email.clone(), move || {
        let email = StoredValue::new(account.email);
        let whose = move || view! { <Hidden name="email" value=email.get_value() /> };
        let access = if account.deactivated {
            view! { <button class="button" name="deactivated" value="false">"Reactivate"</button> }.into_any()
        } else {
            view! {
                <Confirm id="deactivate" label="Deactivate" question=format!("Deactivate {}?", email.get_value())
                    consequence="Their sessions end and their API keys stop. Their links keep working. You can undo this.">
                    <button class="button destroy" name="deactivated" value="true">"Deactivate account"</button>
                </Confirm>
            }
            .into_any()
        };
        view! {
            <header class="heading">
                <a class="back" href="/people"><Icon glyph=Glyph::Back />"People"</a>
                <h1 class="wrap">{email.get_value()}</h1>
                <p class="hint">"Joined "<Ago at=account.created_at />{account.deactivated.then_some(" · deactivated")}</p>
            </header>
            <Revealed action=reset what="Reset link"
                advice="Send this link yourself. It works once, for 24 hours, and will not be shown again." />
            <Panel title="Role">
                <Form action={Action::of::<SetRole>()} class="inline">
                    {whose()}
                    <RoleSelect value=account.role.as_str() />
                    <button class="button">"Save role"</button>
                </Form>
            </Panel>
            <Panel title="Password" lead="Their password works until they use the link to choose a new one.">
                <Form action=reset>{whose()}<button class="button">"Make a reset link"</button></Form>
            </Panel>
            <Panel title="Links" lead="Give all their links, with their tags and clicks, to another account. Visitors notice nothing.">
                <Form action=hand_over class="inline">
                    {whose()}
                    <Field action=hand_over name="to" label="New owner's email" kind="email" required=true />
                    <button class="button">"Hand over links"</button>
                </Form>
            </Panel>
            <Panel title="Access" lead="A deactivated account cannot sign in or use its keys. Its links keep working.">
                <Form action={Action::of::<SetDeactivated>()}>{whose()}{access}</Form>
            </Panel>
        }
    }))
}
