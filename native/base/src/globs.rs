//! The two kinds of glob that users write: one for operations and tests, and one for files and classes.

use crate::{Error, Result};

/// Whether all of `text` matches. Only `*` is special, and it crosses slashes: a glob library would read the braces
/// of `{userId}` as a choice.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    let skip_past = |text: &'_ str, piece: &str| text.find(piece).map(|start| start + piece.len());
    between.is_some_and(|text| {
        middle.split('*').try_fold(0, |at, piece| Some(at + skip_past(&text[at..], piece)?)).is_some()
    })
}

/// A glob with `**`, `?`, `[ab]` and `{a,b}`.
pub struct FileGlob(globset::GlobMatcher);

impl FileGlob {
    pub fn new(pattern: &str) -> Result<Self> {
        let glob = globset::Glob::new(pattern).map_err(|cause| {
            Error::bad_input(format!("`{pattern}` is not a valid glob: {}", cause.kind()))
                .hint("Write a glob over files or names, such as **/dto/** or *Config.")
        })?;
        Ok(Self(glob.compile_matcher()))
    }

    pub fn is_match(&self, name: impl AsRef<std::path::Path>) -> bool {
        self.0.is_match(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_a_glob_do_not_overlap() {
        assert!(!glob_matches("/a*a", "/a"));
        assert!(glob_matches("/a*a", "/aa"));
    }
}
