//! Forms that keep what was typed and show an error beside its field. See [`crate::web::PostedForm`].

use leptos::{prelude::*, server_fn::ServerFn};
use linkwren_domain::Error;

use super::{copy::CopyButton, form_helpers::ForgetPost, format::as_raw_text};
use crate::web::{ONCE, PostedForm, new_token};

/// The server function that a form posts to.
#[derive(Clone, Copy)]
pub struct FormAction {
    name: &'static str,
    asks_first: bool,
}

impl FormAction {
    pub fn of<F: ServerFn>() -> Self {
        Self { name: F::PATH.trim_start_matches("/fn/"), asks_first: false }
    }

    /// For one that may answer with a question. Its form keeps what was typed while that is asked, and if it is cancelled.
    pub fn asking<F: ServerFn>() -> Self {
        Self { asks_first: true, ..Self::of::<F>() }
    }

    /// The post that this page answers, if it was to this function.
    pub fn posted(self) -> Option<PostedForm> {
        use_context::<PostedForm>().filter(|posted| posted.action == self.name)
    }

    /// What was in a field when the form was refused.
    pub fn typed(self, field: &str) -> Option<String> {
        let posted = self.posted().filter(|posted| self.asks_first || posted.outcome.is_err())?;
        posted.typed().find(|(name, _)| *name == field).map(|(_, value)| value.to_owned())
    }

    fn take_error(self, field: &str) -> Option<Error> {
        self.posted()?.take_error(|error| error.field.as_deref() == Some(field))
    }
}

/// Its token makes a repeated post do its work once. With `keeps`, the router leaves it alone while it is being edited.
#[component]
pub fn Form(
    action: FormAction,
    #[prop(optional)] class: Option<&'static str>,
    #[prop(optional)] keeps: bool,
    #[prop(optional)] has_file: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <form method="post" name=action.name class=class enctype=has_file.then_some("multipart/form-data")
            data-keep=(keeps && action.posted().is_none()).then_some("")>
            <Hidden name="_action" value=action.name />
            <Hidden name=ONCE value=new_token() />
            {children()}
        </form>
    }
}

#[component]
pub fn Hidden(name: &'static str, value: impl ToString) -> impl IntoView {
    view! { <input type="hidden" name=name value=value.to_string() /> }
}

/// `kind` is an input's type, or "textarea".
#[component]
pub fn Field(
    action: FormAction,
    name: &'static str,
    #[prop(into)] label: String,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional, into)] value: String,
    #[prop(optional, into)] hint: Option<String>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
) -> impl IntoView {
    let (id, note) = (format!("{}-{name}", action.name), format!("{}-{name}-note", action.name));
    // A password never goes back to the browser.
    let value = action.typed(name).filter(|_| kind != "password").unwrap_or(value);
    let fault = action.take_error(name).map(|error| error.message);
    let autofocus = fault.is_some() || (autofocus && value.is_empty());
    let invalid = fault.is_some().then_some("true");
    let described_by = (fault.is_some() || hint.is_some()).then(|| note.clone());
    let control = if kind == "textarea" {
        let text = as_raw_text(&value);
        view! {
            <textarea id=id.clone() name=name rows="3" dir="auto" placeholder=placeholder required=required
                autofocus=autofocus
                aria-invalid=invalid aria-describedby=described_by inner_html=text></textarea>
        }
        .into_any()
    } else {
        view! {
            <input id=id.clone() name=name type=kind value=value dir="auto" placeholder=placeholder
                autocomplete=autocomplete
                required=required autofocus=autofocus aria-invalid=invalid aria-describedby=described_by />
        }
        .into_any()
    };
    let note = match fault {
        Some(fault) => Some(view! { <p id=note class="fault" role="alert">{fault}</p> }.into_any()),
        None => hint.map(|hint| view! { <p id=note class="hint">{hint}</p> }.into_any()),
    };
    view! {
        <div class="field">
            <label for=id>{label}</label>
            {control}
            {note}
        </div>
    }
}

/// `options` are values and their labels. With `compact`, only screen readers get the label.
#[component]
pub fn Select(
    name: &'static str,
    label: &'static str,
    options: Vec<(String, String)>,
    #[prop(into)] value: String,
    #[prop(optional)] compact: bool,
) -> impl IntoView {
    let id = format!("select-{name}");
    let options = options
        .into_iter()
        .map(|(option, text)| view! { <option selected=option == value value=option.clone()>{text}</option> });
    view! {
        <div class="field">
            <label for=id.clone() class=compact.then_some("unseen")>{label}</label>
            <select id=id name=name>{options.collect_view()}</select>
        </div>
    }
}

/// A setting that is on or off, as a row with the button that changes it. The button sends `on`.
#[component]
pub fn Switch(is_on: bool, #[prop(into)] state: String, hint: &'static str, label: &'static str) -> impl IntoView {
    view! {
        <div class="switch">
            <p><strong>{state}</strong><span class="hint">{hint}</span></p>
            <button class="button" name="on" value=(!is_on).to_string()>{label}</button>
        </div>
    }
}

/// A button that first says what will happen. The children are the button that does it. Popovers need no script.
#[component]
pub fn Confirm(
    #[prop(into)] id: String,
    label: &'static str,
    #[prop(into)] question: String,
    #[prop(into)] consequence: String,
    children: Children,
) -> impl IntoView {
    let (opens, closes) = (id.clone(), id.clone());
    view! {
        <button type="button" class="button danger" popovertarget=opens>{label}</button>
        <div id=id popover="auto" role="alertdialog" class="dialog" aria-label=question.clone()>
            <h2>{question.clone()}</h2>
            <p>{consequence}</p>
            <div class="buttons">
                <button type="button" class="button" popovertarget=closes popovertargetaction="hide" autofocus>"Cancel"
                    </button>
                {children()}
            </div>
        </div>
    }
}

/// The secret that a form has just made, if it has.
#[component]
pub fn Revealed(action: FormAction, what: &'static str, advice: &'static str) -> impl IntoView {
    action.posted().and_then(|posted| posted.revealed()).map(|secret| {
        view! {
            <section class="result" role="status" aria-label=what>
                <div>
                    <code class="secret">{secret.clone()}</code>
                    <p class="hint">{advice}</p>
                </div>
                <CopyButton text=secret what=what.to_lowercase() prominent=true />
                <ForgetPost />
            </section>
        }
    })
}

/// For a form that answered with how far it would reach: says so, and offers to send it again, confirmed. The children
/// take the place of the button that does so.
#[component]
pub fn AskFirst(
    action: FormAction,
    #[prop(into)] question: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let posted = action.posted()?;
    let Some(impact) = posted.revealed() else {
        return posted.outcome.is_ok().then(|| view! { <ForgetPost /> }.into_any());
    };
    let fields = posted
        .typed()
        .map(|(name, value)| view! { <input type="hidden" name=name.to_owned() value=value.to_owned() /> });
    let confirm = || {
        view! { <button class="button destroy" name="confirmed" value="true" autofocus>"Confirm"</button> }.into_any()
    };
    let (fields, buttons) = (fields.collect_view(), children.map_or_else(confirm, |children| children()));
    let form = view! {
        <form method="post" class="banner caution stack" role="alertdialog" aria-label=question.clone()>
            {fields}
            <p class="wrap"><strong>{question.clone()}</strong>" "{impact}</p>
            <div class="buttons">
                {buttons}
                <button class="button" name="_cancel" data-key="escape">"Cancel"</button>
            </div>
            <ForgetPost />
        </form>
    };
    Some(form.into_any())
}
