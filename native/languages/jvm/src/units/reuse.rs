//! Chooses the tests that touch the targets, and keeps the results of those that are slow to start.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use antigen_base::{Result, files, lock};
use antigen_events::TestName;
use antigen_runner::units::{Module, Order, SideEffect, TestRun};
use antigen_syntax::{Member, Role, TestFile};
use serde::{Deserialize, Serialize};

use crate::units::class_graph::Weight;
use crate::units::session::{DUMPS, JvmBuild, TestResult};

/// A run in which every test passed.
#[derive(Serialize, Deserialize)]
struct SavedRun {
    key: String,
    /// Each with its id and its file of coverage.
    tests: Vec<(TestName, String, String)>,
    side_effects: Vec<SideEffect>,
}

impl JvmBuild<'_> {
    /// Runs the tests as the build would, less those that cannot reach a target.
    pub async fn run_usual(&self, except: &[TestName]) -> Result<(Vec<TestResult>, Vec<SideEffect>)> {
        // With no target, as in a challenge or a hook, the tests themselves are what is checked.
        if self.targets.is_empty() {
            return self.run_suites(Order::Usual { except }, None, None).await;
        }
        let (mut results, mut side_effects) = (Vec::new(), Vec::new());
        let is_whole = self.targets.len() == self.module.units().len();
        let targets = || self.target_classes().map(|class| class.name.as_str());
        let touches = |test: &&str| is_whole || self.is_written(test) || self.graph.reaches(test, targets());
        // One that an author adds to must be seen to pass with its new tests.
        let weight = |test: &str| if self.is_written(test) { Weight::Plain } else { self.graph.weight(test) };
        let chosen: Vec<(&str, Weight)> =
            self.graph.test_classes().filter(touches).map(|it| (it, weight(it))).collect();
        for wanted in [Weight::Plain, Weight::Slice, Weight::Application] {
            let group: BTreeSet<&str> = chosen.iter().filter(|(_, it)| *it == wanted).map(|(test, _)| *test).collect();
            let (own, effects) = match wanted {
                _ if group.is_empty() => continue,
                Weight::Plain => self.run_suites(Order::Usual { except }, None, Some(&group)).await?,
                _ => self.run_once(&group, wanted, except).await?,
            };
            results.extend(own);
            side_effects.extend(effects);
        }
        Ok((results, side_effects))
    }

    /// Starting an application takes most of a run. So its tests' results are reused until the code that they reach
    /// changes.
    async fn run_once(
        &self,
        group: &BTreeSet<&str>,
        weight: Weight,
        except: &[TestName],
    ) -> Result<(Vec<TestResult>, Vec<SideEffect>)> {
        let (settings, dumps) = (&self.module.settings, self.prepared.work_dir.path(DUMPS));
        let left_out: BTreeSet<&TestName> =
            except.iter().filter(|it| group.contains(&*it.class.replace('.', "/"))).collect();
        let reach: String = group.iter().map(|test| self.graph.digest_of_reach(test, true)).collect();
        let key = files::digest(format!("{} {reach} {left_out:?} {:?}", self.surroundings(), settings.tests));
        let targets = files::digest(format!("{weight:?} {:?}", self.targets.keys()));
        let folder = self.module.work.join("runs").join(&targets[..16]);
        let record = folder.join("run.json");
        let is_trusted = !settings.is_fresh || lock(&self.prepared.saved_runs).contains(&key);
        let saved = fs::read(&record).ok().and_then(|bytes| serde_json::from_slice::<SavedRun>(&bytes).ok());
        if let Some(saved) = saved.filter(|it| is_trusted && it.key == key) {
            for name in files::list(&folder.join(DUMPS))? {
                files::write(&dumps.join(&name), files::read(&folder.join(DUMPS).join(&name))?)?;
            }
            let result = |(name, id, dump)| (TestRun { name, id, ..TestRun::default() }, dump);
            return Ok((saved.tests.into_iter().map(result).collect(), saved.side_effects));
        }
        let before = files::list(&dumps)?;
        let (results, side_effects) = self.run_suites(Order::Usual { except }, None, Some(group)).await?;
        if settings.challenge.is_none() && results.iter().all(|(test, _)| test.failure.is_none()) {
            files::clear(&folder)?;
            for name in files::list(&dumps)?.iter().filter(|name| !before.contains(name)) {
                files::write(&folder.join(DUMPS).join(name), files::read(&dumps.join(name))?)?;
            }
            let tests = results.iter().map(|(test, dump)| (test.name.clone(), test.id.clone(), dump.clone())).collect();
            let saved = SavedRun { key: key.clone(), tests, side_effects: side_effects.clone() };
            files::write(&record, serde_json::to_vec(&saved).unwrap_or_default())?;
            lock(&self.prepared.saved_runs).insert(key);
        }
        Ok((results, side_effects))
    }

    fn is_written(&self, class: &str) -> bool {
        let outer = class.split('$').next().unwrap_or_default().replace('/', ".");
        self.written.iter().any(|file| format!("{}.{}", file.package, file.name).trim_start_matches('.') == outer)
    }

    /// Everything that a result depends on, apart from classes.
    fn surroundings(&self) -> String {
        format!("{} {}", self.prepared.settings_digest, self.graph.resources)
    }

    /// It stays the same while other tests of its class are added, changed or taken out.
    pub fn fingerprint_of_test(&self, test: &TestName) -> String {
        let own = self.file_and_member(test).map(|(file, member)| text_used_by(member, file));
        let key = (test.class.replace('.', "/"), own.is_none());
        let reach = lock(&self.reaches)
            .entry(key)
            .or_insert_with_key(|(class, all)| self.graph.digest_of_reach(class, *all))
            .clone();
        files::digest(format!("{} {reach} {test} {own:?}", self.surroundings()))
    }

    pub fn fingerprint_of_source(&self, source: &str) -> String {
        let classes = self.prepared.classes.iter().filter(|class| class.source == source);
        let digests: String = classes.filter_map(|class| self.graph.digest_of(&class.name)).collect();
        files::digest(format!("{} {source} {digests}", self.surroundings()))
    }

    /// Where PIT's names of a file's mutants are kept for a later run.
    pub fn locations_file(&self, source: &str) -> PathBuf {
        self.module
            .work
            .join("mutants")
            .join(&files::digest(source)[..16])
            .join(&self.fingerprint_of_source(source)[..16])
    }
}

/// The test and all that it uses of its file, as a formatter cannot change it.
fn text_used_by(test: &Member, file: &TestFile) -> String {
    let mut used: Vec<&Member> =
        file.members.iter().filter(|it| *it == test || matches!(it.role, Role::Field | Role::Lifecycle)).collect();
    let mut next = 0;
    while let Some(&user) = used.get(next) {
        // An annotation names a method by a text, or by the test's own name.
        let is_named = |it: &&Member| {
            user.code.names.contains(&it.name) || user.code.literals.iter().any(|text| text.contains(&it.name))
        };
        used.extend(file.members.iter().filter(is_named).filter(|it| !used.contains(it)).collect::<Vec<_>>());
        next += 1;
    }
    let codes = || used.iter().map(|member| &member.code).chain([&file.head]);
    let is_used = |import: &&String| {
        let name = import.trim_end_matches(';').rsplit(['.', ' ']).next().unwrap_or_default();
        name == "*" || codes().any(|code| code.names.contains(name))
    };
    let imports: BTreeSet<&String> = file.imports.iter().filter(is_used).collect();
    // A formatter may break a doc comment into more lines.
    let bare = |text: &str| {
        text.lines().flat_map(|line| line.split_whitespace().skip_while(|it| *it == "*")).collect::<String>()
    };
    let texts: Vec<_> = used.iter().map(|it| (bare(&it.code.text), &it.code.literals)).collect();
    // The head holds the imports too, which other tests change.
    let head: String = file.head.text.lines().filter(|line| !line.starts_with("import ")).map(bare).collect();
    format!("{imports:?} {head} {texts:?}")
}

#[cfg(test)]
mod tests {
    use antigen_syntax::Language;

    use super::*;

    const CLASS: &str = "import a.Cart;\nclass CartTest {\n    int size = 1;\n    Cart cart() { return new Cart(\"a b\"); }\n    \
        @Test void one() { check(cart()); }\n    @Test void two() { check(2); }\n}\n";

    #[test]
    fn a_tests_text_changes_with_what_it_uses_and_not_with_other_tests_or_layout() {
        let text = |old: &str, new: &str| {
            let file = TestFile::parse(Language::Java, &CLASS.replace(old, new), "CartTest").unwrap();
            text_used_by(file.test_titled("one").unwrap(), &file)
        };
        let before = text("none", "");

        for (old, new) in [
            ("check(2)", "check(3)"),
            ("{ check", "{\n        check"),
            ("import a.Cart;", "import a.Cart;\nimport a.Till;"),
        ] {
            assert_eq!(text(old, new), before, "{new}");
        }
        for (old, new) in
            [("a b", "ab"), ("size = 1", "size = 2"), ("a.Cart", "b.Cart"), ("class CartTest", "@Slow class CartTest")]
        {
            assert_ne!(text(old, new), before, "{new}");
        }
    }
}
