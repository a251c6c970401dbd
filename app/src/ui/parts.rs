use leptos::prelude::*;

/// A card with a heading.
#[component]
pub fn Panel(
    #[prop(into)] title: String,
    #[prop(optional, into)] lead: Option<String>,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="card panel">
            <header>
                <h2>{title}</h2>
                {lead.map(|lead| view! { <p class="hint">{lead}</p> })}
            </header>
            {children()}
        </section>
    }
}

/// On a page whose `data-live` parts the router is to keep current.
#[component]
pub fn Live() -> impl IntoView {
    view! { <span hidden data-refreshes=""></span> }
}

/// One on a page serves all its charts.
#[component]
pub fn ChartKeys() -> impl IntoView {
    view! { <span class="unseen scripted">"In a chart, the arrow keys move from one column to the next."</span> }
}

/// The box that selects a row. Its label is there to make the target larger.
#[component]
pub fn Tick(name: String, value: String, what: String, ticked: bool) -> impl IntoView {
    view! {
        <label class="tick">
            <input type="checkbox" data-select="" name=name value=value checked=ticked aria-label=format!("Select {what}") />
        </label>
    }
}

/// Stands where a list would be, and says what to do next.
#[component]
pub fn Empty(title: &'static str, children: Children) -> impl IntoView {
    view! {
        <div class="empty">
            <h2>{title}</h2>
            <p>{children()}</p>
        </div>
    }
}

/// Each tab is a label, a path and whether it is the current one.
#[component]
pub fn Tabs(label: &'static str, class: &'static str, tabs: Vec<(&'static str, String, bool)>) -> impl IntoView {
    let tab = |(text, path, current): (&'static str, String, bool)| {
        view! { <a href=path
        aria-current=current.then_some("page")>{text}</a> }
    };
    view! { <nav class=class aria-label=label>{tabs.into_iter().map(tab).collect_view()}</nav> }
}

/// Lists page by key, so there is a way on and a way to the start. Back is the browser's.
#[component]
pub fn Pager(first: Option<String>, next: Option<String>) -> impl IntoView {
    (first.is_some() || next.is_some()).then(|| {
        view! {
            <nav class="pager" aria-label="Pages">
                {first.map(|path| view! { <a class="button" href=path>"First page"</a> })}
                {next.map(|path| view! { <a class="button" href=path rel="next">"Next page"</a> })}
            </nav>
        }
    })
}

/// A row of a `.ranked` list, with a bar behind its label. The children are the label, of class `clip`.
#[component]
pub fn RankedRow(count: i64, most: i64, children: Children) -> impl IntoView {
    view! {
        <li>
            <meter aria-hidden="true" max=most.to_string() value=count.to_string()></meter>
            {children()}
            <span>{linkwren_domain::text::grouped(count)}</span>
        </li>
    }
}
