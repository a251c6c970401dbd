use leptos::prelude::*;

use super::access::NewPassword;
use crate::{
    actions::account::ChangePassword,
    components::{Action, Field, Form, Panel},
    web::{Member, Screen, Section},
};

pub async fn show(Member(services, actor): Member) -> Screen {
    let bookmarklet = format!(
        "javascript:void(window.open('{}'+encodeURIComponent(location.href)+'&title='+encodeURIComponent(document.title)))",
        services.addresses().dashboard_url("/?url="),
    );
    let action = Action::of::<ChangePassword>();
    Screen::new(Section::Account, "Account", move || {
        view! {
            <header class="heading">
                <h1>"Account"</h1>
                <p class="hint wrap">{format!("{} · {}", actor.name, actor.role)}</p>
            </header>
            <Panel title="Password" lead="Changing it ends your sessions on other devices. API keys keep working.">
                <Form action class="stack narrow">
                    <input hidden autocomplete="username" value=actor.name />
                    <Field action name="current" label="Current password" kind="password"
                        autocomplete="current-password" required=true />
                    <NewPassword action label="New password" />
                    <div><button class="button primary">"Change password"</button></div>
                </Form>
            </Panel>
            <Panel title="Bookmarklet"
                lead="Drag this to your bookmarks bar. On any page, it opens the form with that page filled in.">
                <div><a class="button" href=bookmarklet>"Shorten with Linkwren"</a></div>
            </Panel>
        }
    })
}
