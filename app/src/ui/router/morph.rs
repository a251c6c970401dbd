//! Makes an element the same as a fresh one by the smallest changes, so that focus, ticks and typed text stay.

use std::collections::{HashMap, VecDeque};

use js_sys::{Function, Reflect};
use leptos::prelude::window;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlFormElement, HtmlInputElement, Node};

use crate::ui::dom;

const ISLAND: &str = "leptos-island";

/// Siblings that agree in this are the same thing. A row is known by its id, so that no tick passes to another.
fn identity(node: &Node) -> String {
    let Some(element) = node.dyn_ref::<Element>() else { return node.node_name() };
    let name = element.local_name();
    let attribute = |name: &str| element.get_attribute(name).unwrap_or_default();
    if name == ISLAND {
        // One with other properties must wake afresh, unless it holds what someone is typing.
        let keeps = element.first_element_child().is_some_and(|root| root.has_attribute("data-keep"));
        return attribute("data-component") + &if keeps { String::new() } else { attribute("data-props") };
    }
    // A tick's name is its place in the list, which can change.
    let (class, label) = (attribute("class"), element.get_attribute("aria-label").unwrap_or_else(|| attribute("name")));
    [name, attribute("id"), label, class.split(' ').next().unwrap_or_default().to_owned()].join("\n")
}

fn children(parent: &Node) -> Vec<Node> {
    std::iter::successors(parent.first_child(), Node::next_sibling).collect()
}

fn wake_islands(added: &Element) -> Option<()> {
    let wake: Function = Reflect::get(&window(), &"__hydrateIsland".into()).ok()?.dyn_into().ok()?;
    let own = Some(added.clone()).filter(|added| added.local_name() == ISLAND);
    for island in own.into_iter().chain(dom::within(added, ISLAND)) {
        wake.call2(&window(), &island, &island.get_attribute("data-component")?.into()).ok()?;
    }
    Some(())
}

/// It takes what it needs out of `new`.
pub fn morph_children(old: &Node, new: &Node) -> Option<()> {
    let mut unmatched: HashMap<String, VecDeque<Node>> = HashMap::new();
    children(old).into_iter().for_each(|child| unmatched.entry(identity(&child)).or_default().push_back(child));
    let partner = |child: Node| (unmatched.get_mut(&identity(&child)).and_then(VecDeque::pop_front), child);
    let pairs: Vec<(Option<Node>, Node)> = children(new).into_iter().map(partner).collect();
    // First, so that what stays need not move, which would take its focus.
    unmatched.values().flatten().for_each(|child| _ = old.remove_child(child));
    let mut next = old.first_child();
    for (kept, fresh) in pairs {
        let node = kept.as_ref().unwrap_or(&fresh);
        if next.as_ref() == Some(node) {
            next = node.next_sibling();
        } else {
            old.insert_before(node, next.as_ref()).ok()?;
        }
        let _ = match &kept {
            Some(kept) => morph(kept, &fresh),
            None => fresh.dyn_ref().and_then(wake_islands),
        };
    }
    Some(())
}

/// Its hidden fields say what the others held at first, and must not move on while those are being edited. One that
/// was refused is not marked.
fn is_being_edited(form: &Element) -> bool {
    !form.has_attribute("data-keep")
        || dom::within::<HtmlInputElement>(form, "input").iter().any(|field| field.value() != field.default_value())
}

pub fn morph(old: &Node, new: &Node) -> Option<()> {
    if old.is_equal_node(Some(new)) {
        return Some(());
    }
    let (Some(element), Some(fresh)) = (old.dyn_ref::<Element>(), new.dyn_ref::<Element>()) else {
        old.set_node_value(new.node_value().as_deref());
        return Some(());
    };
    if element.local_name() == ISLAND || (fresh.has_attribute("data-keep") && is_being_edited(element)) {
        return Some(());
    }
    // A field that was typed in and put back must follow the server again.
    element.dyn_ref::<HtmlFormElement>().filter(|_| fresh.has_attribute("data-keep")).map(HtmlFormElement::reset);
    let names = element.get_attribute_names().concat(&fresh.get_attribute_names());
    for name in names.iter().filter_map(|name| name.as_string()) {
        match fresh.get_attribute(&name) {
            value if value == element.get_attribute(&name) => {}
            Some(value) => element.set_attribute(&name, &value).ok()?,
            // Whoever unfolded it is still reading.
            None if name == "open" => {}
            None => element.remove_attribute(&name).ok()?,
        }
    }
    morph_children(old, new)
}
