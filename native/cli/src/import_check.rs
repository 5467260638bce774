//! Fails if the modules of a crate import each other in a circle.
//!
//! Modules that have the same parent are compared, each together with all that is below it. A module may import from its
//! own parent, since that is how a large type is spread over the files of a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use antigen_base::{SourceText, files};
use syn::UseTree;
use syn::visit::{self, Visit};

/// The names between the `::` of a path.
type Names = Vec<String>;

/// Every path that a file names outside its tests.
#[derive(Default)]
struct Paths {
    all: Vec<Names>,
    /// Those of `use`, by the name that each brings.
    imported: BTreeMap<String, Names>,
}

impl Paths {
    fn add(&mut self, start: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [start, &[name.to_string()]].concat();
        let (path, name) = match tree {
            UseTree::Path(step) => return self.add(&with(&step.ident), &step.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.add(start, item)),
            UseTree::Glob(_) => return self.all.push(start.to_vec()),
            UseTree::Name(name) => (with(&name.ident), &name.ident),
            UseTree::Rename(rename) => (with(&rename.ident), &rename.rename),
        };
        self.all.push(path.clone());
        self.imported.insert(name.to_string(), path);
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.all.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }
}

struct Crate(BTreeMap<Names, Paths>);

impl Crate {
    /// Each file is given by its name below `src`, and its text.
    fn of<S: AsRef<str>>(sources: impl IntoIterator<Item = (S, S)>) -> Self {
        let read = |(file, source): (S, S)| {
            let names = file.as_ref().trim_end_matches(".rs").split('/');
            let module: Names = names.filter(|it| !["lib", "main", "mod"].contains(it)).map(str::to_owned).collect();
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(source.as_ref()).unwrap());
            (module, paths)
        };
        Self(sources.into_iter().map(read).filter(|(module, _)| !module.contains(&"tests".to_owned())).collect())
    }

    /// The module that defines what `path` means in the module `from`. That is `from` itself for another crate's path.
    fn definer(&self, from: &[String], path: &[String]) -> Names {
        let Some((first, rest)) = path.split_first() else { return from.to_vec() };
        let child = [from, &path[..1]].concat();
        match first.as_str() {
            "crate" => self.definer(&[], rest),
            "super" => self.definer(&from[..from.len() - 1], rest),
            "self" => self.definer(from, rest),
            _ if self.0.contains_key(&child) => self.definer(&child, rest),
            _ => match self.0[from].imported.get(first).filter(|origin| origin[0] != *first) {
                Some(origin) => self.definer(from, &[origin, rest].concat()),
                None => from.to_vec(),
            },
        }
    }

    /// Each import that is part of a circle.
    fn circles(&self) -> Vec<String> {
        let mut imports: BTreeMap<(Names, Names), BTreeSet<&str>> = BTreeMap::new();
        for (from, paths) in &self.0 {
            for path in &paths.all {
                let to = self.definer(from, path);
                if let Some(fork) = from.iter().zip(&to).position(|(one, other)| one != other) {
                    let pair = (from[..=fork].to_vec(), to[..=fork].to_vec());
                    imports.entry(pair).or_default().extend(path.last().map(String::as_str));
                }
            }
        }
        let reaches = |start: &Names, goal: &Names| {
            let (mut waiting, mut seen) = (vec![start], BTreeSet::new());
            while let Some(next) = waiting.pop() {
                waiting.extend(imports.keys().filter(|(from, to)| from == next && seen.insert(to)).map(|(_, to)| to));
            }
            seen.contains(goal)
        };
        let circular = imports.iter().filter(|((from, to), _)| reaches(to, from));
        circular.map(|((from, to), names)| format!("{} -> {} {names:?}", from.join("::"), to.join("::"))).collect()
    }
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let native = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let all = files::list(&native).unwrap();
    let folders: Vec<&str> = all.iter().filter_map(|file| file.strip_suffix("/Cargo.toml")).collect();
    assert!(folders.contains(&"judges/faults"));
    let mut circles = Vec::new();
    for folder in folders {
        let read = |file: &String| {
            let name = file.strip_prefix(&format!("{folder}/src/")).filter(|it| it.ends_with(".rs"))?;
            Some((name.to_owned(), SourceText::read(&native.join(file)).unwrap().text))
        };
        circles.extend(Crate::of(all.iter().filter_map(read)).circles().iter().map(|it| format!("{folder}: {it}")));
    }
    assert!(circles.is_empty(), "These imports form a circle:\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_re_exports_and_folders_but_not_through_tests_or_parents() {
    let circles = |of_c: &str| {
        let sources = [
            ("lib.rs", "pub use a::A;"),
            ("a.rs", "use crate::b::{B, inner::f};"),
            ("b/mod.rs", "use inner::f;"),
            ("b/inner.rs", "use super::B; fn f() { crate::c::g() }"),
            ("c.rs", of_c),
        ];
        Crate::of(sources).circles()
    };
    assert_eq!(circles("use crate::A;"), [r#"a -> b {"B", "f"}"#, r#"b -> c {"g"}"#, r#"c -> a {"A"}"#]);
    assert_eq!(circles("use other::A; mod tests { use crate::A; }"), [""; 0]);
}
