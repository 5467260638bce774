//! The code under test, and the little that a tester may be told about it.

use std::collections::HashSet;
use std::path::Path;

use antigen_base::{SourceText, pattern};
use antigen_events::Events;
use antigen_events::unit::Unit;
use antigen_syntax::{Language, read_unit};

use crate::discovery::Supported;
use antigen_syntax::{Outline, words_in};

const MAX_SIGNATURE_BYTES: usize = 24_000;
/// A larger file was made by a tool.
const MAX_SOURCE_BYTES: usize = 1 << 20;
/// A shorter line, such as `else:`, gives nothing away and is part of many ordinary messages.
const MIN_TELLING_LENGTH: usize = 8;

pub struct Code {
    pub units: Vec<Unit>,
    /// Of its functions, types, fields, files and packages.
    pub names: HashSet<String>,
}

impl Code {
    pub fn read(project: &Path, files: &[String], language: Language, supported: Supported, events: &Events) -> Self {
        let read = |file: &String| {
            let own = Language::of(file)
                .filter(|own| Language::mixes_with(*own, language) && supported.is_main_code(project, file))?;
            let source = SourceText::read(&project.join(file)).ok().filter(|it| it.text.len() < MAX_SOURCE_BYTES)?;
            if !source.is_utf8 {
                events.warning(SourceText::warning(file));
            }
            Some(read_unit(file, own, &source.text.replace("\r\n", "\n")))
        };
        let units: Vec<Unit> = files.iter().filter_map(read).collect();
        let of_unit = |unit: &Unit| {
            let fields = unit.types.iter().flat_map(|it| it.fields.iter().map(|it| &it.name).chain(&it.variants));
            let paths = words_in(&unit.file).chain(words_in(&unit.package));
            declared(unit).chain(fields.map(String::as_str)).chain(paths).map(str::to_owned).collect::<Vec<_>>()
        };
        Self { names: units.iter().flat_map(of_unit).collect(), units }
    }

    /// The files that the tests name or call, the closest first.
    pub fn used_by(&self, outline: &Outline) -> Vec<&Unit> {
        let (used, imported) = (outline.names(), outline.imported_words());
        let closeness = |unit: &Unit| {
            let is_type = |name: &&str| used.contains(*name) && unit.types.iter().any(|it| it.name == *name);
            let calls = declared(unit).filter(|name| used.contains(*name)).collect::<HashSet<_>>();
            calls.len() + 3 * (calls.into_iter().filter(is_type).count() + usize::from(imported.contains(&unit.name)))
        };
        let mut units: Vec<&Unit> = self.units.iter().filter(|unit| closeness(unit) > 0).collect();
        units.sort_by_cached_key(|unit| std::cmp::Reverse(closeness(unit)));
        units
    }

    /// Whether the tests use this code at all. They might pass on a library of the same name, or on a function of their
    /// own.
    pub fn is_used_by(&self, outline: &Outline) -> bool {
        let Some(modules) = outline.imported_modules() else { return !self.used_by(outline).is_empty() };
        let is_own = |module: &str| {
            let top = module.trim_start_matches(['@', '~', '#', '/']).split(['.', '/']).next().unwrap_or_default();
            module.starts_with('.') || self.units.iter().any(|unit| unit.file.split(['/', '.']).any(|part| part == top))
        };
        let is_run = |unit: &Unit| {
            ['"', '\'']
                .iter()
                .any(|quote| outline.source.contains(&format!("{}{quote}", antigen_base::paths::name_of(&unit.file))))
        };
        modules.into_iter().any(is_own) || self.units.iter().any(is_run)
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.units.iter().any(|unit| unit.methods.iter().any(|it| it.name == name))
    }

    /// The signatures, without bodies, values or comments. In a large project, only those of the most relevant files.
    pub fn signatures(&self, outline: &Outline, subject: &str) -> String {
        let pieces = |text: &str| -> HashSet<String> {
            pattern!(r"[A-Z]?[a-z]{3,}").find_iter(text).map(|it| it.as_str().to_lowercase()).collect()
        };
        let (wanted, used) = (&pieces(&outline.source) | &pieces(subject), self.used_by(outline));
        let mut listed: Vec<(&Unit, String)> = self.units.iter().map(|unit| (unit, signatures_of(unit))).collect();
        listed.sort_by_cached_key(|(unit, text)| {
            let index = used.iter().position(|it| it.file == unit.file).unwrap_or(usize::MAX);
            (index, std::cmp::Reverse(pieces(text).intersection(&wanted).count()))
        });
        let mut all = String::new();
        for (_, text) in listed {
            if all.is_empty() || all.len() + text.len() < MAX_SIGNATURE_BYTES {
                all += &text;
            }
        }
        all.trim_end().to_owned()
    }

    /// A tool's message, less any line of the code that it quotes.
    pub fn without_quoted_code(&self, message: &str) -> String {
        let lines = self.units.iter().flat_map(|unit| unit.source.lines()).map(str::trim);
        let mut quoted: Vec<&str> = lines.filter(|it| it.len() >= MIN_TELLING_LENGTH && message.contains(it)).collect();
        quoted.sort_by_key(|line| std::cmp::Reverse(line.len()));
        quoted.into_iter().fold(message.to_owned(), |message, line| message.replace(line, "…"))
    }
}

fn declared(unit: &Unit) -> impl Iterator<Item = &str> {
    let methods = unit.methods.iter().filter(|it| !it.is_private).map(|it| it.name.as_str());
    unit.types.iter().map(|it| it.name.as_str()).chain(methods)
}

fn signatures_of(unit: &Unit) -> String {
    let package = if unit.package.is_empty() { String::new() } else { format!(" (package {})", unit.package) };
    let mut lines = vec![format!("{}{package}:", unit.file)];
    let methods = |owner: &str, indent: &str| -> Vec<String> {
        let own = unit.methods.iter().filter(|it| it.owner == owner && !it.is_private);
        own.map(|it| format!("{indent}{}", it.signature)).collect()
    };
    lines.extend(methods("", "  "));
    for outline in &unit.types {
        lines.push(format!("  {}", outline.head));
        let fields = outline.fields.iter().map(|it| format!("{} {}", it.name, it.type_name).trim_end().to_owned());
        let members: Vec<String> = outline.variants.iter().cloned().chain(fields).collect();
        lines.extend((!members.is_empty()).then(|| format!("    fields: {}", members.join(", "))));
        lines.extend(methods(&outline.name, "    "));
    }
    let is_foreign = |owner: &str| !owner.is_empty() && unit.types.iter().all(|it| it.name != owner);
    let foreign = unit.methods.iter().filter(|it| !it.is_private && is_foreign(&it.owner));
    lines.extend(foreign.map(|it| format!("  {}", it.signature)));
    lines.extend(antigen_syntax::exports(unit).into_iter().map(|export| format!("  {export}")));
    lines.join("\n") + "\n\n"
}
