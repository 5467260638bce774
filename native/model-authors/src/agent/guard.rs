//! Puts back whatever changes in the project while agents work. No agent's own fence is relied on.
//!
//! A person's edit cannot be told from an agent's, so each version that is undone is kept in the run's folder.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use antigen_engine::{Events, Layout, files};
use antigen_units::is_made_by_a_tool;

use crate::{Desk, Written};

/// Package managers write here at any time.
const INSTALLED: [&str; 2] = ["node_modules", ".venv"];

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_TOTAL_BYTES: u64 = 256 << 20;

pub struct Guard {
    layout: Layout,
    /// `None` once the project has been put back.
    before: Option<BTreeMap<PathBuf, Entry>>,
    started: SystemTime,
    keep_in: PathBuf,
    events: Events,
}

struct Entry {
    stamp: Stamp,
    content: Content,
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Unlike the time of modification, no program can set it.
    changed: (i64, i64),
    permissions: Permissions,
}

#[derive(PartialEq)]
enum Content {
    Folder,
    Link(PathBuf),
    Bytes(Vec<u8>),
    /// Too large to hold, or unreadable.
    Unknown,
}

impl Guard {
    pub fn post(layout: &Layout, started: SystemTime, desk: &Desk) -> Self {
        let mut found = Vec::from_iter(survey(layout));
        found.sort_by_key(|(_, metadata)| metadata.len());
        let mut total = 0;
        let entry = |(path, metadata): (PathBuf, Metadata)| {
            total += metadata.len();
            let content = if total > MAX_TOTAL_BYTES { Content::Unknown } else { Content::of(&path, &metadata) };
            (path, Entry { stamp: Stamp::of(&metadata), content })
        };
        let before = Some(found.into_iter().map(entry).collect());
        Self {
            layout: layout.clone(),
            before,
            started,
            keep_in: desk.folder().join("undone"),
            events: desk.events.clone(),
        }
    }

    /// Returns the Java that was written into the real output folder, which was meant for the mirror's.
    pub fn lift(&mut self) -> Vec<Written> {
        let Some(before) = self.before.take() else { return Vec::new() };
        let (now, mut meant) = (survey(&self.layout), Vec::new());
        // The deepest first, so that a new folder is empty by the time it is removed.
        for (path, metadata) in now.iter().rev().filter(|(path, it)| self.is_changed(path, before.get(*path), it)) {
            let name = path.strip_prefix(self.layout.output_folder()).ok().filter(|_| metadata.is_file());
            if let Some(name) = name.filter(|name| name.extension().is_some_and(|extension| extension == "java")) {
                let source = fs::read_to_string(path).unwrap_or_default();
                meant.push(Written::at(&files::slashed(name), source));
            }
            let (deed, old) = before.get(path).map_or(("made", None), |old| ("changed", Some(old)));
            if metadata.is_dir() {
                let _ = fs::remove_dir(path);
            } else if old.is_some_and(|old| old.content == Content::Unknown) {
                self.report(path, deed, Err(io::Error::other("no copy of it was held")));
            } else {
                self.report(path, deed, self.take_away(path).map(Some));
            }
        }
        for (path, old) in
            before.iter().filter(|(path, old)| path.symlink_metadata().is_err() && !self.is_busy(path, old))
        {
            let restored = old.restore(path).map(|()| None);
            if restored.is_err() || !now.contains_key(path) && old.content != Content::Folder {
                self.report(path, "deleted", restored);
            }
        }
        meant
    }

    fn is_changed(&self, path: &Path, old: Option<&Entry>, now: &Metadata) -> bool {
        old.is_none_or(|old| {
            let is_as_it_was = || {
                old.content != Content::Unknown
                    && old.content == Content::of(path, now)
                    && (now.is_dir() || old.stamp.permissions == now.permissions())
            };
            old.stamp != Stamp::of(now) && !is_as_it_was() && !self.is_busy(path, old)
        })
    }

    /// A file that changed in this run before any agent began has another writer: the server's log, or an editor.
    fn is_busy(&self, path: &Path, old: &Entry) -> bool {
        old.content != Content::Folder
            && old.stamp.modified > Some(self.started)
            && !path.starts_with(&self.layout.work)
    }

    fn take_away(&self, path: &Path) -> io::Result<PathBuf> {
        let name = path.strip_prefix(&self.layout.project).unwrap_or(Path::new(path.file_name().unwrap_or_default()));
        let places = (1..).map(|number| self.keep_in.join(number.to_string()).join(name));
        let copy = places.into_iter().find(|place| place.symlink_metadata().is_err()).unwrap_or_default();
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(path, &copy).or_else(|_| fs::copy(path, &copy).and_then(|_| fs::remove_file(path)))?;
        Ok(copy)
    }

    fn report(&self, path: &Path, deed: &str, undone: io::Result<Option<PathBuf>>) {
        let shown = |path: &Path| path.strip_prefix(&self.layout.project).unwrap_or(path).display().to_string();
        let outcome = match undone {
            Ok(Some(copy)) => format!("That is undone, and the new version is kept as {}", shown(&copy)),
            Ok(None) => "That is undone".to_owned(),
            Err(cause) => format!("That cannot be undone ({cause}): restore it from version control"),
        };
        self.events.warning(format!("{} was {deed} while the agent worked. {outcome}.", shown(path)));
    }
}

/// An interrupt drops the guard.
impl Drop for Guard {
    fn drop(&mut self) {
        self.lift();
    }
}

impl Entry {
    fn restore(&self, path: &Path) -> io::Result<()> {
        match &self.content {
            Content::Folder => fs::create_dir_all(path),
            #[cfg(unix)]
            Content::Link(target) => std::os::unix::fs::symlink(target, path),
            Content::Bytes(bytes) => {
                fs::write(path, bytes)?;
                let file = fs::File::options().write(true).open(path)?;
                self.stamp.modified.map_or(Ok(()), |time| file.set_modified(time))?;
                file.set_permissions(self.stamp.permissions.clone())
            }
            _ => Err(io::Error::other("no copy of it was held")),
        }
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let changed =
            (std::os::unix::fs::MetadataExt::ctime(metadata), std::os::unix::fs::MetadataExt::ctime_nsec(metadata));
        #[cfg(not(unix))]
        let changed = (0, 0);
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            changed,
            permissions: metadata.permissions(),
        }
    }
}

impl Content {
    fn of(path: &Path, metadata: &Metadata) -> Self {
        match metadata.file_type() {
            kind if kind.is_dir() => Self::Folder,
            kind if kind.is_symlink() => fs::read_link(path).map_or(Self::Unknown, Self::Link),
            _ if metadata.len() > MAX_FILE_BYTES => Self::Unknown,
            _ => fs::read(path).map_or(Self::Unknown, Self::Bytes),
        }
    }
}

/// All that is watched: the project less what tools make, Git's hooks and settings, and Antigen's own verdicts.
fn survey(layout: &Layout) -> BTreeMap<PathBuf, Metadata> {
    let attempts = layout.work.join("attempts");
    let reports = files::list(&attempts).unwrap_or_default().into_iter().filter(|name| name.ends_with("report.json"));
    let mut waiting: Vec<PathBuf> = reports.map(|name| attempts.join(name)).collect();
    waiting.extend([".git/hooks", ".git/config"].map(|name| layout.project.join(name)));
    waiting.extend([layout.work.join("verdicts.json"), layout.project.clone()]);
    let mut found = BTreeMap::new();
    while let Some(path) = waiting.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        if metadata.is_dir() {
            let is_watched = |entry: &fs::DirEntry| {
                let path = entry.path();
                !is_made_by_a_tool(&path)
                    && !INSTALLED.iter().any(|name| path.ends_with(name))
                    && layout.work.parent() != Some(&path)
            };
            waiting.extend(fs::read_dir(&path).into_iter().flatten().flatten().filter(is_watched).map(|it| it.path()));
        }
        if metadata.is_dir() || metadata.is_file() || metadata.is_symlink() {
            found.insert(path, metadata);
        }
    }
    found
}
