//! Reads how each module runs its tests from what Maven says: its effective POM, and its properties.

use std::path::{Path, PathBuf};

use antigen_base::{Error, Result, files, pattern};
use roxmltree::{Document, Node};

use super::facts::{Formatter, VERSION};
use super::pom_values::{Properties, at, commas, plugin, text_at};
use super::surefire::{FAILSAFE, Plugin, SUREFIRE, Surefire};
use super::{Facts, MainCode, Purpose, Question};
use crate::java_home::default_java_home;

pub struct MavenModule {
    /// The classpaths lack the libraries.
    pub facts: Facts,
    pub declared_engines: Vec<String>,
    /// The files, other than POMs, that the facts rest on.
    pub inputs: Vec<PathBuf>,
    /// Whether the user has asked for the tests of this plugin.
    pub is_wanted: bool,
}

/// Each module that has code and is asked about. `built` says how far Maven got.
pub fn read(
    file: &Path,
    root: &Path,
    question: &Question,
    built: Purpose,
    properties: &Properties,
) -> Result<Vec<MavenModule>> {
    let text = files::read_user_text(file, "effective POM")?;
    let document = Document::parse(&text).map_err(|cause| {
        Error::unavailable(format!("Cannot read the effective POM of {}: {cause}", root.display()))
            .hint("Check what `mvn help:effective-pom` prints there.")
    })?;
    let top = document.root_element();
    let projects =
        if top.has_tag_name("project") { vec![top] } else { top.children().filter(Node::is_element).collect() };
    let modules = projects.into_iter().filter(|project| text_at(*project, "packaging") != Some("pom"));
    let is_judged = question.purpose != Purpose::Writing;
    let is_wanted = |folder: PathBuf| folder == question.project || is_judged && folder.starts_with(question.project);
    let modules = modules.map(|project| Module { project, is_judged }).filter(|module| is_wanted(module.folder(root)));
    let read = |module: Module| {
        // Maven runs Failsafe's goals by name, whether the POM has the plugin or not.
        let is_there = |plugin: &&Plugin| {
            plugin.task == SUREFIRE.task
                || is_judged && (question.wants(plugin.task) || plugin.in_project(module.project).is_some())
        };
        let read = |plugin: &'static Plugin| module.read(plugin, question.wants(plugin.task), root, built, properties);
        [&SUREFIRE, &FAILSAFE].into_iter().filter(is_there).map(read).collect::<Vec<_>>()
    };
    modules.flat_map(read).collect()
}

struct Module<'a> {
    project: Node<'a, 'a>,
    /// Whether the tests that it has will be run.
    is_judged: bool,
}

impl<'a> Module<'a> {
    fn path(&self, name: &str) -> PathBuf {
        PathBuf::from(text_at(self.project, &format!("build/{name}")).unwrap_or_default())
    }

    fn folder(&self, root: &Path) -> PathBuf {
        self.path("sourceDirectory").ancestors().find(|it| it.join("pom.xml").is_file()).unwrap_or(root).to_owned()
    }

    fn read(
        &self,
        plugin: &'static Plugin,
        is_wanted: bool,
        root: &Path,
        purpose: Purpose,
        properties: &Properties,
    ) -> Result<MavenModule> {
        let folder = &self.folder(root);
        let surefire = Surefire::of(plugin, self.project, properties, folder);
        // A profile may be turned on by a file that is there, or by one that is not.
        let conditions = at(self.project, "profiles").into_iter().flat_map(|profiles| profiles.descendants());
        let conditions = conditions.filter(|node| node.has_tag_name("exists") || node.has_tag_name("missing"));
        let inputs =
            conditions.filter_map(|node| Some(folder.join(node.text()?.trim()))).chain(surefire.files()).collect();
        // A pattern that cannot be understood matters only for the tests that will be run.
        let facts = match self.facts(root, folder, purpose, &surefire) {
            Err(_) if !is_wanted => Module { is_judged: false, ..*self }.facts(root, folder, purpose, &surefire)?,
            facts => facts?,
        };
        Ok(MavenModule {
            facts: Facts { task: (plugin.task != SUREFIRE.task).then(|| plugin.task.to_owned()), ..facts },
            is_wanted,
            declared_engines: surefire.declared_engines(),
            inputs,
        })
    }

    fn facts(&self, root: &Path, folder: &Path, purpose: Purpose, surefire: &Surefire) -> Result<Facts> {
        let path = |name: &str| self.path(name);
        let (build_dir, main, sources) = (path("directory"), path("outputDirectory"), path("sourceDirectory"));
        let tests =
            surefire.setting("testClassesDirectory").map_or_else(|| path("testOutputDirectory"), |it| folder.join(it));
        // The build's filters are for its own tests, and not for a suite that is being written.
        let why_skipped = surefire.why_skipped();
        let filters = if !self.is_judged || why_skipped.is_some() { Default::default() } else { surefire.filters()? };
        let mut jvm_args = split_arguments(&surefire.setting("argLine").unwrap_or_default());
        // What is left of these is for a plugin to fill in later, as JaCoCo does with its agent.
        jvm_args.retain(|argument| !argument.contains("@{") && !argument.contains("${"));
        // An agent would add the runs with faults to the project's coverage, and the sandbox lets it write no file.
        jvm_args.retain(|argument| !pattern!(r"^-javaagent:[^=]*(jacoco|kover)").is_match(argument));
        jvm_args.extend((surefire.setting("enableAssertions").as_deref() != Some("false")).then(|| "-ea".to_owned()));
        Ok(Facts {
            version: VERSION,
            build_file: folder.join("pom.xml"),
            root_dir: root.to_owned(),
            build_dir,
            java_home: self.java_home(surefire),
            release: ["maven.compiler.release", "maven.compiler.target"]
                .iter()
                .find_map(|name| self.property(name)?.parse().ok()),
            compile_classpath: vec![main.clone()],
            // Maven keeps the tests' resources with their classes.
            runtime_classpath: if purpose == Purpose::Writing {
                vec![tests.clone(), main.clone()]
            } else {
                vec![main.clone()]
            },
            code: self.main_code(folder, [sources.clone(), path("testSourceDirectory")], main.clone()),
            server_classpath: vec![main],
            test_source_dirs: vec![path("testSourceDirectory")],
            jvm_args,
            system_properties: surefire.system_properties(),
            environment: surefire.named_values("environmentVariables"),
            working_dir: folder.join(surefire.setting("workingDirectory").unwrap_or_default()).components().collect(),
            edited_tests: Vec::new(),
            test_classes: Vec::from_iter((purpose != Purpose::Writing).then_some(tests)),
            filters,
            why_skipped,
            task: None,
        })
    }

    fn main_code(&self, folder: &Path, [sources, tests]: [PathBuf; 2], classes: PathBuf) -> MainCode {
        let with_usual = |own: PathBuf, set: &str| {
            let usual = ["java", "kotlin"].map(|language| folder.join("src").join(set).join(language));
            usual.into_iter().filter(|it| it.is_dir() && *it != own).chain([own.clone()]).collect()
        };
        let kover = |path: &str| {
            let list = plugin(self.project, "kover-maven-plugin")
                .and_then(|it| at(it, &format!("configuration/filters/{path}")));
            let texts =
                list.into_iter().flat_map(|list| list.descendants()).filter(Node::is_text).filter_map(|it| it.text());
            texts.flat_map(commas).collect::<Vec<_>>()
        };
        let names = |side: &str| {
            let packages = kover(&format!("{side}/packages")).into_iter().map(|package| package + ".*");
            kover(&format!("{side}/classes")).into_iter().chain(packages).collect()
        };
        // The POM's own list of files would override the one that Antigen gives.
        let spring = plugin(self.project, "spring-javaformat-maven-plugin")
            .filter(|it| at(*it, "configuration/includes").is_none())
            .map(|_| Formatter::SpringJavaFormat);
        let spotless = plugin(self.project, "spotless-maven-plugin").map(|_| Formatter::Spotless);
        MainCode {
            formatters: spring.into_iter().chain(spotless).collect(),
            source_dirs: with_usual(sources, "main"),
            test_dirs: with_usual(tests, "test"),
            classes: vec![classes],
            included: names("includes"),
            excluded: names("excludes"),
            excluded_annotations: kover("excludes/annotatedBy"),
            ..MainCode::default()
        }
    }

    /// Surefire's own JVM, else its toolchain, else the build's, else Maven's.
    fn java_home(&self, surefire: &Surefire) -> PathBuf {
        let own = surefire.setting("jvm").and_then(|java| Some(Path::new(&java).parent()?.parent()?.to_owned()));
        let version = |holder: Node| text_at(holder, "version").map(str::to_owned);
        let of_build = || {
            version(
                plugin(self.project, "maven-toolchains-plugin")?.descendants().find(|node| node.has_tag_name("jdk"))?,
            )
        };
        let toolchain = || toolchain_home(&surefire.element("jdkToolchain").map_or_else(of_build, version)?);
        own.or_else(toolchain).unwrap_or_else(default_java_home)
    }

    fn property(&self, name: &str) -> Option<&'a str> {
        text_at(self.project, &format!("properties/{name}"))
    }
}

fn toolchain_home(version: &str) -> Option<PathBuf> {
    let text = std::fs::read_to_string(std::env::home_dir()?.join(".m2").join("toolchains.xml")).ok()?;
    let document = Document::parse(&text).ok()?;
    // Of a range such as `[17,)`, the lowest.
    let major = |version: &str| {
        version.trim_start_matches('[').split(|it: char| !it.is_ascii_digit()).next().map(str::to_owned)
    };
    let mut toolchains = document.root_element().children();
    let found = toolchains.find(|it| text_at(*it, "provides/version").is_some_and(|it| major(it) == major(version)))?;
    text_at(found, "configuration/jdkHome").map(PathBuf::from)
}

/// Splits at white space outside quotes.
fn split_arguments(line: &str) -> Vec<String> {
    let (mut arguments, mut quote) = (vec![String::new()], None);
    for letter in line.chars() {
        match (quote, letter, arguments.last_mut()) {
            (None, '"' | '\'', _) => quote = Some(letter),
            (Some(open), ..) if open == letter => quote = None,
            (None, ..) if letter.is_whitespace() => arguments.push(String::new()),
            (.., last) => last.into_iter().for_each(|argument| argument.push(letter)),
        }
    }
    arguments.retain(|argument| !argument.is_empty());
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_keep_an_argument_whole() {
        assert_eq!(split_arguments(" -Xmx1g\n -Dname=\"a b\" '-Dc=\"' "), ["-Xmx1g", "-Dname=a b", "-Dc=\""]);
    }
}
