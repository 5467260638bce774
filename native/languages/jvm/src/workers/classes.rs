//! The compiled classes that a worker loads afresh: the suite's and the project's own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use antigen_base::paths::name_of;
use antigen_base::{Result, files, pattern};

use super::statics::Statics;

/// By file: `com/acme/UserTest.class`, and resources too. The first of a name hides the others, as on a class path.
pub struct Classes(BTreeMap<String, Entry>);

struct Entry {
    path: PathBuf,
    digest: String,
    statics: Statics,
    starts_application: bool,
}

impl Classes {
    /// Jars are not looked into, so their classes are never reused.
    pub fn read<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for folder in folders.into_iter().filter(|folder| folder.is_dir()) {
            for name in files::list(folder)? {
                let entry = Entry::read(folder.join(&name))?;
                entries.entry(name).or_insert(entry);
            }
        }
        Ok(Self(entries))
    }

    pub fn digest(&self) -> String {
        let classes = self.0.iter().filter(|(name, _)| name.ends_with(".class"));
        files::digest(classes.flat_map(|(name, entry)| [name.as_str(), &entry.digest]).collect::<String>())
    }

    pub fn start_an_application(&self, counts: impl Fn(&Path) -> bool) -> bool {
        self.0.values().any(|entry| entry.starts_application && counts(&entry.path))
    }

    /// For `ProjectClasses.java`: each class in these folders, `reusable` or `stateful`, and the fields to empty.
    pub fn statics_in(&self, folders: &[PathBuf]) -> Vec<String> {
        let line = |(name, entry): (&String, &Entry)| {
            let kind = if entry.statics.is_reusable { "reusable" } else { "stateful" };
            let class = name.strip_suffix(".class")?.replace('/', ".");
            Some(format!("{class} {kind} {}", entry.statics.to_empty.join(" ")))
        };
        let is_inside = |entry: &Entry| folders.iter().any(|folder| entry.path.starts_with(folder));
        self.0.iter().filter(|(_, entry)| is_inside(entry)).filter_map(line).collect()
    }

    /// For each test class, a digest of all that a run of it may load: every file except the other test classes
    /// that nothing leads to.
    pub fn fingerprints(&self, test_classes: &[String]) -> Vec<String> {
        let outermost = |name: &str| name.trim_end_matches(".class").split('$').next().unwrap_or_default().to_owned();
        let tests: Vec<String> = test_classes.iter().map(|class| outermost(&class.replace('.', "/"))).collect();
        let mut members: BTreeMap<&String, Vec<&str>> = tests.iter().map(|test| (test, Vec::new())).collect();
        let mut shared = Vec::new();
        for name in self.0.keys() {
            members.get_mut(&outermost(name)).unwrap_or(&mut shared).push(name);
        }
        let names: Vec<&String> = members.keys().copied().collect();
        let shared = self.group(&shared, &names);
        let groups: Vec<Group> = members.values().map(|members| self.group(members, &names)).collect();
        let fingerprint = |test: &String| {
            let mut waiting: Vec<usize> = shared.leads_to.iter().copied().chain(names.binary_search(&test)).collect();
            let mut reached = BTreeSet::new();
            while let Some(group) = waiting.pop() {
                if reached.insert(group) {
                    waiting.extend(&groups[group].leads_to);
                }
            }
            files::digest(reached.iter().fold(shared.digest.clone(), |all, &group| all + &groups[group].digest))
        };
        tests.iter().map(fingerprint).collect()
    }

    /// A class may be named in code, in a string, in an annotation or in a resource. Its bare name is in each.
    fn group(&self, members: &[&str], test_classes: &[&String]) -> Group {
        let bare_names = test_classes.iter().map(|name| name_of(name));
        let search = AhoCorasick::new(bare_names).ok();
        let mut leads_to = BTreeSet::new();
        for name in members {
            match search.as_ref().zip(files::read(&self.0[*name].path).ok()) {
                Some((search, content)) => {
                    leads_to.extend(search.find_overlapping_iter(&content).map(|found| found.pattern().as_usize()));
                }
                None => leads_to.extend(0..test_classes.len()),
            }
        }
        let digests = members.iter().flat_map(|name| [name, self.0[*name].digest.as_str()]);
        Group { digest: files::digest(digests.collect::<String>()), leads_to }
    }
}

/// Files that are loaded together.
struct Group {
    digest: String,
    /// Indexes among the test classes.
    leads_to: BTreeSet<usize>,
}

impl Entry {
    fn read(path: PathBuf) -> Result<Self> {
        let content = files::read(&path)?;
        let statics = cafebabe::parse_class(&content).map(|class| Statics::of(&class)).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        // `@SpringBootTest`, `@WebMvcTest` and their like have Spring start an application, which it keeps for the next test.
        let starts_application =
            pattern!(r"org/springframework/(test/context/|boot/[\w/]*test/[\w/]*Test;)").is_match(&text);
        Ok(Self { digest: files::digest(&content), path, statics, starts_application })
    }
}
