//! Where in a project the tests go.

use antigen_base::pattern;
use antigen_syntax::Language;

use crate::Discovery;
use crate::code::Code;
use crate::outline::Outline;
use crate::runners::framework_of;
use antigen_scripts::node::Framework;

/// As far as it can be told before there is code. Go and the JVM put a test by its package.
pub fn folder_of(language: Language, discovery: &Discovery) -> &str {
    let is_near = |file: &&str| Language::of(file).is_some_and(|own| Language::mixes_with(own, language));
    match language {
        Language::Go | Language::Java | Language::Kotlin => "",
        _ => discovery.neighbour.as_deref().filter(is_near).and_then(|it| it.rsplit_once('/')).map_or("", |it| it.0),
    }
}

/// The file, and the tests with the package of the code that they use.
pub fn place(outline: &Outline, code: &Code, discovery: &Discovery) -> (String, Outline) {
    let used = code.used_by(outline);
    let Some(unit) = used.first().copied().or(code.units.first()) else { return (String::new(), outline.clone()) };
    let (language, folder) = (outline.language, folder_of(outline.language, discovery));
    let stem = pattern!(r"\W+").replace_all(unit.name.trim_matches('_'), "_");
    let (beside, _) = unit.file.rsplit_once('/').unwrap_or_default();
    let in_package = |package: &str| {
        let line = format!("package {package}{}", if language == Language::Java { ";" } else { "" });
        match pattern!(r"(?m)^package [\w.]+;?").find(&outline.source) {
            Some(own) if language == Language::Go && own.as_str() == format!("{line}_test") => outline.clone(),
            Some(own) => {
                outline.replaced(&outline.source.replacen(own.as_str(), if package.is_empty() { "" } else { &line }, 1))
            }
            None if package.is_empty() => outline.clone(),
            None => outline.replaced(&format!("{line}\n\n{}", outline.source)),
        }
    };
    let (file, outline) = match language {
        Language::Python => (format!("{folder}/test_{stem}_challenge.py"), outline.clone()),
        Language::Go => {
            let package =
                pattern!(r"(?m)^package (\w+)").captures(&unit.source).map_or("main", |it| it.extract::<1>().1[0]);
            (format!("{beside}/{stem}_challenge_test.go"), in_package(package))
        }
        Language::Java | Language::Kotlin => {
            let module = unit.file.split("src/main/").next().filter(|it| *it != unit.file).unwrap_or_default();
            let declared = outline.declarations();
            let class = declared.iter().find(|it| it.contains("Test")).or(declared.first()).unwrap_or(&"ChallengeTest");
            let folder = format!("{module}src/test/{}/{}", language.name(), unit.package.replace('.', "/"));
            (format!("{}/{class}.{}", folder.trim_end_matches('/'), language.extension()), in_package(&unit.package))
        }
        Language::JavaScript | Language::TypeScript => {
            let kind =
                if discovery.neighbour.as_ref().is_some_and(|it| it.contains(".spec.")) { "spec" } else { "test" };
            (format!("{folder}/{stem}.challenge.{kind}.{}", script_extension(outline, discovery)), outline.clone())
        }
    };
    (file.trim_start_matches('/').to_owned(), outline)
}

/// Node itself goes by the extension. Jest and Vitest rewrite either kind of import.
fn script_extension(outline: &Outline, discovery: &Discovery) -> &'static str {
    let is_module = outline.import_texts().iter().any(|import| import.starts_with("import"));
    match framework_of(outline, discovery) {
        _ if outline.language == Language::TypeScript => "ts",
        Some(Framework::Jest | Framework::Vitest) => "js",
        _ if is_module == discovery.has_modules => "js",
        _ if is_module => "mjs",
        _ => "cjs",
    }
}
