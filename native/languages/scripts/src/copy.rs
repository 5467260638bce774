//! A copy of the project in a sandbox, for tests and mutants to run in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use antigen_base::{Error, Result, SourceText, files};
use antigen_runner::units::{SideEffect, TestSandbox};
use antigen_sandbox::copy::{files_of, make};

/// The text that each of these files has in the place of the project's. `None` where there is no such file.
pub type Overlay = BTreeMap<String, Option<String>>;

type Stamp = Option<(u64, SystemTime)>;

pub struct Copy {
    pub root: PathBuf,
    pub project: PathBuf,
    pub sandbox: TestSandbox,
    shown: Overlay,
    /// The length and the time of each file as Antigen left it.
    stamps: BTreeMap<String, Stamp>,
    /// Caches treat a file with the same size and second as unchanged, so each change gets a later second.
    clock: SystemTime,
}

impl Copy {
    pub fn of(project: &Path, sandbox: TestSandbox) -> Result<Self> {
        let name = files::resolve(project).ok().and_then(|it| Some(it.file_name()?.to_owned()));
        let (root, names) =
            (sandbox.sandbox.folder().join("copy").join(name.unwrap_or("project".into())), files_of(project)?);
        make(project, &names, &root)?;
        let stamps = names.into_iter().map(|name| (name.clone(), stamp(&root.join(name)))).collect();
        Ok(Self { root, project: project.to_owned(), sandbox, shown: Overlay::new(), stamps, clock: SystemTime::now() })
    }

    /// The side effects since the last call. Changed files are restored, so that no later test fails because one is
    /// missing.
    pub fn take_side_effects(&mut self) -> Result<Vec<SideEffect>> {
        let is_changed = |(name, known): &(&String, &Stamp)| known.is_some() && stamp(&self.root.join(name)) != **known;
        let changed: Vec<String> = self.stamps.iter().filter(is_changed).map(|(name, _)| name.clone()).collect();
        self.clock += Duration::from_secs(u64::from(!changed.is_empty()));
        changed.iter().try_for_each(|name| self.write(name))?;
        Ok(self.sandbox.take_side_effects().into_iter().chain(changed.into_iter().map(SideEffect::Project)).collect())
    }

    /// Makes the copy equal to the project with exactly these changes.
    pub fn show(&mut self, overlay: Overlay) -> Result<()> {
        self.clock += Duration::from_secs(1);
        let before = std::mem::replace(&mut self.shown, overlay);
        let names: BTreeSet<&String> = before.keys().chain(self.shown.keys()).collect();
        let changed: Vec<String> =
            names.into_iter().filter(|it| before.get(*it) != self.shown.get(*it)).cloned().collect();
        changed.iter().try_for_each(|name| self.write(name))
    }

    fn write(&mut self, name: &str) -> Result<()> {
        let (path, original) = (self.root.join(name), self.project.join(name));
        // A test may have put a link in the place of a folder, and nothing is written through a link.
        for part in path.ancestors().take_while(|it| *it != self.root).collect::<Vec<_>>().into_iter().rev() {
            if part == path || part.is_symlink() && !files::resolve(part).is_ok_and(|it| it.starts_with(&self.root)) {
                let _ = fs::remove_file(part);
            }
        }
        let own = SourceText::read(&original).ok();
        let text = self.shown.get(name).map_or(own.as_ref().map(|it| it.text.as_str()), Option::as_deref);
        if let Some(content) = text.map(|text| own.as_ref().map_or(text.into(), |own| own.encode(text))) {
            files::write(&path, content)?;
            let touched = fs::File::options().write(true).open(&path).and_then(|it| it.set_modified(self.clock));
            touched.map_err(|cause| Error::io("write", &path, &cause))?;
            let _ = fs::metadata(&original).and_then(|it| fs::set_permissions(&path, it.permissions()));
        }
        self.stamps.insert(name.to_owned(), stamp(&path));
        Ok(())
    }

    /// For a tool's own files.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(format!("antigen-{name}"))
    }

    /// Without the copy's path, which means nothing to a reader.
    pub fn tidy(&self, text: &str) -> String {
        antigen_base::paths::without_folder(text, &self.root)
    }
}

/// `None` for anything but a plain file.
fn stamp(path: &Path) -> Stamp {
    let found = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    Some((found.len(), found.modified().ok()?))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_is_undone_by_the_next_and_never_reaches_the_project_through_a_link() {
        let top = tempfile::tempdir().unwrap();
        let (project, outside) = (top.path().join("shop"), top.path().join("shared.py"));
        files::write(&project.join("cart.py"), "cart").unwrap();
        files::write(&outside, "shared").unwrap();
        antigen_sandbox::copy::link(&outside, &project.join("shared.py")).unwrap();
        let mut copy = Copy::of(&project, TestSandbox::new(Default::default(), &[]).unwrap()).unwrap();
        let read =
            |copy: &Copy| ["cart.py", "shared.py", "new.py"].map(|it| fs::read_to_string(copy.root.join(it)).ok());

        let changed = Some("changed".to_owned());
        copy.show(
            [("cart.py".into(), None), ("shared.py".into(), changed.clone()), ("new.py".into(), changed.clone())]
                .into(),
        )
        .unwrap();
        assert_eq!(read(&copy), [None, changed.clone(), changed]);
        assert_eq!(fs::read_to_string(&outside).unwrap(), "shared");

        copy.show(Overlay::new()).unwrap();
        assert_eq!(read(&copy), [Some("cart".to_owned()), Some("shared".to_owned()), None]);

        fs::remove_file(copy.root.join("cart.py")).unwrap();
        assert_eq!(copy.take_side_effects().unwrap(), [SideEffect::Project("cart.py".into())]);
        assert_eq!(read(&copy)[0].as_deref(), Some("cart"));
    }
}
