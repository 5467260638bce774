//! Brings a new draft into files that a person has edited, one method at a time.

use std::collections::{BTreeMap, HashSet};

use antigen_base::text::identifiers;
use antigen_base::{Suite, files};

use crate::parts::Splitter;
use crate::{Language, merged_imports};

/// The digest of each method, by name.
pub type Digests = BTreeMap<String, String>;

pub struct Merger(pub Splitter);

impl Merger {
    pub fn digests(&self, source: &str) -> Digests {
        self.methods(source).into_iter().map(|(name, text)| (name, method_digest(text))).collect()
    }

    fn methods<'s>(&self, source: &'s str) -> Vec<(String, &'s str)> {
        self.0(source).unwrap_or_default().methods.into_iter().map(|(name, range)| (name, &source[range])).collect()
    }

    /// Updates each method of `edited` to its version in `draft`, unless a person has changed it since it was
    /// `written`. A deleted method stays deleted.
    pub fn merge(&self, edited: &str, written: &Digests, draft: &str) -> String {
        let source = edited.replace("\r\n", "\n");
        let Some(parts) = self.0(&source) else { return edited.to_owned() };
        let drafted = self.methods(draft);
        let mut merged = source.clone();
        for (name, range) in parts.methods.iter().rev() {
            let old = &source[range.clone()];
            if written.get(name) == Some(&method_digest(old)) {
                let new = drafted.iter().find(|(other, _)| other == name);
                merged.replace_range(
                    range.clone(),
                    &new.map_or(String::new(), |(_, new)| old.replace(old.trim(), new.trim())),
                );
            }
        }
        let is_new = |name: &String| !written.contains_key(name) && parts.methods.iter().all(|(own, _)| own != name);
        let added: Vec<&str> = drafted.iter().filter(|(name, _)| is_new(name)).map(|(_, text)| *text).collect();
        if merged == source && added.is_empty() {
            return edited.to_owned();
        }
        let merged = merged_imports::pruned(self.0, &self.extended(&merged, &added, draft), &source);
        if edited.contains("\r\n") { merged.replace('\n', "\r\n") } else { merged }
    }

    /// Puts back each method of `earlier` that `suite` has lost and that its files named in `people` still call.
    pub fn keep_what_is_called(&self, suite: &mut Suite, earlier: &Suite, people: &Suite) {
        let mut called: HashSet<String> =
            people.files.keys().flat_map(|name| identifiers(&suite.files[name])).map(str::to_owned).collect();
        let mut lost = Vec::new();
        for (file, source) in earlier.files.iter().filter(|_| !called.is_empty()) {
            let present = suite.files.get(file).map(|source| self.digests(source)).unwrap_or_default();
            let methods = self.methods(source).into_iter().filter(|(name, _)| !present.contains_key(name));
            lost.extend(methods.map(|(name, text)| (file, name, text)));
        }
        while let Some(index) = lost.iter().position(|(_, name, _)| called.contains(name)) {
            let (file, _, text) = lost.remove(index);
            called.extend(identifiers(text).map(str::to_owned));
            let (old, has_file) = (&earlier.files[file], suite.files.contains_key(file));
            let holder = if has_file { suite.files[file].clone() } else { self.merge(old, &self.digests(old), "") };
            let extended = self.extended(&holder.replace("\r\n", "\n"), &[text], old);
            suite
                .files
                .insert(file.clone(), if holder.contains("\r\n") { extended.replace('\n', "\r\n") } else { extended });
        }
    }

    /// `source` with more methods, and the imports that it needs of the file that they come from.
    fn extended(&self, source: &str, methods: &[&str], origin: &str) -> String {
        let Some(parts) = self.0(source) else { return source.to_owned() };
        let mut extended = source.to_owned();
        let gap = if parts.language == Language::Python { "\n\n" } else { "\n" };
        let spaced = methods.iter().map(|text| format!("{gap}{}\n", text.replace("\r\n", "\n").trim_matches('\n')));
        let lacks_line_end = !methods.is_empty() && !source[..parts.methods_end].ends_with('\n');
        let added: String = lacks_line_end.then(|| "\n".to_owned()).into_iter().chain(spaced).collect();
        extended.insert_str(parts.methods_end, &added);
        merged_imports::completed(self.0, &extended, origin)
    }
}

pub fn method_digest(method: &str) -> String {
    files::text_digest(method.trim())[..12].to_owned()
}
