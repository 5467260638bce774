//! Reads a Gradle build script in either DSL, and adds lines to it.

use std::fs;
use std::ops::Range;
use std::path::Path;

use antigen_base::paths::holds;
use antigen_base::{Result, SourceText, pattern};
use antigen_runner::editor::{Edit, Editor, append, indent_at, insert};

use super::dependencies::{Declared, Dependency, SuiteNeeds};
use super::facts::Formatter;
use super::gradle::{BUILD_FILES, SETTINGS_FILES};

const GROOVY_SUITE: &str = include_str!("../../gradle/api-test.gradle");
const KOTLIN_SUITE: &str = include_str!("../../gradle/api-test.gradle.kts");
const LAUNCHER: &str = "junit-platform-launcher";
const USUAL_INDENT: &str = "    ";

/// The lines that declare the test suite `apiTest`, in the DSL of `build_file`.
pub fn api_test_suite(build_file: &Path, starts_application: bool) -> String {
    let is_kotlin = build_file.extension().is_some_and(|it| it == "kts");
    // A line that ends in one of these comments is for that case alone.
    let (kept, dropped) =
        if starts_application { (" // starts", " // outside") } else { (" // outside", " // starts") };
    let lines = if is_kotlin { KOTLIN_SUITE } else { GROOVY_SUITE }.lines().filter(|line| !line.ends_with(dropped));
    lines.map(|line| format!("{}\n", line.trim_end_matches(kept))).collect()
}

fn build_file(project: &Path) -> &'static str {
    let usual = if holds(project, &["settings.gradle"]) { BUILD_FILES[0] } else { BUILD_FILES[1] };
    BUILD_FILES.into_iter().find(|name| project.join(name).is_file()).unwrap_or(usual)
}

/// With spaces for its comments, and for its strings too unless they are kept. Every byte stays in its place.
fn blanked(script: &str, keeps_strings: bool) -> String {
    let parts = pattern!(r#"(?s)//[^\r\n]*|/\*.*?\*/|""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#);
    let mut text = script.to_owned();
    for part in parts.find_iter(script).filter(|it| !keeps_strings || it.as_str().starts_with('/')) {
        text.replace_range(part.range(), &" ".repeat(part.len()));
    }
    text
}

/// Those that the module's own script applies.
pub fn formatters(project: &Path) -> Vec<Formatter> {
    let script = blanked(&fs::read_to_string(project.join(build_file(project))).unwrap_or_default(), true);
    let applied =
        pattern!(r#"(?m)(["']io\.spring\.javaformat["']|["']com\.diffplug\.spotless["']|plugins\.spotless\b).*$"#);
    let lines = applied.find_iter(&script).map(|it| it.as_str()).filter(|line| !line.contains("false"));
    lines
        .map(|line| if line.contains("spotless") { Formatter::Spotless } else { Formatter::SpringJavaFormat })
        .collect()
}

pub fn declared(project: &Path) -> Declared {
    let root = project.ancestors().find(|folder| holds(folder, &SETTINGS_FILES)).unwrap_or(project);
    let read = SourceText::or_empty;
    let script = |folder: &Path| blanked(&read(&folder.join(build_file(folder))), true);
    let (own, catalog) = (script(project), read(&root.join("gradle/libs.versions.toml")));
    let written = pattern!(r#"["']([\w.-]+):([\w.-]+)(?::([^"'@]+))?["']"#).captures_iter(&own);
    let as_map = pattern!(
        r#"group\s*[:=]\s*["'](.+?)["'],\s*name\s*[:=]\s*["'](.+?)["'](?:,\s*version\s*[:=]\s*["'](.+?)["'])?"#
    );
    let written = written.chain(as_map.captures_iter(&own));
    let mut dependencies: Vec<_> =
        written.map(|it| Dependency::new(&it[1], &it[2], it.get(3).map(|it| it.as_str()))).collect();
    dependencies.extend(from_catalog(&catalog, &own));
    let of_kotlin = pattern!(r#"\(\s*kotlin\("([\w-]+)"\)"#).captures_iter(&own);
    dependencies
        .extend(of_kotlin.map(|it| Dependency::new("org.jetbrains.kotlin", &format!("kotlin-{}", &it[1]), None)));
    if own.contains("useJUnitJupiter") {
        dependencies.extend(["junit-jupiter", LAUNCHER].map(|it| Dependency::new("org.junit", it, None)));
    }

    let others = [SETTINGS_FILES[0], SETTINGS_FILES[1], "gradle.properties"].map(|name| read(&root.join(name)));
    let all = [own, script(root), catalog, others.join("\n")].join("\n");
    let version = pattern!(
        r#"(?i)(?:springframework\.boot["')\s,]+version[\s(=]+|spring-boot-[\w-]+:|spring[-_.]?boot[-_.]?(?:version)?\s*=\s*)["']?(\d+\.\d+[\w.-]*)"#
    );
    Declared {
        boot_version: version.captures(&all).map(|it| it[1].to_owned()),
        is_managed_by_boot: dependencies.iter().any(|it| {
            it.artifact == "spring-boot-dependencies" || it.group == "org.springframework.boot" && it.version.is_none()
        }),
        dependencies,
    }
}

/// The libraries of a version catalog that a script uses.
fn from_catalog(catalog: &str, script: &str) -> Vec<Dependency> {
    let catalog = toml::Value::Table(catalog.parse().unwrap_or_default());
    let section = |name: &str| catalog.get(name).and_then(toml::Value::as_table).into_iter().flatten();
    let used: Vec<&str> = pattern!(r"\blibs\.[\w.]+").find_iter(script).map(|it| it.as_str()).collect();
    let is_used = |start: &str, alias: &str| used.contains(&&*format!("{start}.{}", alias.replace(['-', '_'], ".")));
    let bundles = section("bundles").filter(|(alias, _)| is_used("libs.bundles", alias));
    let bundled: Vec<_> = bundles.filter_map(|(_, it)| it.as_array()).flatten().filter_map(|it| it.as_str()).collect();
    let read = |library: &toml::Value| {
        let text = |key: &str| library.get(key)?.as_str();
        let whole = library.as_str().or(text("module")).map(str::to_owned);
        let whole = whole.or_else(|| Some(format!("{}:{}", text("group")?, text("name")?)))?;
        let named = || catalog.get("versions")?.get(library.get("version")?.get("ref")?.as_str()?)?.as_str();
        let mut parts = whole.split(':');
        Some(Dependency::new(parts.next()?, parts.next()?, parts.next().or(text("version")).or_else(named)))
    };
    let libraries =
        section("libraries").filter(|(alias, _)| is_used("libs", alias) || bundled.contains(&alias.as_str()));
    libraries.filter_map(|(_, library)| read(library)).collect()
}

pub fn prepare(editor: &mut Editor, declared: &Declared, needs: SuiteNeeds) -> Result<()> {
    let name = build_file(editor.project);
    let (text, is_kotlin) = (editor.read(name), name.ends_with(".kts"));
    let script = blanked(&text, true);
    let has_no_parentheses = !is_kotlin && !pattern!(r"(?i)implementation\(").is_match(&script);
    let has_single_quotes = !is_kotlin && script.matches('\'').count() >= script.matches('"').count();
    let line = |configuration: &str, Dependency { group, artifact, version }: &Dependency| {
        let library = format!("{group}:{artifact}{}", version.iter().map(|it| format!(":{it}")).collect::<String>());
        let quote = if has_single_quotes && !library.contains('$') { '\'' } else { '"' };
        let (open, close) = if has_no_parentheses { (" ", "") } else { ("(", ")") };
        format!("{configuration}{open}{quote}{library}{quote}{close}")
    };
    let missing = declared.missing(needs);
    let mut names: Vec<&str> = missing.iter().map(|it| &*it.artifact).collect();
    let mut lines: Vec<String> = missing.iter().map(|it| line("testImplementation", it)).collect();
    let mut blocks = String::new();
    if !declared.has_junit_5() {
        if declared.find(&[LAUNCHER]).is_none() {
            lines.push(line("testRuntimeOnly", &Dependency::new("org.junit.platform", LAUNCHER, None)));
            names.push(LAUNCHER);
        }
        if !script.contains("useJUnitPlatform") {
            blocks += "\ntasks.test {\n    useJUnitPlatform()\n}\n";
            names.push("useJUnitPlatform()");
        }
    }
    if needs.is_apart && !pattern!(r"\bapiTest\b").is_match(&script) {
        blocks += &format!("\n{}", api_test_suite(Path::new(name), needs.starts_spring_boot));
        names.push("the test suite apiTest");
    }
    if names.is_empty() {
        return Ok(());
    }
    let applies_java = pattern!(
        r#"(?m)^\s*(plugins\s*\{\s*)?`?(java|java-library|application|groovy)`?\s*(;|\}|$)|(\bid|plugin:)[\s(]+["'](java|java-library|application|groovy|org\.jetbrains\.kotlin\.jvm)["']|kotlin\("jvm"\)"#
    );
    // The Kotlin DSL has no accessors for a plugin that the script itself applies with `apply`.
    let has_sources =
        ["src/main/java", "src/main/kotlin", "src/test/java"].iter().any(|it| editor.project.join(it).is_dir())
            && !script.contains("apply(plugin");
    let gathers = pattern!(r"\b(sub|all)projects\b").is_match(&script) && !has_sources;
    let edits = if text.is_empty()
        || gathers
        || pattern!(r"(?m)^android\s*\{").is_match(&script)
        || !has_sources && !applies_java.is_match(&script)
    {
        Err("it does not itself apply the java plugin in its `plugins` block".to_owned())
    } else {
        declared.conflict().and_then(|()| edits(&text, &lines, &blocks))
    };
    editor.add(name, &names.join(", "), edits, (dependencies_block(&lines) + &blocks).trim_start()).map(drop)
}

fn dependencies_block(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("\ndependencies {{\n    {}\n}}\n", lines.join("\n    ")) }
}

fn edits(text: &str, lines: &[String], blocks: &str) -> Result<Vec<Edit>, String> {
    let code = blanked(text, false);
    let top = top_blocks(&code).ok_or("its braces do not pair up")?;
    let unit =
        pattern!(r"\{[ \t]*\r?\n([ \t]+)\S").captures(text).map_or(USUAL_INDENT.to_owned(), |it| it[1].to_owned());
    let own = top.into_iter().find(|block| {
        let head = code[..block.start].trim_end().rsplit('\n').next().unwrap_or_default();
        head.trim_start_matches('\u{feff}').trim() == "dependencies" && indent_at(text, block.end).is_some()
    });
    let (mut edits, mut appended) = (Vec::new(), blocks.to_owned());
    match own {
        Some(block) => {
            let lines = lines.iter().map(|line| format!("{unit}{line}\n")).collect();
            edits.push(insert(text[..block.end].trim_end_matches([' ', '\t']).len(), lines));
        }
        None => appended.insert_str(0, &dependencies_block(lines)),
    }
    edits.extend((!appended.is_empty()).then(|| append(text, &appended.replace(USUAL_INDENT, &unit))));
    Ok(edits)
}

/// From each outermost `{` to its `}`.
fn top_blocks(code: &str) -> Option<Vec<Range<usize>>> {
    let (mut open, mut blocks) = (Vec::new(), Vec::new());
    for (offset, brace) in code.match_indices(['{', '}']) {
        if brace == "{" {
            open.push(offset);
        } else {
            let start = open.pop()?;
            blocks.extend(open.is_empty().then_some(start..offset));
        }
    }
    open.is_empty().then_some(blocks)
}
