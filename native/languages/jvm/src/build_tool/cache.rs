//! Caches what a build tool answered, until something that the answer depends on changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::{Result, files};
use serde::{Deserialize, Serialize};

use super::{Answer, Facts, Purpose, UNIT_TOOLS};

const BUILD_INPUT_EXTENSIONS: [&str; 12] =
    ["gradle", "kts", "properties", "toml", "lockfile", "java", "kt", "groovy", "scala", "jar", "xml", "config"];
const OUTPUT_FOLDERS: [&str; 4] = ["build", "target", "out", "node_modules"];
/// A build script may read any variable, except that these differ between shells and mean nothing to it.
const INCIDENTAL_VARIABLES: [&str; 7] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "ANTIGEN_WORKER_HOST"];

pub struct FactsCache {
    file: PathBuf,
    purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    fingerprint: String,
    answer: Answer,
    /// The stamp of each test file that Antigen can compile itself if it changes.
    #[serde(default)]
    tests: BTreeMap<PathBuf, String>,
    /// The files that the compiled tests are named for.
    #[serde(default)]
    compiled: BTreeSet<PathBuf>,
}

impl FactsCache {
    pub fn new(folder: &Path, purpose: Purpose, tasks: &[String]) -> Self {
        let tasks = if tasks.is_empty() { String::new() } else { format!("-{}", &files::digest(tasks.join(" "))[..8]) };
        Self { file: folder.join(format!("facts-for-{purpose:?}{tasks}.json").to_lowercase()), purpose }
    }

    pub fn load(&self) -> Option<Answer> {
        let Entry { fingerprint, mut answer, tests, compiled } =
            serde_json::from_slice(&fs::read(&self.file).ok()?).ok()?;
        if answer.modules.is_empty() || fingerprint != self.fingerprint(&answer) {
            return None;
        }
        let now = self.test_stamps(&answer);
        let changed = now.keys().chain(tests.keys()).filter(|it| now.get(*it) != tests.get(*it));
        // The user's own build may have compiled a test that was added since, and has been deleted again.
        let leftovers = &self.compiled_tests(&answer) - &compiled;
        let edited: BTreeSet<&PathBuf> = changed.chain(leftovers.iter().filter(|it| !it.exists())).collect();
        for facts in &mut answer.modules {
            let is_own = |file: &&PathBuf| facts.code.test_dirs.iter().any(|folder| file.starts_with(folder));
            facts.edited_tests = edited.iter().copied().filter(is_own).cloned().collect();
        }
        Some(answer)
    }

    /// The folders of Java tests whose edits need no new answer. Tests that another module uses need the build.
    fn editable_tests<'a>(&self, modules: &'a [Facts]) -> Vec<&'a PathBuf> {
        let is_of_tests = |entry: &PathBuf, owner: &Facts| {
            entry.starts_with(&owner.build_dir)
                && entry.file_name().is_some_and(|it| it.to_string_lossy().contains("test"))
        };
        let is_used = |owner: &Facts| {
            let others = modules.iter().filter(|it| it.build_dir != owner.build_dir);
            others.flat_map(|it| &it.runtime_classpath).any(|entry| is_of_tests(entry, owner))
        };
        let editable =
            modules.iter().filter(|it| self.purpose == Purpose::Units && !it.test_classes.is_empty() && !is_used(it));
        editable.flat_map(|it| &it.code.test_dirs).collect()
    }

    fn test_stamps(&self, answer: &Answer) -> BTreeMap<PathBuf, String> {
        let folders = self.editable_tests(&answer.modules).into_iter();
        let all = folders.flat_map(|folder| files::list(folder).into_iter().flatten().map(|name| folder.join(name)));
        all.filter(|file| file.extension().is_some_and(|it| it == "java"))
            .map(|file| (file.clone(), stamp(&file)))
            .collect()
    }

    fn compiled_tests(&self, answer: &Answer) -> BTreeSet<PathBuf> {
        let (editable, mut sources) = (self.editable_tests(&answer.modules), BTreeSet::new());
        for facts in &answer.modules {
            let Some(folder) = facts.code.test_dirs.iter().find(|it| editable.contains(it)) else { continue };
            let names = facts.test_classes.iter().flat_map(|classes| files::list(classes).unwrap_or_default());
            let outer = names.filter(|name| name.ends_with(".class") && !name.contains('$'));
            sources.extend(outer.map(|name| folder.join(name).with_extension("java")));
        }
        sources
    }

    pub fn store(&self, answer: &Answer) -> Result<()> {
        let entry = Entry {
            fingerprint: self.fingerprint(answer),
            answer: answer.clone(),
            tests: self.test_stamps(answer),
            compiled: self.compiled_tests(answer),
        };
        // A test task's properties and environment may hold credentials.
        files::write_private(&self.file, serde_json::to_vec(&entry).unwrap_or_default())
    }

    fn fingerprint(&self, Answer { modules, inputs, .. }: &Answer) -> String {
        // The cache's own path is part of it, since a copied project must not use the original's classes.
        let mut state = format!("{} {UNIT_TOOLS} {}\n", env!("CARGO_PKG_VERSION"), self.file.display());
        let _ = writeln!(state, "{}", variables());
        let home = std::env::home_dir().unwrap_or_default();
        let gradle_home = std::env::var_os("GRADLE_USER_HOME").map_or_else(|| home.join(".gradle"), PathBuf::from);
        let users_files = [
            gradle_home.join("gradle.properties"),
            gradle_home.join("init.gradle"),
            gradle_home.join("init.gradle.kts"),
            home.join(".m2/settings.xml"),
            home.join(".m2/toolchains.xml"),
        ];
        let classpaths = modules.iter().flat_map(|it| {
            [
                &it.runtime_classpath,
                &it.compile_classpath,
                &it.test_classes,
                &it.code.tools,
                &it.filters.surefire_library,
            ]
        });
        state.extend(classpaths.flatten().chain(&users_files).chain(inputs).map(|file| stamp(file)));
        describe_inputs(&gradle_home.join("init.d"), true, &[], &mut state);
        let compiled_here = modules.iter().filter(|facts| facts.test_classes.is_empty());
        let compiled_here: Vec<&PathBuf> =
            compiled_here.flat_map(|facts| &facts.test_source_dirs).chain(self.editable_tests(modules)).collect();
        if let Some(first) = modules.first() {
            describe_inputs(&first.root_dir, false, &compiled_here, &mut state);
        }
        files::digest(state)
    }
}

/// The environment variables that a build or a test may depend on.
pub fn variables() -> String {
    let mut variables: Vec<_> = std::env::vars_os().collect();
    variables.retain(|(name, _)| !INCIDENTAL_VARIABLES.iter().any(|incidental| name == incidental));
    variables.sort();
    format!("{variables:?}")
}

/// Leaves out the Java below `compiled_here`, which the build has no part in.
fn describe_inputs(folder: &Path, in_sources: bool, compiled_here: &[&PathBuf], state: &mut String) {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let extension = name.rsplit('.').next().unwrap_or_default();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_hidden = name.starts_with('.') && name != ".mvn";
            if in_sources || !is_hidden && !OUTPUT_FOLDERS.contains(&name.as_str()) {
                describe_inputs(&path, in_sources || name == "src", compiled_here, state);
            }
        } else if compiled_here.iter().any(|tests| path.starts_with(tests)) {
            state.extend(["kt", "groovy", "scala"].contains(&extension).then(|| stamp(&path)));
        } else if in_sources || BUILD_INPUT_EXTENSIONS.contains(&extension) {
            state.push_str(&stamp(&path));
        }
    }
}

/// A line that changes when a file does, or when a folder comes or goes.
pub fn stamp(path: &Path) -> String {
    let stamp = fs::metadata(path).ok().map(|found| found.is_file().then(|| (found.len(), found.modified().ok())));
    format!("{} {stamp:?}\n", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn for_units_it_names_the_tests_whose_classes_are_out_of_date() {
        let root = tempfile::tempdir().unwrap();
        let (sources, classes) = (root.path().join("src/test/java"), root.path().join("target/test-classes"));
        let save = |file: PathBuf, content: &str| files::write(&file, content).unwrap();
        ["Kept", "Edited", "Deleted"].iter().for_each(|name| save(sources.join(format!("{name}.java")), "old"));
        save(classes.join("Kept.class"), "");
        let facts = serde_json::from_value(serde_json::json!({
            "version": 1, "buildFile": "", "rootDir": root.path(), "buildDir": "", "javaHome": "", "release": null,
            "compileClasspath": [], "runtimeClasspath": [], "serverClasspath": [], "jvmArgs": [], "workingDir": "",
            "testSourceDirs": [sources], "systemProperties": {}, "environment": {}, "testClasses": [classes],
            "code": {"testDirs": [sources]},
        }));
        let cache = FactsCache::new(&root.path().join("target/antigen"), Purpose::Units, &[]);
        cache.store(&Answer { modules: vec![facts.unwrap()], ..Answer::default() }).unwrap();

        save(sources.join("Edited.java"), "longer");
        save(sources.join("Added.java"), "new");
        fs::remove_file(sources.join("Deleted.java")).unwrap();
        save(classes.join("BuiltAndDeleted.class"), "");

        let edited = ["Added", "BuiltAndDeleted", "Deleted", "Edited"].map(|name| sources.join(format!("{name}.java")));
        assert_eq!(cache.load().unwrap().modules[0].edited_tests, edited);
    }

    #[test]
    fn the_answer_outlives_a_new_suite_but_not_a_change_to_the_build_or_the_main_code() {
        let root = tempfile::tempdir().unwrap();
        let save = |name: &str, content: &str| files::write(&root.path().join(name), content).unwrap();
        let facts = serde_json::from_value(serde_json::json!({
            "version": 1, "buildFile": "", "rootDir": root.path(), "buildDir": "", "javaHome": "", "release": null,
            "compileClasspath": [], "runtimeClasspath": [], "serverClasspath": [], "jvmArgs": [], "workingDir": "",
            "testSourceDirs": [root.path().join("src/test/java")], "systemProperties": {}, "environment": {},
        }))
        .unwrap();
        let facts =
            Answer { modules: vec![facts], inputs: vec![root.path().join("excluded.txt")], ..Answer::default() };
        let cache = FactsCache::new(&root.path().join("build/antigen"), Purpose::Writing, &[]);
        cache.store(&facts).unwrap();

        save("src/test/java/generated/UserApiTest.java", "new");
        save("fault_simulation_report.json", "{}");
        assert_eq!(cache.load(), Some(facts.clone()));

        for input in [
            "build.gradle.kts",
            "gradle/libs.versions.toml",
            "src/main/resources/build/app.yml",
            "src/test/java/A.kt",
            "excluded.txt",
        ] {
            save(input, "changed");
            assert_eq!(cache.load(), None, "{input}");
            cache.store(&facts).unwrap();
        }
    }
}
