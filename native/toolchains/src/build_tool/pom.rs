//! Reads how each module runs its tests from Maven's effective POM.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use antigen_engine::{Error, Result, files};
use roxmltree::{Document, Node};

use super::facts::VERSION;
use super::{Facts, Filters, MainCode, Purpose};
use crate::jvm::default_java_home;

const USUAL_TESTS: [&str; 4] = ["**/Test*.java", "**/*Test.java", "**/*Tests.java", "**/*TestCase.java"];

/// The facts of each module that has code. Their classpaths lack the libraries.
pub fn read(file: &Path, root: &Path, purpose: Purpose) -> Result<Vec<Facts>> {
    let text = files::read_user_text(file, "effective POM")?;
    let document = Document::parse(&text).map_err(|cause| {
        Error::unavailable(format!("Cannot read the effective POM of {}: {cause}", root.display()))
            .hint("Check what `mvn help:effective-pom` prints there.")
    })?;
    let top = document.root_element();
    let projects =
        if top.has_tag_name("project") { vec![top] } else { top.children().filter(Node::is_element).collect() };
    let modules = projects.into_iter().filter(|project| text_at(*project, "packaging") != Some("pom"));
    Ok(modules.map(|project| Module { project }.facts(root, purpose)).collect())
}

struct Module<'a> {
    project: Node<'a, 'a>,
}

impl<'a> Module<'a> {
    fn facts(&self, root: &Path, purpose: Purpose) -> Facts {
        let path = |name: &str| PathBuf::from(text_at(self.project, &format!("build/{name}")).unwrap_or_default());
        let (build_dir, main, tests) = (path("directory"), path("outputDirectory"), path("testOutputDirectory"));
        let sources = path("sourceDirectory");
        let folder = sources.ancestors().find(|folder| folder.join("pom.xml").is_file()).unwrap_or(root);
        let mut system_properties = self.map("systemPropertyVariables");
        system_properties.insert("basedir".to_owned(), folder.display().to_string());
        let mut jvm_args = split_arguments(self.setting("argLine").unwrap_or_default());
        // What is left of these is for a plugin to fill in later, as JaCoCo does with its agent.
        jvm_args.retain(|argument| !argument.contains("@{") && !argument.contains("${"));
        jvm_args.extend((self.setting("enableAssertions") != Some("false")).then(|| "-ea".to_owned()));
        Facts {
            version: VERSION,
            build_file: folder.join("pom.xml"),
            root_dir: root.to_owned(),
            build_dir,
            java_home: self.java_home(),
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
            system_properties,
            environment: self.map("environmentVariables"),
            working_dir: folder.join(self.setting("workingDirectory").unwrap_or_default()).components().collect(),
            test_classes: Vec::from_iter((purpose != Purpose::Writing).then_some(tests)),
            filters: self.filters(),
        }
    }

    fn main_code(&self, folder: &Path, [sources, tests]: [PathBuf; 2], classes: PathBuf) -> MainCode {
        let with_usual = |own: PathBuf, set: &str| {
            let usual = ["java", "kotlin"].map(|language| folder.join("src").join(set).join(language));
            usual.into_iter().filter(|it| it.is_dir() && *it != own).chain([own.clone()]).collect()
        };
        let kover = |path: &str| {
            let list =
                self.plugin("kover-maven-plugin").and_then(|it| at(it, &format!("configuration/filters/{path}")));
            let texts =
                list.into_iter().flat_map(|list| list.descendants()).filter(Node::is_text).filter_map(|it| it.text());
            texts.flat_map(commas).collect::<Vec<_>>()
        };
        let names = |side: &str| {
            let packages = kover(&format!("{side}/packages")).into_iter().map(|package| package + ".*");
            kover(&format!("{side}/classes")).into_iter().chain(packages).collect()
        };
        MainCode {
            source_dirs: with_usual(sources, "main"),
            test_dirs: with_usual(tests, "test"),
            classes: vec![classes],
            included: names("includes"),
            excluded: names("excludes"),
            excluded_annotations: kover("excludes/annotatedBy"),
            ..MainCode::default()
        }
    }

    fn filters(&self) -> Filters {
        let patterns = |name| self.items(name).filter_map(|item| item.text()).flat_map(commas).collect::<Vec<_>>();
        let includes =
            Some(patterns("includes")).filter(|it| !it.is_empty()).unwrap_or(USUAL_TESTS.map(String::from).into());
        Filters {
            include_tags: commas(self.setting("groups").unwrap_or_default()),
            exclude_tags: commas(self.setting("excludedGroups").unwrap_or_default()),
            include_classes: includes.iter().map(|pattern| class_pattern(pattern)).collect(),
            exclude_classes: patterns("excludes").iter().map(|pattern| class_pattern(pattern)).collect(),
            ..Filters::default()
        }
    }

    /// Surefire's own JVM, else its toolchain, else the build's, else Maven's.
    fn java_home(&self) -> PathBuf {
        let own = self.setting("jvm").and_then(|java| Some(Path::new(java).parent()?.parent()?.to_owned()));
        let of_build = || self.plugin("maven-toolchains-plugin")?.descendants().find(|node| node.has_tag_name("jdk"));
        let toolchain = || toolchain_home(text_at(self.element("jdkToolchain").or_else(of_build)?, "version")?);
        own.or_else(toolchain).unwrap_or_else(default_java_home)
    }

    fn plugin(&self, name: &str) -> Option<Node<'a, 'a>> {
        at(self.project, "build/plugins")?.children().find(|plugin| text_at(*plugin, "artifactId") == Some(name))
    }

    /// Of Surefire's configuration.
    fn element(&self, name: &str) -> Option<Node<'a, 'a>> {
        let plugin = self.plugin("maven-surefire-plugin")?;
        let executions = at(plugin, "executions").into_iter().flat_map(|executions| executions.children());
        let usual = executions.filter(|execution| text_at(*execution, "id") == Some("default-test"));
        usual.chain([plugin]).find_map(|holder| at(holder, &format!("configuration/{name}")))
    }

    fn setting(&self, name: &str) -> Option<&'a str> {
        self.element(name).and_then(|element| element.text()).map(str::trim).or_else(|| self.property(name))
    }

    fn property(&self, name: &str) -> Option<&'a str> {
        text_at(self.project, &format!("properties/{name}"))
    }

    fn items(&self, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
        self.element(name).into_iter().flat_map(|list| list.children()).filter(Node::is_element)
    }

    fn map(&self, name: &str) -> BTreeMap<String, String> {
        self.items(name)
            .map(|item| (item.tag_name().name().into(), item.text().unwrap_or_default().trim().into()))
            .collect()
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

/// Surefire's patterns may name sources or classes, with or without a folder or an ending.
fn class_pattern(pattern: &str) -> String {
    let stem =
        [".java", ".class", ".kt", ".*"].iter().find_map(|ending| pattern.strip_suffix(ending)).unwrap_or(pattern);
    format!("**/{}.class", stem.trim_start_matches("**/").replace('.', "/")).replace("/**.class", "/**")
}

fn commas(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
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

fn at<'a>(node: Node<'a, 'a>, path: &str) -> Option<Node<'a, 'a>> {
    path.split('/').try_fold(node, |node, name| node.children().find(|child| child.has_tag_name(name)))
}

fn text_at<'a>(node: Node<'a, 'a>, path: &str) -> Option<&'a str> {
    at(node, path)?.text().map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surefires_patterns_become_patterns_over_class_files() {
        let patterns = ["**/*IT.java", "UserTest", "com.acme.*Check", "**/slow/**"].map(class_pattern);
        assert_eq!(patterns, ["**/*IT.class", "**/UserTest.class", "**/com/acme/*Check.class", "**/slow/**"]);
    }

    #[test]
    fn quotes_keep_an_argument_whole() {
        assert_eq!(split_arguments(" -Xmx1g\n -Dname=\"a b\" '-Dc=\"' "), ["-Xmx1g", "-Dname=a b", "-Dc=\""]);
    }
}
