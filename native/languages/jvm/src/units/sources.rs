//! A module's source files: its units, people's tests, and where new tests belong.

use std::fs;
use std::path::{Path, PathBuf};

use antigen_base::FileGlob;
use antigen_base::files::{self, relative};
use antigen_base::{Result, SourceText, pattern};
use antigen_events::Events;
use antigen_events::unit::Unit;
use antigen_runner::units::{TestLocation, commonest};
use antigen_syntax::{Language, TestFile, read_unit};

use crate::MainCode;
use crate::units::test_class::can_join;
use crate::units::text;

const OUTPUT_FOLDERS: [&str; 5] = ["build", "target", "out", "node_modules", "buildSrc"];

pub struct Sources {
    project: PathBuf,
    test_dirs: Vec<PathBuf>,
    /// Set where the tests are a module of their own, which may share no package with the code.
    test_package: Option<String>,
    pub units: Vec<Unit>,
    pub tests: Vec<(String, TestFile)>,
}

impl Sources {
    /// Generated code below `generated` gets no tests.
    pub fn read(project: &Path, code: &MainCode, generated: &Path, events: &Events) -> Result<Self> {
        let written: Vec<PathBuf> = code.source_dirs.iter().filter(|it| !it.starts_with(generated)).cloned().collect();
        let mut units = Vec::new();
        for (file, language) in source_files(&written)? {
            let source = read_source(project, &file, events)?.text.replace("\r\n", "\n");
            let unit = read_unit(&relative(project, &file), language, source.trim_start_matches('\u{feff}'));
            units.extend(Some(unit).filter(|unit| !unit.name.ends_with("-info") && is_counted(unit, code)));
        }
        let test_dirs = code.test_dirs.iter().filter(|it| !it.starts_with(generated)).cloned().collect();
        let tests = read_tests(project, &code.test_dirs, events)?;
        let test_module = module_name(&code.test_dirs).filter(|name| module_name(&written).as_ref() != Some(name));
        let test_package =
            test_module.map(|name| commonest(tests.iter().map(|(_, it)| it.package.clone())).unwrap_or(name));
        Ok(Self { project: project.to_owned(), test_dirs, test_package, units, tests })
    }

    /// A class of the usual name that new tests can join, or else a new one.
    pub fn test_location(&self, unit: &Unit, suffix: &str) -> TestLocation {
        let language = Language::of(&unit.file).unwrap_or_default();
        let package = self.test_package.as_ref().unwrap_or(&unit.package);
        let stem: String = unit.name.chars().filter(|letter| letter.is_alphanumeric() || *letter == '_').collect();
        let stem = stem.chars().take(1).flat_map(char::to_uppercase).chain(stem.chars().skip(1)).collect::<String>();
        let usual = [suffix, "Test", "Tests", "Spec"]
            .map(|end| format!("{stem}{end}"))
            .into_iter()
            .chain([format!("Test{stem}")]);
        let spare = |number: usize| {
            format!("{stem}Unit{}{suffix}", if number == 1 { String::new() } else { number.to_string() })
        };
        let named = |class: &str| self.tests.iter().find(|(_, test)| test.name == class && test.package == *package);
        let test_location = |root: &Path, file: String, class: String, existing| TestLocation {
            file,
            root: relative(&self.project, root),
            language,
            package: package.clone(),
            class,
            existing,
        };
        let joined = |class: String| {
            let (file, test) =
                named(&class).filter(|(file, test)| Language::of(file) == Some(language) && can_join(test))?;
            let root = self.test_dirs.iter().find(|root| self.project.join(file).starts_with(root))?;
            Some(test_location(root, file.clone(), class, Some(test.clone())))
        };
        let own_roots = self.test_dirs.iter().filter(|root| root.ends_with(language.name()));
        let root = own_roots
            .chain(&self.test_dirs)
            .next()
            .cloned()
            .unwrap_or_else(|| self.project.join("src/test").join(language.name()));
        let fresh = |class: String| {
            let file = package
                .split('.')
                .fold(root.clone(), |folder, part| folder.join(part))
                .join(format!("{class}.{}", language.extension()));
            (named(&class).is_none() && file.symlink_metadata().is_err())
                .then(|| test_location(&root, relative(&self.project, &file), class, None))
        };
        let mut spares = (1..).filter_map(|number| joined(spare(number)).or_else(|| fresh(spare(number))));
        let found =
            usual.into_iter().find_map(joined).or_else(|| fresh(format!("{stem}{suffix}"))).or_else(|| spares.next());
        found.expect("the spare names never run out")
    }
}

fn module_name(folders: &[PathBuf]) -> Option<String> {
    let source = folders.iter().find_map(|folder| SourceText::read(&folder.join("module-info.java")).ok())?;
    Some(pattern!(r"\bmodule\s+([\w.]+)\s*\{").captures(&source.text)?[1].to_owned())
}

fn read_source(project: &Path, file: &Path, events: &Events) -> Result<SourceText> {
    let source = SourceText::read(file)?;
    if !source.is_utf8 {
        events.warning(SourceText::warning(&relative(project, file)));
    }
    Ok(source)
}

fn read_tests(project: &Path, folders: &[PathBuf], events: &Events) -> Result<Vec<(String, TestFile)>> {
    let mut tests = Vec::new();
    for (file, language) in source_files(folders)? {
        let source = read_source(project, &file, events)?;
        if let Some(mut test) = TestFile::parse(language, &source.text, &text(file.file_stem().unwrap_or_default())) {
            // No test is added to a file that has a syntax error.
            test.is_well_formed &= source.is_utf8;
            tests.push((relative(project, &file), test));
        }
    }
    Ok(tests)
}

pub fn source_files(folders: &[PathBuf]) -> Result<Vec<(PathBuf, Language)>> {
    let mut found = Vec::new();
    for folder in folders {
        found.extend(
            files::list(folder)?
                .iter()
                .filter_map(|name| Some((folder.join(name), Language::of(name).filter(|it| it.is_jvm())?))),
        );
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    found.dedup();
    Ok(found)
}

/// The folders that are laid out as Gradle and Maven usually want it.
pub fn usual_modules(folder: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        entry.file_type().is_ok_and(|it| it.is_dir())
            && !name.starts_with('.')
            && name != "src"
            && !OUTPUT_FOLDERS.contains(&&*name)
    };
    let mut inner: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter(is_searched).map(|it| it.path()).collect();
    inner.sort();
    let own = folder.join("src/main").is_dir().then(|| folder.to_owned());
    own.into_iter().chain(inner.iter().flat_map(|it| usual_modules(it))).collect()
}

/// Whether Kover's filters let a class count.
pub fn counts_class(class: &str, code: &MainCode) -> bool {
    (code.included.is_empty() || matches_any(&code.included, class)) && !matches_any(&code.excluded, class)
}

fn is_counted(unit: &Unit, code: &MainCode) -> bool {
    let is_excluding = |annotation: &String| {
        let name = annotation[1..].split('(').next().unwrap_or_default();
        let imported = unit
            .imports
            .iter()
            .filter_map(|it| it.trim_end_matches(';').rsplit(' ').next())
            .find(|it| it.ends_with(&format!(".{name}")));
        matches_any(&code.excluded_annotations, imported.unwrap_or(&format!("{}.{name}", unit.package)))
    };
    !unit.main_type().is_some_and(|it| {
        it.annotations.iter().any(is_excluding) || unit.types.len() == 1 && !counts_class(&unit.qualified_name(), code)
    })
}

fn matches_any(globs: &[String], name: &str) -> bool {
    globs.iter().filter_map(|glob| FileGlob::new(glob).ok()).any(|glob| glob.is_match(name))
}
