//! Reads a source file, whatever its encoding.

use std::path::Path;

use crate::{Result, files};

/// A file that is not UTF-8 is read as Latin-1, where each byte is one character, so no byte is lost.
/// Its real encoding is unknown, so Antigen never changes such a file in a project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceText {
    pub text: String,
    pub is_utf8: bool,
}

impl SourceText {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(match String::from_utf8(files::read(path)?) {
            Ok(text) => Self { text, is_utf8: true },
            Err(error) => Self { text: error.into_bytes().into_iter().map(char::from).collect(), is_utf8: false },
        })
    }

    /// Empty if the file cannot be read.
    pub fn or_empty(path: &Path) -> String {
        Self::read(path).map(|it| it.text).unwrap_or_default()
    }

    /// The bytes of a changed text, in the encoding of this file. It is for a copy of the file.
    pub fn encode(&self, changed: &str) -> Vec<u8> {
        if self.is_utf8 {
            return changed.into();
        }
        changed.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect()
    }

    /// The warning that names a file that is not UTF-8.
    pub fn warning(file: &str) -> String {
        format!("{file} is not UTF-8. Antigen reads it as Latin-1, and never changes it.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_as_they_were() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in ["Zoë 東京".as_bytes(), b"Zo\xeb", &Vec::from_iter(0..=255)] {
            std::fs::write(&file, bytes).unwrap();
            let source = SourceText::read(file.path()).unwrap();
            assert_eq!(source.encode(&source.text), bytes);
            assert_eq!(source.is_utf8, str::from_utf8(bytes).is_ok());
        }
    }
}
