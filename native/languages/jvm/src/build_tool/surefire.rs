//! Which tests Surefire or Failsafe runs in a module, and with which properties.
//!
//! Maven gives the configuration, with its profiles and `-D` options. The patterns are passed on as they are written,
//! and Surefire's own matcher reads them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use antigen_base::text::Captures;
use antigen_base::{Error, Result, files, pattern};
use roxmltree::Node;

use super::pom_values::{Properties, at, commas, plugin, text_at};
use super::{Filters, java_properties};

const NESTED_CLASSES: &str = "**/*$*";

/// What differs between the two plugins.
pub struct Plugin {
    /// As `--test-task` names it.
    pub task: &'static str,
    name: &'static str,
    goal: &'static str,
    command: &'static str,
    /// The phases that its command passes through, and in which compiled tests may be there. The first is the usual one.
    phases: &'static [&'static str],
    usual_tests: &'static [&'static str],
    /// The property that chooses single tests.
    test_property: &'static str,
    /// Each parameter that turns the tests off, with the property that sets it.
    skips: &'static [(&'static str, &'static str)],
}

pub const SUREFIRE: Plugin = Plugin {
    task: "test",
    name: "Surefire",
    goal: "test",
    command: "mvn test",
    phases: &["test", "test-compile", "process-test-classes"],
    usual_tests: &["**/Test*.class", "**/*Test.class", "**/*Tests.class", "**/*TestCase.class"],
    test_property: "test",
    skips: &[("skip", "maven.test.skip"), ("skipTests", "skipTests"), ("skipExec", "maven.test.skip.exec")],
};

pub const FAILSAFE: Plugin = Plugin {
    task: "failsafe",
    name: "Failsafe",
    goal: "integration-test",
    command: "mvn verify",
    phases: &["integration-test", "test", "package", "pre-integration-test", "post-integration-test", "verify"],
    usual_tests: &["**/IT*.class", "**/*IT.class", "**/*ITCase.class"],
    test_property: "it.test",
    skips: &[("skip", "maven.test.skip"), ("skipTests", "skipTests"), ("skipITs", "skipITs")],
};

impl Plugin {
    pub fn in_project<'a>(&self, project: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
        plugin(project, &format!("maven-{}-plugin", self.name.to_lowercase()))
    }

    fn property(&self, name: &str) -> String {
        format!("{}.{name}", self.name.to_lowercase())
    }
}

/// One execution of either plugin.
pub struct Surefire<'a> {
    plugin: &'static Plugin,
    project: Node<'a, 'a>,
    execution: Option<Node<'a, 'a>>,
    properties: &'a Properties,
    folder: &'a Path,
}

impl<'a> Surefire<'a> {
    /// The first execution that the plugin's command runs, or else the usual one.
    pub fn of(plugin: &'static Plugin, project: Node<'a, 'a>, properties: &'a Properties, folder: &'a Path) -> Self {
        let executions = plugin.in_project(project).and_then(|it| at(it, "executions"));
        let with = |execution| Self { plugin, project, execution, properties, folder };
        let mut all: Vec<Node> = executions.iter().flat_map(Node::children).filter(Node::is_element).collect();
        all.sort_by_key(|execution| text_at(*execution, "id") != Some("default-test"));
        let running = all.iter().map(|it| with(Some(*it))).find(|it| it.why_skipped().is_none());
        running.unwrap_or_else(|| with(all.first().copied()))
    }

    /// Why the plugin's command runs no test through it.
    pub fn why_skipped(&self) -> Option<String> {
        let Plugin { name: plugin, command, phases, skips, .. } = self.plugin;
        let is_bound = |execution: Node| {
            let has_goal = at(execution, "goals")
                .is_some_and(|it| it.children().any(|goal| goal.text() == Some(self.plugin.goal)));
            has_goal && phases.contains(&text_at(execution, "phase").unwrap_or(phases[0]))
        };
        let is_on = |(name, property): &&(&str, &str)| {
            self.value(name, property).is_some_and(|it| it.eq_ignore_ascii_case("true"))
        };
        match skips.iter().find(is_on) {
            Some((name, _)) => Some(format!("{plugin}'s `{name}` is true")),
            // The user has asked for it, and Maven runs its goals by name.
            None if self.plugin.task == FAILSAFE.task && self.plugin.in_project(self.project).is_none() => None,
            None => (!self.execution.is_some_and(is_bound)).then(|| format!("{plugin} has no part in `{command}`")),
        }
    }

    pub fn filters(&self) -> Result<Filters> {
        let mut filters = Filters {
            include_tags: self.list("groups", "groups")?,
            exclude_tags: self.list("excludedGroups", "excludedGroups")?,
            include_engines: self.list("includeJUnit5Engines", &self.plugin.property("includeJUnit5Engines"))?,
            exclude_engines: self.list("excludeJUnit5Engines", &self.plugin.property("excludeJUnit5Engines"))?,
            ..Filters::default()
        };
        let mut groups = filters.include_tags.iter().chain(&filters.exclude_tags);
        if let Some(group) = groups.find(|group| pattern!(r"[*%]|\b(?i:and|or|not)\s").is_match(group)) {
            return Err(self.not_understood("groups", group));
        }
        let chosen = self.list("test", self.plugin.test_property)?;
        let suites = self.list("suiteXmlFiles", &self.plugin.property("suiteXmlFiles"))?;
        if chosen.is_empty() && !suites.is_empty() {
            return Ok(Filters {
                testng_suites: suites.iter().map(|file| self.folder.join(file)).collect(),
                ..filters
            });
        }
        // `test` takes the place of all other patterns. Only it and the files may name methods.
        let [includes, excludes, method_includes, method_excludes] = match chosen.is_empty() {
            true => [
                self.list("includes", &self.plugin.property("includes"))?,
                self.list("excludes", &self.plugin.property("excludes"))?,
                self.lines_of("includesFile")?,
                self.lines_of("excludesFile")?,
            ],
            false => [Vec::new(), Vec::new(), chosen.clone(), Vec::new()],
        };
        let (includes, excludes) =
            ([includes, method_includes.clone()].concat(), [excludes, method_excludes.clone()].concat());
        if includes.is_empty() {
            filters.include_classes = self.plugin.usual_tests.iter().map(ToString::to_string).collect();
        }
        if excludes.is_empty() && chosen.is_empty() {
            filters.exclude_classes = vec![NESTED_CLASSES.to_owned()];
        }
        Ok(Filters {
            surefire_includes: includes,
            surefire_excludes: excludes,
            surefire_method_includes: method_includes,
            surefire_method_excludes: method_excludes,
            ..filters
        })
    }

    /// Each source overrides those before it. JUnit also reads its configuration parameters from system properties.
    pub fn system_properties(&self) -> BTreeMap<String, String> {
        let mut all = self.named_values("systemProperties");
        // Surefire only warns of a file that is not there, and reads one as Latin-1.
        if let Some(bytes) = self.file("systemPropertiesFile").and_then(|file| std::fs::read(file).ok()) {
            all.extend(java_properties::parse(&bytes.into_iter().map(char::from).collect::<String>()));
        }
        all.extend(self.named_values("systemPropertyVariables"));
        all.extend(self.properties.user.clone());
        all.extend(
            self.named_values("properties")
                .get("configurationParameters")
                .into_iter()
                .flat_map(|it| java_properties::parse(it)),
        );
        all.extend(self.named_values("properties").remove("listener").map(|it| ("testng.listeners".to_owned(), it)));
        all.insert("basedir".to_owned(), self.folder.display().to_string());
        all
    }

    /// The files that its answers rest on.
    pub fn files(&self) -> Vec<PathBuf> {
        ["includesFile", "excludesFile", "systemPropertiesFile"].iter().filter_map(|name| self.file(name)).collect()
    }

    /// The JUnit engines among the plugin's own dependencies. Surefire adds none to those.
    pub fn declared_engines(&self) -> Vec<String> {
        let dependencies = self.plugin.in_project(self.project).and_then(|it| at(it, "dependencies"));
        let names = dependencies.iter().flat_map(Node::children).filter_map(|it| text_at(it, "artifactId"));
        let names = names.map(|name| if name == "junit-jupiter" { "junit-jupiter-engine" } else { name });
        names.filter(|name| name.ends_with("-engine")).map(str::to_owned).collect()
    }

    pub fn element(&self, name: &str) -> Option<Node<'a, 'a>> {
        at(self.execution?, &format!("configuration/{name}"))
    }

    /// A parameter that a property of the same name sets too.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.value(name, name)
    }

    /// Of a parameter that is written as `<name>value</name>` or as `<property>` with a name and a value.
    pub fn named_values(&self, name: &str) -> BTreeMap<String, String> {
        let entry = |item: Node| match text_at(item, "name") {
            Some(name) => (name.to_owned(), self.filled(text_at(item, "value").unwrap_or_default())),
            None => (item.tag_name().name().to_owned(), self.filled(item.text().unwrap_or_default().trim())),
        };
        self.element(name).iter().flat_map(Node::children).filter(Node::is_element).map(entry).collect()
    }

    /// The plugin's configuration overrides the property.
    fn value(&self, name: &str, property: &str) -> Option<String> {
        let own = self.element(name).and_then(|element| element.text()).map(str::trim).filter(|it| !it.is_empty());
        // Maven takes a parameter that is only an unknown property as not set.
        let own = own.map(|text| self.filled(text)).filter(|text| !pattern!(r"^\$\{[^}]*\}$").is_match(text));
        own.or_else(|| self.property(property).map(|text| self.filled(text)))
    }

    fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).or_else(|| text_at(self.project, &format!("properties/{name}")))
    }

    /// Fills in the properties that plugins have set since Maven read the POM.
    fn filled(&self, text: &str) -> String {
        let value = |groups: &Captures<'_>| self.property(&groups[1]).unwrap_or(&groups[0]).to_owned();
        pattern!(r"\$\{([^}]+)\}").replace_all(text, value).into_owned()
    }

    fn list(&self, name: &str, property: &str) -> Result<Vec<String>> {
        let items = self.element(name).into_iter().flat_map(|list| list.children()).filter(Node::is_element);
        let items: Vec<String> = items.filter_map(|item| Some(self.filled(item.text()?))).collect();
        self.checked(name, if items.is_empty() { Vec::from_iter(self.value(name, property)) } else { items })
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        self.value(name, &self.plugin.property(name)).filter(|it| !it.is_empty()).map(|file| self.folder.join(file))
    }

    fn lines_of(&self, name: &str) -> Result<Vec<String>> {
        let text =
            self.file(name).map(|file| files::read_user_text(&file, &format!("{name} of Surefire"))).transpose()?;
        let lines = text.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
        self.checked(name, lines.map(str::to_owned).collect())
    }

    /// Fails on a pattern that is not understood. Ignoring it could run tests that the build leaves out.
    fn checked(&self, name: &str, lists: Vec<String>) -> Result<Vec<String>> {
        let patterns: Vec<String> = lists.iter().flat_map(|list| list.lines()).flat_map(commas).collect();
        let is_unknown = |text: &&String| {
            let kind = pattern!(r"^!?\s*%(\w*)\[").captures(text).map(|groups| groups.extract::<1>().1[0]);
            pattern!(r"[$@]\{").is_match(text)
                || kind.is_some_and(|kind| !["regex", "ant"].contains(&kind) || !text.ends_with(']'))
        };
        match patterns.iter().find(is_unknown) {
            Some(unknown) => Err(self.not_understood(name, unknown)),
            None => Ok(patterns),
        }
    }

    fn not_understood(&self, name: &str, text: &str) -> Error {
        let pom = self.folder.join("pom.xml");
        Error::bad_input(format!("{}: Antigen does not understand `{text}` in {}'s `{name}`, so it runs no test", pom.display(), self.plugin.name))
            .hint("Give each property in it a value. Write a test's name as a glob or as %regex[...], and a group by its whole name.")
    }
}
