//! The names of files within a project. They use `/` on every system. The name of the project's own folder is empty.

pub fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_in(folder: &str, name: &str) -> String {
    format!("{folder}/{name}").trim_start_matches('/').to_owned()
}

pub fn name_of(file: &str) -> &str {
    file.rsplit_once('/').map_or(file, |(_, name)| name)
}

/// Its name without the folder and the extension.
pub fn stem_of(file: &str) -> &str {
    let name = name_of(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether `folder` has a file of any of these names.
pub fn holds(folder: &std::path::Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).is_file())
}

/// `text` with each path and URL below `folder` made relative to it.
pub fn without_folder(text: &str, folder: &std::path::Path) -> String {
    let start = format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
    let slashed = format!("{}/", crate::files::slashed(folder));
    let url = format!("file:///{}", slashed.trim_start_matches('/'));
    text.replace(&url, "").replace(&start, "").replace(&slashed, "")
}
