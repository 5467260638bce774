//! The installed suite: who wrote each file, and how a new suite replaces the files that Antigen wrote.

#[cfg(test)]
mod edits;
mod manifest;
mod needed;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use antigen_base::{Error, Layout, Result, SourceText, Suite, files};
use antigen_engine::{Installed, SuiteStore};
use antigen_events::Events;
use antigen_llm_author::is_by_a_model;
use antigen_syntax::{Language, Merger, Splitter, method_digest, split_java, split_python, split_typescript};

pub use manifest::FILE_NAME as MANIFEST_FILE;
use manifest::Manifest;

use crate::editor_config;

/// New files are first written beside their path with this suffix, so that the final rename cannot run out of space.
const STAGED_SUFFIX: &str = ".antigen-staged";

pub struct OutputFolder {
    layout: Layout,
    backup: PathBuf,
    extension: &'static str,
    overwrite_edits: bool,
    merger: Option<Merger>,
    /// What the manifest will say of the next suite.
    operations: BTreeMap<String, String>,
    is_unproven: bool,
}

#[derive(Debug, Default)]
pub struct Contents {
    /// The files that are as Antigen wrote them.
    pub generated: Suite,
    /// The files that a person wrote or edited.
    pub kept: Suite,
    manifest: Manifest,
}

impl Contents {
    /// The digest of each operation's spec when the suite was installed. Empty if the manifest does not say.
    pub fn operations(&self) -> &BTreeMap<String, String> {
        &self.manifest.operations
    }

    /// Whether the suite passed against a server before it was installed.
    pub fn is_proved(&self) -> bool {
        !self.manifest.files.is_empty() && !self.manifest.unproven
    }

    /// Whether a method, whose text is `source`, is as Antigen wrote it.
    pub fn is_generated(&self, file: &str, method: &str, source: &str) -> bool {
        let written = self.manifest.methods.get(file).and_then(|methods| methods.get(method));
        self.generated.files.contains_key(file) || written == Some(&method_digest(source))
    }

    /// The files of people and of models.
    pub fn others(&self) -> Suite {
        let of_models: Suite = self.generated.files.iter().filter(|(_, source)| is_by_a_model(source)).collect();
        of_models.overlaid_with(&self.kept)
    }

    /// The generated files and those of people together.
    pub fn suite(&self) -> Suite {
        self.generated.clone().overlaid_with(&self.kept)
    }
}

impl OutputFolder {
    /// `extension` is that of the suite's sources.
    /// With `overwrite_edits`, an edit no longer protects a generated file, and a new file replaces any of its name.
    pub fn new(layout: &Layout, extension: &'static str, overwrite_edits: bool) -> Self {
        Self {
            layout: layout.clone(),
            backup: layout.work.join("replaced"),
            extension,
            overwrite_edits,
            merger: None,
            operations: BTreeMap::new(),
            is_unproven: false,
        }
    }

    /// In each file that `splitter` can split, an edit then protects only the method that it is in.
    #[must_use]
    pub fn merging(self, splitter: Splitter) -> Self {
        Self { merger: Some(Merger(splitter)), ..self }
    }

    /// Has the manifest record the digest of each operation's spec, and whether the suite was never run.
    #[must_use]
    pub fn recording(self, operations: BTreeMap<String, String>, is_unproven: bool) -> Self {
        Self { operations, is_unproven, ..self }
    }

    pub fn contents(&self) -> Result<Contents> {
        let manifest = Manifest::read(&self.layout.output_folder())?;
        let is_generated = |(name, source): &(String, String)| {
            manifest.is_untouched(name, source) || (self.overwrite_edits && manifest.files.contains_key(name))
        };
        let mut suite = self.layout.read_suite(self.extension)?;
        for name in files::list(&self.layout.output_folder())? {
            // Antigen has written it, whatever its ending.
            if manifest.files.contains_key(&name) && !suite.files.contains_key(&name) {
                let source = SourceText::read(&self.layout.output_folder().join(&name))?;
                suite.files.insert(name, source.text);
            }
        }
        let (generated, kept) = suite.files.into_iter().partition(is_generated);
        Ok(Contents { generated: Suite { files: generated }, kept: Suite { files: kept }, manifest })
    }

    /// What the folder will hold once `draft` is installed.
    pub fn combine(&self, draft: &Suite, contents: &Contents) -> Suite {
        let Contents { generated, kept, manifest } = contents;
        let mut suite =
            if self.overwrite_edits { kept.clone().overlaid_with(draft) } else { draft.clone().overlaid_with(kept) };
        let Some(merger) = &self.merger else { return suite };
        let older_helpers = contents.older_helpers(draft);
        for (name, edited) in kept.files.iter().filter(|_| !self.overwrite_edits) {
            if let Some(written) = manifest.methods.get(name).filter(|_| !older_helpers.files.contains_key(name)) {
                suite
                    .files
                    .insert(name.clone(), merger.merge(edited, written, draft.files.get(name).map_or("", |it| it)));
            }
        }
        let mut earlier = contents.suite();
        earlier.files.retain(|name, _| self.is_source(name) && !older_helpers.files.contains_key(name));
        merger.keep_what_is_called(&mut suite, &earlier, kept);
        let is_replaced = |name: &String| self.overwrite_edits && draft.files.contains_key(name);
        for (name, edited) in kept.files.iter().filter(|(name, _)| !is_replaced(name) && !self.is_utf8(name)) {
            suite.files.insert(name.clone(), edited.clone());
        }
        let others = |suite: &Suite| -> Vec<String> {
            let is_other =
                |(name, source): &(&String, &String)| draft.files.get(*name) != Some(source) || is_by_a_model(source);
            suite.files.iter().filter(is_other).map(|(name, _)| name.clone()).collect()
        };
        let roots = others(&suite);
        needed::keep_classes(&mut suite, &older_helpers, &roots);
        needed::keep_schemas(&mut suite, generated, &roots);
        suite
    }

    fn is_source(&self, name: &str) -> bool {
        name.rsplit_once('.').is_some_and(|(_, ending)| ending == self.extension)
    }

    fn is_utf8(&self, name: &str) -> bool {
        !SourceText::read(&self.layout.path_of(name)).is_ok_and(|source| !source.is_utf8)
    }

    /// Makes `draft` the generated part of the folder. Returns the files of `draft` that were not written because a
    /// person's file has their name.
    ///
    /// This never awaits, so it cannot be interrupted halfway. If the machine stops between two renames, the files that
    /// do not match the manifest count as edited, and nothing is lost.
    pub fn install(&self, draft: &Suite, author: &str) -> Result<Vec<String>> {
        // Read again: someone may have edited a file while the run was going.
        let contents = self.contents()?;
        let after = self.combine(draft, &contents);
        let Contents { generated, kept, manifest: earlier, .. } = contents;
        let before = generated.clone().overlaid_with(&kept);

        let is_kept =
            |name: &String| kept.files.contains_key(name) && !(self.overwrite_edits && draft.files.contains_key(name));
        let mut manifest = Manifest::new(author);
        (manifest.operations, manifest.unproven) = (self.operations.clone(), self.is_unproven);
        // An edited file keeps its entries in the manifest, so it counts as generated again if the edit is undone.
        manifest.files.extend(earlier.files.into_iter().filter(|(name, _)| is_kept(name)));
        manifest.methods.extend(earlier.methods.into_iter().filter(|(name, _)| is_kept(name)));
        for (name, source) in &after.files {
            if let Some((merger, digests)) = self.merger.as_ref().zip(manifest.methods.get_mut(name)) {
                // A method that has just been taken out must not count as one that a person deleted.
                let (had, has) = (merger.digests(&before.files[name]), merger.digests(source));
                digests.retain(|method, _| has.contains_key(method) || !had.contains_key(method));
            }
            let Some(written) = (if is_kept(name) { draft.files.get(name) } else { Some(source) }) else { continue };
            if !is_kept(name) {
                manifest.record(name, source);
            }
            let has_methods = self.is_source(name) && (!is_kept(name) || manifest.methods.contains_key(name));
            if let Some(merger) = self.merger.as_ref().filter(|_| has_methods) {
                let (digests, present) = (manifest.methods.entry(name.clone()).or_default(), merger.digests(source));
                digests.retain(|method, _| present.contains_key(method));
                digests.extend(merger.digests(written));
            }
        }
        let differs = |name: &&String| is_kept(name) && after.files[*name] != draft.files[*name];
        let gave_way = draft.files.keys().filter(differs).cloned().collect();

        let mut changed = after.files.clone();
        for (name, source) in changed.iter_mut().filter(|(name, _)| !is_kept(name)) {
            *source = editor_config::with_line_ends(&self.layout.path_of(name), source);
        }
        changed.retain(|name, source| before.files.get(name) != Some(source));
        let removed: Vec<&String> = generated.files.keys().filter(|name| !after.files.contains_key(*name)).collect();
        self.back_up(changed.keys().chain(removed.iter().copied()).filter(|name| before.files.contains_key(*name)))?;
        self.replace(changed.into_iter().chain([self.manifest_file(&manifest)]).collect())?;
        for path in removed.into_iter().map(|name| self.layout.path_of(name)) {
            fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
        }
        Ok(gave_way)
    }

    /// Call this after a formatter has run. The files that counted as generated `before` it then still do.
    pub fn record_formatted(&self, before: &Contents) -> Result<()> {
        let (mut manifest, old) = (before.manifest.clone(), before.suite());
        for (name, source) in &self.contents()?.suite().files {
            let Some(old) = old.files.get(name).filter(|old| *old != source) else { continue };
            if manifest.is_untouched(name, old) {
                manifest.record(name, source);
            }
            if let Some((merger, written)) = self.merger.as_ref().zip(manifest.methods.get_mut(name)) {
                let (had, mut has) = (merger.digests(old), merger.digests(source));
                has.retain(|method, _| had.contains_key(method) && had.get(method) == written.get(method));
                written.extend(has);
            }
        }
        if manifest == before.manifest { Ok(()) } else { self.replace(vec![self.manifest_file(&manifest)]) }
    }

    fn manifest_file(&self, manifest: &Manifest) -> (String, String) {
        let text = serde_json::to_string_pretty(manifest).unwrap_or_default() + "\n";
        (MANIFEST_FILE.to_owned(), editor_config::with_line_ends(&self.layout.path_of(MANIFEST_FILE), &text))
    }

    fn back_up<'a>(&self, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
        names.try_for_each(|name| {
            let original = self.layout.path_of(name);
            files::write_like(&self.backup.join(name), files::read(&original)?, &original)
        })
    }

    fn replace(&self, contents: Vec<(String, String)>) -> Result<()> {
        let staged = |name: &str| PathBuf::from(format!("{}{STAGED_SUFFIX}", self.layout.path_of(name).display()));
        let put_in_place = |name: &str| {
            let path = self.layout.path_of(name);
            fs::rename(staged(name), &path).map_err(|cause| Error::io("write", &path, &cause))
        };
        let result = contents
            .iter()
            .try_for_each(|(name, content)| files::write_like(&staged(name), content, &self.layout.path_of(name)))
            .and_then(|()| contents.iter().try_for_each(|(name, _)| put_in_place(name)));
        if result.is_err() {
            contents.iter().for_each(|(name, _)| drop(fs::remove_file(staged(name))));
        }
        result
    }
}

impl SuiteStore for OutputFolder {
    fn installed(&self) -> Result<Installed> {
        self.contents().map(|Contents { generated, kept, .. }| Installed { generated, kept })
    }

    fn combined_with(&self, draft: &Suite) -> Result<Suite> {
        Ok(self.combine(draft, &self.contents()?))
    }

    fn put(&self, draft: &Suite, author: &str, events: &Events) -> Result<Vec<String>> {
        self.contents()?.warnings_on_older_files(draft).iter().for_each(|warning| events.warning(warning));
        for name in self.install(draft, author)? {
            events.warning(format!(
                "{name} was written or edited by hand, and those changes stay. --overwrite replaces them."
            ));
        }
        let contents = self.contents()?;
        for name in contents.kept.files.keys().filter(|name| !self.is_utf8(name)) {
            events.warning(SourceText::warning(name));
        }
        Ok(contents.suite().files.into_keys().collect())
    }
}

/// A model's file that a person has edited is kept whole, since there is no draft to merge it with.
pub fn drafted_splitter(language: Language) -> Splitter {
    match language {
        Language::Python => |source| split_python(source).filter(|_| !is_by_a_model(source)),
        Language::TypeScript => |source| split_typescript(source).filter(|_| !is_by_a_model(source)),
        _ => |source| split_java(source).filter(|_| !is_by_a_model(source)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Project {
        _root: tempfile::TempDir,
        layout: Layout,
    }

    impl Project {
        fn with_installed(files: &[(&str, &str)]) -> Self {
            let root = tempfile::tempdir().unwrap();
            let layout = Layout {
                project: root.path().to_owned(),
                output: "out".into(),
                package: "out".into(),
                work: root.path().join("work"),
            };
            let project = Self { _root: root, layout };
            project.install(files, false);
            project
        }

        fn install(&self, files: &[(&str, &str)], overwrite: bool) -> Vec<String> {
            let suite = files.iter().copied().collect();
            OutputFolder::new(&self.layout, "java", overwrite).install(&suite, "builtin").unwrap()
        }

        fn save(&self, name: &str, content: &str) {
            files::write(&self.layout.output_folder().join(name), content).unwrap();
        }

        fn assert_holds(&self, files: &[(&str, &str)]) {
            assert_eq!(Suite::read(&self.layout.output_folder(), "java").unwrap(), files.iter().copied().collect());
        }
    }

    #[test]
    fn a_new_suite_replaces_and_removes_only_untouched_files() {
        let project = Project::with_installed(&[("A.java", "1"), ("B.java", "1"), ("C.java", "1"), ("D.java", "1")]);
        project.save("B.java", "edited");
        project.save("D.java", "edited");
        project.save("Mine.java", "mine");

        let gave_way = project.install(&[("A.java", "2"), ("B.java", "2"), ("Mine.java", "2")], false);

        assert_eq!(gave_way, ["B.java", "Mine.java"]);
        project.assert_holds(&[("A.java", "2"), ("B.java", "edited"), ("D.java", "edited"), ("Mine.java", "mine")]);
    }

    #[test]
    #[cfg(unix)]
    fn a_replaced_file_and_its_backup_keep_its_mode() {
        use std::os::unix::fs::PermissionsExt;
        let project = Project::with_installed(&[("A.java", "1")]);
        let files = [project.layout.output_folder().join("A.java"), project.layout.work.join("replaced/A.java")];
        fs::set_permissions(&files[0], fs::Permissions::from_mode(0o710)).unwrap();
        project.install(&[("A.java", "2")], false);
        assert_eq!(files.map(|file| file.metadata().unwrap().permissions().mode() & 0o777), [0o710; 2]);
    }

    #[test]
    fn an_edited_file_stays_protected_when_an_author_hands_it_back() {
        let project = Project::with_installed(&[("A.java", "1")]);
        project.save("A.java", "edited");
        project.install(&[("A.java", "edited")], false);
        project.install(&[("A.java", "2")], false);
        project.assert_holds(&[("A.java", "edited")]);
    }

    #[test]
    fn undoing_an_edit_or_converting_line_ends_leaves_the_file_to_antigen() {
        let project = Project::with_installed(&[("A.java", "1\n")]);
        project.save("A.java", "edited");
        project.install(&[("A.java", "2\n")], false);
        project.save("A.java", "1\r\n");
        project.install(&[("A.java", "3\n")], false);
        project.assert_holds(&[("A.java", "3\n")]);
    }

    #[test]
    fn overwriting_backs_up_an_edit_and_spares_files_of_other_names() {
        let project = Project::with_installed(&[("A.java", "1")]);
        project.save("A.java", "edited");
        project.save("Mine.java", "mine");
        project.install(&[("A.java", "2")], true);
        project.assert_holds(&[("A.java", "2"), ("Mine.java", "mine")]);
        assert_eq!(fs::read_to_string(project.layout.work.join("replaced/A.java")).unwrap(), "edited");
    }

    #[test]
    fn a_version_1_manifest_opens_and_a_later_one_is_refused() {
        let project = Project::with_installed(&[]);
        let contents = || OutputFolder::new(&project.layout, "java", false).contents();
        let digest_of_1 = "6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b";
        project.save("A.java", "1");
        project.save(
            manifest::FILE_NAME,
            &format!(r#"{{"version": 1, "author": "claude", "files": {{"A.java": "{digest_of_1}"}}}}"#),
        );
        assert_eq!(contents().unwrap().generated, [("A.java", "1")].into_iter().collect());

        project.save(manifest::FILE_NAME, r#"{"version": 2}"#);
        assert_eq!(contents().unwrap_err().hint.unwrap(), "Upgrade Antigen.");
    }
}
