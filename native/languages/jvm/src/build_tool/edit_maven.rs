//! Reads a pom.xml with its parents on disk, and adds elements to it.

use std::fs;
use std::path::Path;

use antigen_base::{Result, SourceText, files};
use antigen_runner::editor::{Edit, Editor, indent_at, insert};
use roxmltree::{Document, Node};

use super::dependencies::{Declared, Dependency, SuiteNeeds};
use super::facts::major_and_minor;
use super::pom_values::{at, plugin, text_at};

const POM: &str = "pom.xml";
const BOOT_PARENT: &str = "spring-boot-starter-parent";
const SUREFIRE: &str = "maven-surefire-plugin";
const FAILSAFE: &str = "maven-failsafe-plugin";
const PLUGIN_VERSION: &str = "3.5.4";
const FIRST_FOR_JUNIT_5: (u32, u32) = (2, 22);
const MAX_PARENTS: usize = 10;
/// Here and below, a tab stands for one level of the file's own indentation.
const EXECUTIONS: &str = "<executions>\n\t<execution>\n\t\t<goals>\n\t\t\t<goal>integration-test</goal>\n\
                          \t\t\t<goal>verify</goal>\n\t\t</goals>\n\t</execution>\n</executions>";
/// Failsafe cannot load classes from a jar that Spring Boot has repackaged.
const CLASSES: &str =
    "<configuration>\n\t<classesDirectory>${project.build.outputDirectory}</classesDirectory>\n</configuration>";

/// The texts of a POM and of its parents on disk, the nearest first.
fn texts_of(project: &Path) -> Vec<String> {
    let (mut texts, mut file, mut wanted) = (Vec::new(), project.join(POM), None);
    while let Ok(bytes) = fs::read(&file)
        && texts.len() < MAX_PARENTS
    {
        let text = files::user_text(&bytes, POM).unwrap_or_else(|_| SourceText::or_empty(&file));
        let Ok(document) = Document::parse(&text) else { break };
        let top = document.root_element();
        if wanted.is_some() && wanted.as_deref() != text_at(top, "artifactId") {
            break;
        }
        wanted = text_at(top, "parent/artifactId").map(str::to_owned);
        file = file.with_file_name("").join(text_at(top, "parent/relativePath").unwrap_or(".."));
        file = if file.is_dir() { file.join(POM) } else { file };
        texts.push(text);
        if wanted.is_none() {
            break;
        }
    }
    texts
}

struct Poms<'a>(Vec<Document<'a>>);

impl<'a> Poms<'a> {
    fn of(texts: &'a [String]) -> Self {
        Self(texts.iter().filter_map(|text| Document::parse(text).ok()).collect())
    }

    fn all(&self, list: &str) -> Vec<Node<'_, '_>> {
        let lists = self.0.iter().filter_map(|it| at(it.root_element(), list));
        lists.flat_map(|list| list.children().filter(Node::is_element)).collect()
    }

    fn named(&self, list: &str, artifact: &str) -> impl Iterator<Item = Node<'_, '_>> {
        self.all(list).into_iter().filter(move |it| text_at(*it, "artifactId") == Some(artifact))
    }

    fn version(&self, node: Node) -> Option<String> {
        let version = text_at(node, "version")?;
        let Some(name) = version.strip_prefix("${").and_then(|it| it.strip_suffix('}')) else {
            return Some(version.to_owned());
        };
        self.all("properties").into_iter().find(|it| it.has_tag_name(name))?.text().map(|it| it.trim().to_owned())
    }

    /// The nearest parent that is not on disk.
    fn outer_parent(&self) -> Option<Node<'_, '_>> {
        at(self.0.last()?.root_element(), "parent")
    }

    fn boot_parent(&self) -> Option<Node<'_, '_>> {
        self.outer_parent().filter(|it| text_at(*it, "artifactId") == Some(BOOT_PARENT))
    }

    fn plugins(&self, artifact: &str) -> Vec<Node<'_, '_>> {
        self.named("build/plugins", artifact).chain(self.named("build/pluginManagement/plugins", artifact)).collect()
    }
}

pub fn declared(project: &Path) -> Declared {
    let texts = texts_of(project);
    let poms = Poms::of(&texts);
    let managed = |artifact| poms.named("dependencyManagement/dependencies", artifact).next();
    let dependency = |node| {
        let artifact = text_at(node, "artifactId")?;
        let version = text_at(node, "version").or_else(|| text_at(managed(artifact)?, "version"));
        Some(Dependency::new(text_at(node, "groupId")?, artifact, version))
    };
    let boot = poms.boot_parent().or(managed("spring-boot-dependencies"));
    let of_boot = poms.all("dependencies").into_iter().chain(poms.plugins("spring-boot-maven-plugin"));
    let of_boot = of_boot.filter(|it| text_at(*it, "groupId") == Some("org.springframework.boot"));
    let dependencies: Vec<_> = poms.all("dependencies").into_iter().filter_map(dependency).collect();
    Declared {
        boot_version: boot.into_iter().chain(of_boot).find_map(|it| poms.version(it)),
        is_managed_by_boot: boot.is_some()
            || dependencies.iter().any(|it| it.group == "org.springframework.boot" && it.version.is_none()),
        dependencies,
    }
}

pub fn prepare(editor: &mut Editor, declared: &Declared, needs: SuiteNeeds) -> Result<()> {
    let texts = texts_of(editor.project);
    let poms = Poms::of(&texts);
    let missing = declared.missing(needs);
    let mut names: Vec<&str> = missing.iter().map(|it| &*it.artifact).collect();
    let mut plugins = Vec::new();

    let version_of = |artifact| poms.plugins(artifact).into_iter().find_map(|it| poms.version(it));
    let version = element("version", PLUGIN_VERSION);
    // A parent that brings JUnit 5 brings a Surefire for it.
    let is_inherited = poms.boot_parent().is_some() || poms.outer_parent().is_some() && declared.has_junit_5();
    match version_of(SUREFIRE) {
        Some(own) if major_and_minor(&own).is_some_and(|it| it < FIRST_FOR_JUNIT_5) => editor
            .leave(format!("{SUREFIRE} {own} finds no JUnit 5 tests. Raise its version in {POM} to {PLUGIN_VERSION}.")),
        None if !is_inherited => plugins.push((SUREFIRE, vec![version.clone()])),
        _ => {}
    }
    let has_goal = |it: &Node| it.descendants().any(|it| it.has_tag_name("goal") && it.text() == Some("verify"));
    let is_bound = poms.boot_parent().is_some() || poms.plugins(FAILSAFE).iter().any(has_goal);
    if needs.starts_spring_boot && needs.is_apart && !(is_bound && poms.named("build/plugins", FAILSAFE).count() > 0) {
        let has_version = poms.boot_parent().is_some() || version_of(FAILSAFE).is_some();
        let parts = [(has_version, &*version), (poms.boot_parent().is_some(), CLASSES), (is_bound, EXECUTIONS)];
        plugins.push((FAILSAFE, parts.iter().filter(|(has, _)| !has).map(|(_, it)| (*it).to_owned()).collect()));
    }
    names.extend(plugins.iter().map(|(name, _)| name));
    if names.is_empty() {
        return Ok(());
    }

    let dependencies: Vec<String> = missing.iter().map(dependency_element).collect();
    let edits = declared.conflict().and_then(|()| edits(&editor.read(POM), &dependencies, &plugins));
    let lines = dependencies.into_iter().chain(plugins.iter().map(plugin_element)).collect::<Vec<_>>().join("\n");
    editor.add(POM, &names.join(", "), edits, &lines.replace('\t', "  ")).map(drop)
}

/// A plugin's artifact, and the elements that it needs.
type Plugin = (&'static str, Vec<String>);

fn edits(text: &str, dependencies: &[String], plugins: &[Plugin]) -> Result<Vec<Edit>, String> {
    let document = Document::parse(text).map_err(|cause| format!("it cannot be read as XML ({cause})"))?;
    let top = document.root_element();
    if text_at(top, "packaging") == Some("pom") {
        return Err("it only gathers other modules".to_owned());
    }
    let unit = top.first_element_child().and_then(|it| indent_at(text, it.range().start)).unwrap_or("  ");
    let add = |node: Node, path: &str, elements: &[String]| {
        let (mut node, mut path) = (node, path.split_terminator('/').peekable());
        while let Some(child) = path.peek().and_then(|name| node.children().find(|it| it.has_tag_name(*name))) {
            node = child;
            path.next();
        }
        let new = path.rev().fold(elements.join("\n"), |inner, name| parent(name, &inner));
        (!elements.is_empty()).then(|| last_in(text, node, &new, unit))
    };
    let mut edits = Vec::from_iter(add(top, "dependencies", dependencies));
    let mut new_plugins = Vec::new();
    for wanted @ (artifact, parts) in plugins {
        let Some(own) = plugin(top, artifact) else {
            new_plugins.push(plugin_element(wanted));
            continue;
        };
        if own
            .children()
            .any(|it| it.is_element() && parts.iter().any(|part| part[1..].starts_with(it.tag_name().name())))
        {
            return Err(format!("it has settings of its own for {artifact}"));
        }
        edits.extend(add(own, "", parts));
    }
    edits.extend(add(top, "build/plugins", &new_plugins));
    Ok(edits)
}

/// Makes `new` the last child of `node`.
fn last_in(text: &str, node: Node, new: &str, unit: &str) -> Edit {
    let range = node.range();
    let outer = indent_at(text, range.start).unwrap_or_default();
    let sibling = node.last_element_child().and_then(|it| indent_at(text, it.range().start));
    let indent = sibling.map_or_else(|| format!("{outer}{unit}"), str::to_owned);
    let lines: String = new.lines().map(|line| format!("\n{indent}{}", line.replace('\t', unit))).collect();
    if text[range.clone()].ends_with("/>") {
        return (range.end - 2..range.end, format!(">{lines}\n{outer}</{}>", node.tag_name().name()));
    }
    let closing = text[..range.end].rfind("</").unwrap_or(range.end);
    let offset = text[..closing].trim_end().len();
    insert(offset, if text[offset..closing].contains('\n') { lines } else { format!("{lines}\n{outer}") })
}

fn element(name: &str, text: &str) -> String {
    format!("<{name}>{}</{name}>", text.replace('&', "&amp;").replace('<', "&lt;"))
}

fn parent(name: &str, inner: &str) -> String {
    format!("<{name}>\n\t{}\n</{name}>", inner.replace('\n', "\n\t"))
}

fn dependency_element(Dependency { group, artifact, version }: &Dependency) -> String {
    let parts = [
        ("groupId", Some(&**group)),
        ("artifactId", Some(artifact)),
        ("version", version.as_deref()),
        ("scope", Some("test")),
    ];
    let parts: Vec<_> = parts.into_iter().filter_map(|(name, text)| Some(element(name, text?))).collect();
    parent("dependency", &parts.join("\n"))
}

fn plugin_element((artifact, parts): &Plugin) -> String {
    let names = [element("groupId", "org.apache.maven.plugins"), element("artifactId", artifact)];
    parent("plugin", &[&names, &parts[..]].concat().join("\n"))
}
