//! A workspace's tags, which are renamed, merged and deleted here.

use leptos::prelude::*;
use linkwren_domain::{ErrorKind, links::Tag, text::count};
use linkwren_services::access::{Action, Resource, can};

use crate::{
    ui::{
        AskFirst, Confirm, Empty, Form, FormAction, Hidden, Icon, IconKind, Pager, Search, SearchBar, href, or_fault,
        scoped,
    },
    web::{CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, current_user, path_in},
};

/// Fewer than this need no search.
const MANY: usize = 10;

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let (tags, fault) = or_fault(services.links.counted_tags(&actor, &search.q, &search.cursor, None).await)?;
    let (first, next) = search.pages(&path_in(&actor, "/tags"), tags.next_cursor.as_deref());
    let edits = can(&actor, Action::EditLink, Resource::Workspace(actor.workspace.id));
    Ok(Page::new(Section::Links, "Tags", move || {
        let is_searched = tags.items.len() >= MANY || !search.q.is_empty() || first.is_some();
        let list = match tags.items {
            none if none.is_empty() && is_searched => {
                view! { <Empty title="No tag matches"><a href=scoped("/tags")>"Show them all"</a></Empty> }.into_any()
            }
            none if none.is_empty() => view! { <Empty title="No tags yet">"Give a link one in its settings."</Empty> }.into_any(),
            some => view! { <ul class="rows">{some.into_iter().enumerate().map(|(at, tag)| row(at, tag, edits)).collect_view()}</ul> }.into_any(),
        };
        view! {
            <header class="heading">
                <a class="back" href=scoped("/")><Icon kind=IconKind::Back />"Links"</a>
                <h1>"Tags"</h1>
            </header>
            <AskFirst action={FormAction::asking::<RenameTag>()} question="Merge these tags?" />
            <section class="card" aria-label="Tags">
                {is_searched.then(|| view! { <SearchBar label="Search tags" value=search.q fault /> })}
                {list}
            </section>
            <Pager first next />
        }
    }))
}

fn row(at: usize, Tag { name, links, clicks }: Tag, edits: bool) -> impl IntoView {
    let (action, tag) = (FormAction::asking::<RenameTag>(), name.clone());
    let typed = action.typed("name").filter(|_| action.typed("tag").as_ref() == Some(&name));
    let forms = edits.then(|| {
        let [renamed, deleted, label] = [(); 3].map(|()| tag.clone());
        view! {
            <Form action class="rename">
                <Hidden name="tag" value=renamed />
                <input name="name" value=typed placeholder="New name" aria-label=format!("New name for {label}") dir="auto" autocomplete="off" required />
                <button class="button">"Rename"</button>
            </Form>
            <Form action={FormAction::of::<DeleteTag>()}>
                <Hidden name="tag" value=deleted />
                <Confirm id=format!("delete-{at}") label="Delete" question=format!("Delete the tag “{tag}”?")
                    consequence=format!("It is taken off {}, and a share link of its figures stops working. The links stay.", count(links, "link"))>
                    <button class="button destroy">"Delete tag"</button>
                </Confirm>
            </Form>
        }
    });
    view! {
        <li class="row tag-row">
            <div class="row-text">
                <a class="clip strong" dir="auto" href=href(&scoped("/"), [("tag", name.as_str())])>{name.clone()}</a>
                <span class="hint">{format!("{} · {}", count(links, "link"), count(clicks, "click"))}</span>
            </div>
            {forms}
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "rename_tag")]
pub async fn rename_tag(tag: String, name: String, #[server(default)] confirmed: bool) -> Result<FormOutcome, Problem> {
    let ((services, actor), name) = (current_user()?, name.trim());
    Ok(match services.links.retag(&actor, &tag, Some(name), confirmed).await {
        Ok(done) if done.is_merged => {
            FormOutcome::notice(format!("Merged “{tag}” into “{name}” on {}.", count(done.links, "link")))
        }
        Ok(done) if done.links == 0 => FormOutcome::notice("Nothing was changed."),
        Ok(done) => FormOutcome::notice(format!("Renamed “{tag}” to “{name}” on {}.", count(done.links, "link"))),
        Err(error) if error.kind == ErrorKind::Conflict && error.field.is_some() => FormOutcome::Reveal(format!(
            "{error} The links of “{tag}” will get it instead, and cannot be told apart afterwards. A share link of “{tag}” stops working."
        )),
        Err(error) => return Err(error.into()),
    })
}

#[server(prefix = "/fn", endpoint = "delete_tag")]
pub async fn delete_tag(tag: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let done = services.links.retag(&actor, &tag, None, false).await?;
    Ok(FormOutcome::notice(format!("Took “{tag}” off {}.", count(done.links, "link"))))
}
