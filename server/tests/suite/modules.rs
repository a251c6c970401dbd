//! No module imports another that imports it, directly or by way of others.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use syn::{UseTree, visit::Visit};

type ModulePath = Vec<String>;
/// For each module, the siblings that it, or anything inside it, uses.
type Graph = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// Every path that a file names, with `use` trees flattened.
#[derive(Default)]
struct Paths(Vec<ModulePath>);

impl Paths {
    fn flatten(&mut self, prefix: &[String], tree: &UseTree) {
        let longer = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.flatten(&longer(&path.ident), &path.tree),
            UseTree::Group(group) => group.items.iter().for_each(|item| self.flatten(prefix, item)),
            UseTree::Name(name) => self.0.push(longer(&name.ident)),
            UseTree::Rename(name) => self.0.push(longer(&name.ident)),
            UseTree::Glob(_) => self.0.push(prefix.to_vec()),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.flatten(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    /// Modules written inline are tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

/// Adds each module under `folder`, with the paths into its own crate that it names, made absolute.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<ModulePath, Vec<ModulePath>>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let name = file.file_stem().unwrap().to_string_lossy().into_owned();
        let module = if name == "mod" || name == "lib" { parent.to_vec() } else { [parent, &[name]].concat() };
        if file.is_dir() {
            read_modules(&file, &module, modules);
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
            let named = paths.0.iter().filter_map(|path| absolute(&module, path)).collect();
            modules.insert(module, named);
        }
    }
}

fn absolute(module: &[String], path: &[String]) -> Option<ModulePath> {
    let levels_up = path.iter().take_while(|segment| *segment == "super").count();
    match path.first()?.as_str() {
        "crate" => Some(path[1..].to_vec()),
        "self" => Some([module, &path[1..]].concat()),
        "super" => Some([&module[..module.len() - levels_up], &path[levels_up..]].concat()),
        _ => None,
    }
}

fn sibling_graph(source: &Path) -> Graph {
    let (mut modules, mut graph) = (BTreeMap::new(), Graph::new());
    read_modules(source, &[], &mut modules);
    for (module, paths) in &modules {
        for path in paths {
            let shared = std::iter::zip(module, path).take_while(|(ours, theirs)| ours == theirs).count();
            let (Some(from), Some(name)) = (module.get(..=shared), path.get(shared)) else { continue };
            // The name may be one that the parent exports from a sibling.
            let exports = modules[&module[..shared]].iter().filter(|export| export.starts_with(&module[..shared]));
            let origins = exports.filter(|export| export.last() == Some(name));
            for to in origins.chain([path]).filter_map(|origin| origin.get(..=shared)) {
                if modules.contains_key(to) && to != from {
                    graph.entry(from.to_vec()).or_default().insert(to.to_vec());
                }
            }
        }
    }
    graph
}

/// What is left once everything that leads into no circle, or out of none, is taken away.
fn circles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.retain(|module, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && before.values().any(|used| used.contains(module))
        });
        if graph == before {
            return graph;
        }
    }
}

#[test]
fn no_modules_import_each_other() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let crates = std::fs::read_dir(root.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let folders = crates.chain([root.join("app"), root.join("server")]);
    let found: Vec<_> = folders.flat_map(|folder| circles(sibling_graph(&folder.join("src")))).collect();
    assert_eq!(found, []);
}

#[test]
fn a_circle_is_found_even_through_a_parent() {
    let folder = tempfile::tempdir().unwrap();
    for (name, source) in [
        ("lib.rs", "mod a; mod b; mod c; pub use self::a::A;"),
        ("a.rs", "fn f() { super::b::g() }"),
        ("b.rs", "use crate::{A, c::C};"),
        ("c.rs", ""),
    ] {
        std::fs::write(folder.path().join(name), source).unwrap();
    }
    assert_eq!(circles(sibling_graph(folder.path())).into_keys().collect::<Vec<_>>(), [["a"], ["b"]]);
}
