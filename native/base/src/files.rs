//! File access whose errors name the file.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::{Error, Result};

/// Generous for the largest public specs (a few megabytes), and small enough to refuse a wrong file at once.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;

/// Reads a text file that a person saved: UTF-8, or UTF-16 with a byte order mark, with any line ends.
/// `what` names its role in errors, such as "spec".
pub fn read_user_text(path: &Path, what: &str) -> Result<String> {
    let name = format!("{what} {}", path.display());
    let refuse = |cause: &str, hint: &str| refusal(&name, cause, hint);
    let unreadable = |cause: std::io::Error| match cause.kind() {
        ErrorKind::NotFound => refuse("no such file", "Check the path, or create the file."),
        _ => refuse(&cause.to_string(), "Check the path and its permissions."),
    };
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refuse("it is not a file", "Give the path of the file itself."));
    }
    check_size(metadata.len(), &name)?;
    user_text(&fs::read(path).map_err(unreadable)?, &name)
}

/// Like [`read_user_text`], for bytes from anywhere. `name` is their role and their path.
pub fn user_text(bytes: &[u8], name: &str) -> Result<String> {
    check_size(bytes.len() as u64, name)?;
    // A byte order mark overrides the encoding.
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
        return Err(refusal(name, &format!("line {line} is not {} text", encoding.name()), "Save it as UTF-8."));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn check_size(bytes: u64, name: &str) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(refusal(name, "it is larger than 64 MB", "Check that this is the right file, or split it."));
    }
    Ok(())
}

fn refusal(name: &str, cause: &str, hint: &str) -> Error {
    Error::bad_input(format!("Cannot read the {name}: {cause}")).hint(hint)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| Error::io("read", path, &cause))
}

/// Writes through a rename, so a reader sees the old content or the new and never a part. Makes missing folders.
/// A file that is already there keeps its permissions.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_like(path, content, path)
}

/// Like [`write`], with the permissions of `original` if there is such a file.
pub fn write_like(path: &Path, content: impl AsRef<[u8]>, original: &Path) -> Result<()> {
    let existing = fs::metadata(original).ok().filter(fs::Metadata::is_file);
    write_with_mode(path, content.as_ref(), 0o666, existing.map(|metadata| metadata.permissions()))
}

/// Like [`write`], for content that only its owner may read.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path, content.as_ref(), 0o600, None)
}

/// The umask applies to `mode`. It does not apply to the `kept` permissions.
fn write_with_mode(
    path: &Path,
    content: &[u8],
    #[cfg_attr(not(unix), allow(unused))] mode: u32,
    kept: Option<fs::Permissions>,
) -> Result<()> {
    let attempt = || {
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let builder = &mut tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut file = builder.tempfile_in(folder)?;
        kept.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|cause| Error::io("write", path, &cause))
}

/// Leaves `folder` present and empty.
pub fn clear(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("clear", folder, &cause)),
        _ => fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, &cause)),
    }
}

/// The files at any depth below `folder`, sorted, relative to it, with forward slashes. Links to folders are skipped.
pub fn list(folder: &Path) -> Result<Vec<String>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry = entry.map_err(|cause| Error::io("list", folder, &cause.into()))?;
        let parts = entry.path().strip_prefix(folder).into_iter().flatten().map(|part| part.to_string_lossy());
        names.extend(entry.path().is_file().then(|| parts.collect::<Vec<_>>().join("/")));
    }
    names.sort();
    Ok(names)
}

/// The absolute path behind any links, in a form that Java's tools take on Windows too.
pub fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let resolved = dunce::canonicalize(path)?;
    // The resolved path of a network drive has no plain form.
    if resolved.to_string_lossy().starts_with(r"\\?\") { std::path::absolute(path) } else { Ok(resolved) }
}

/// With forward slashes on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The name of `file` within `folder`, or its whole path if it is elsewhere.
pub fn relative(folder: &Path, file: &Path) -> String {
    slashed(file.strip_prefix(folder).unwrap_or(file))
}

/// SHA-256, in hexadecimal.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(content))
}

/// The digest of a text, whatever its line ends. Git may convert them on checkout, which is no edit.
pub fn text_digest(text: &str) -> String {
    digest(text.replace("\r\n", "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_saved(bytes: &[u8]) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        read_user_text(file.path(), "spec")
    }

    #[test]
    fn every_common_encoding_reads_the_same() {
        let marked = "\u{feff}a: Zoë\r\nb: 東京\r\n";
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["a: Zoë\rb: 東京\n".as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(read_saved(bytes).unwrap(), "a: Zoë\nb: 東京\n");
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_rewritten_file_keeps_its_mode_unless_it_becomes_private() {
        use std::os::unix::fs::PermissionsExt;
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mode = || fs::metadata(&file).unwrap().permissions().mode() & 0o777;
        for before in [0o600, 0o444, 0o775] {
            fs::set_permissions(&file, fs::Permissions::from_mode(before)).unwrap();
            write(&file, "new").unwrap();
            assert_eq!((mode(), read(&file).unwrap()), (before, b"new".to_vec()));
        }
        write_private(&file, "secret").unwrap();
        assert_eq!(mode(), 0o600);
    }

    #[test]
    fn a_legacy_encoding_is_refused_with_its_line() {
        let error = read_saved(b"a: 1\nb: Zo\xeb\n").unwrap_err();
        assert!(error.message.ends_with("line 2 is not UTF-8 text"), "{error}");
    }
}
