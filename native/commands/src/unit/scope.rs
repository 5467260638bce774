//! Which units a run is about.

use std::collections::HashSet;
use std::path::Path;

use antigen_base::FileGlob;
use antigen_base::paths::name_of;
use antigen_base::{Error, Result, files};
use antigen_events::unit::Unit;
use antigen_process::git;
use antigen_syntax::Language;

const MAX_TYPOS: usize = 2;

pub struct Scope {
    /// As it was given, and as a path within the project.
    targets: Vec<(String, Option<String>)>,
    excluded: Vec<FileGlob>,
    changed: Option<HashSet<String>>,
}

impl Scope {
    /// A target is a file, a folder, a class or a package. With none, it is the whole project.
    pub fn new(project: &Path, targets: &[String], excluded: &[String], changed: Option<&str>) -> Result<Self> {
        let project_path = |target: &String| {
            let found = [Path::new(target), &project.join(target)].map(|path| files::resolve(path).ok());
            let top = files::resolve(project).ok()?;
            let inside = found.iter().flatten().find_map(|path| path.strip_prefix(&top).ok())?;
            Some(files::slashed(inside))
        };
        let glob = |pattern: &String| FileGlob::new(pattern.trim().trim_start_matches("./").trim_end_matches('/'));
        Ok(Self {
            targets: targets.iter().map(|target| (target.clone(), project_path(target))).collect(),
            excluded: excluded.iter().map(glob).collect::<Result<_>>()?,
            changed: changed.map(|since| git::changed(project, since)).transpose()?,
        })
    }

    pub fn holds(&self, unit: &Unit) -> bool {
        let file_name = name_of(&unit.file);
        let folders = unit.file.match_indices('/').map(|(end, _)| &unit.file[..end]);
        let qualified = unit.qualified_name();
        let mut names = [&unit.file, file_name, &unit.name, &qualified].into_iter().chain(folders);
        (self.targets.is_empty() || self.targets.iter().any(|target| is_named(unit, target)))
            && self.changed.as_ref().is_none_or(|changed| changed.contains(&unit.file))
            && !names.any(|name| self.excluded.iter().any(|glob| glob.is_match(name)))
    }

    /// Fails on a target that names none of the project's units.
    pub fn check(&self, units: &[&Unit]) -> Result<()> {
        let unknown = self.targets.iter().find(|target| !units.iter().any(|unit| is_named(unit, target)));
        unknown.map_or(Ok(()), |(target, _)| {
            let stem = Path::new(target).file_stem().unwrap_or_default().to_string_lossy();
            let near = units.iter().map(|unit| (strsim::osa_distance(&stem, &unit.name), &unit.name)).min();
            let hint = match near.filter(|(distance, _)| *distance <= MAX_TYPOS) {
                Some((_, name)) => format!("Did you mean {name}?"),
                None => "Give a source file or folder, a class or a package. `antigen unit --dry-run` lists the units."
                    .to_owned(),
            };
            Err(Error::bad_input(format!("The target {target} is not part of the project's main code")).hint(hint))
        })
    }

    /// Whether its targets are all files or folders with no code for the JVM in them.
    pub fn is_of_scripts(&self, project: &Path) -> bool {
        let is_for_jvm = |name: &String| Language::of(name).is_some_and(Language::is_jvm);
        let has_none = |path: &String| {
            !is_for_jvm(path) && !files::list(&project.join(path)).unwrap_or_default().iter().any(is_for_jvm)
        };
        !self.targets.is_empty() && self.targets.iter().all(|(_, path)| path.as_ref().is_some_and(has_none))
    }

    pub fn is_of_changes(&self) -> bool {
        self.changed.is_some()
    }
}

fn is_named(unit: &Unit, (target, path): &(String, Option<String>)) -> bool {
    let is_its_type = |name: &str| unit.name == name || unit.types.iter().any(|it| it.name == name);
    path.as_ref().is_some_and(|path| Path::new(&unit.file).starts_with(path))
        || Path::new(&unit.file).ends_with(target)
        || format!("{}.", unit.package).starts_with(&format!("{target}."))
        || is_its_type(target.strip_prefix(&format!("{}.", unit.package)).unwrap_or(target))
}
