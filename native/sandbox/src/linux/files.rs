//! Which calls on files may proceed.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Answer;
use super::caller::Caller;
use super::calls::{FileArgument, FileCall, Follows};
use crate::{Denial, Policy, Reading, Record};

pub const WRITING_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// Processes share memory and locks through `/dev/shm`.
pub const DEVICES: [&str; 9] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
];

pub fn answer(call: FileCall, caller: &Caller, policy: &Policy, record: &Record) -> io::Result<Answer> {
    let create = |file| caller.locate(file, false).map(|path| create(path, policy));
    let remove = |file| {
        let path = caller.locate(file, false)?;
        record.remove(path.clone());
        io::Result::Ok(change(path, policy))
    };
    let change = |file, follows_link| caller.locate(file, follows_link).map(|path| change(path, policy));
    match call {
        FileCall::Open(file, flags) => open(file, caller.arguments[flags] as i32, caller, policy, record),
        FileCall::OpenHow(file) => open(file, caller.number(caller.arguments[2])? as i32, caller, policy, record),
        #[cfg(target_arch = "x86_64")]
        FileCall::Overwrite(file) => open(file, libc::O_WRONLY | libc::O_CREAT, caller, policy, record),
        FileCall::Create(file) => create(file),
        FileCall::Remove(file) => remove(file),
        FileCall::Change(file, Follows::No) => change(file, false),
        FileCall::Change(file, Follows::Yes) => change(file, true),
        FileCall::Change(file, Follows::ByFlags(flags)) => {
            change(file, caller.arguments[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0)
        }
        FileCall::Rename(from, to) => match remove(from)? {
            Answer::Proceed => Ok(write(caller.locate(to, false)?, policy)),
            refusal => Ok(refusal),
        },
        FileCall::Link(from, to) => match change(from, true)? {
            Answer::Proceed => create(to),
            // The file could be changed through its new name. On this error, tools copy it instead.
            Answer::Deny(_) => Ok(Answer::Fail(libc::EXDEV)),
            failure => Ok(failure),
        },
        FileCall::Inspect(file) => {
            note_read(file, Reading::Presence, caller, record);
            Ok(Answer::Proceed)
        }
    }
}

/// For a call that fails if the file is there.
pub fn create(path: PathBuf, policy: &Policy) -> Answer {
    match write(path, policy) {
        Answer::Deny(Denial::Write(path)) if exists(&path) => Answer::Fail(libc::EEXIST),
        answer => answer,
    }
}

/// A JVM that loads an agent into itself, as Mockito's does, listens here whatever its temporary folder is.
pub fn is_attach_socket(path: &Path) -> bool {
    path.parent() == Some(Path::new("/tmp"))
        && path.file_name().is_some_and(|it| it.as_bytes().starts_with(b".java_pid"))
}

fn open(file: FileArgument, flags: i32, caller: &Caller, policy: &Policy, record: &Record) -> io::Result<Answer> {
    if policy.records_reads && flags & (libc::O_WRONLY | libc::O_TRUNC) == 0 {
        note_read(file, Reading::Content, caller, record);
    }
    let has = |wanted: i32| flags & wanted == wanted;
    if flags & WRITING_FLAGS == 0 {
        let located = (!policy.hide.is_empty()).then(|| caller.locate(file, !has(libc::O_NOFOLLOW))).transpose()?;
        let hidden = located.filter(|path| policy.is_hidden(path));
        let refusal =
            |path: PathBuf| if exists(&path) { Answer::Deny(Denial::Read(path)) } else { Answer::Fail(libc::ENOENT) };
        return Ok(hidden.map_or(Answer::Proceed, refusal));
    }
    let is_new = has(libc::O_CREAT | libc::O_EXCL);
    let path = caller.locate(file, !is_new && !has(libc::O_NOFOLLOW))?;
    Ok(match (is_new, has(libc::O_CREAT)) {
        (true, _) => create(path, policy),
        (_, true) => write(path, policy),
        _ => change(path, policy),
    })
}

/// For a call that fails if the file is not there.
fn change(path: PathBuf, policy: &Policy) -> Answer {
    match write(path, policy) {
        Answer::Deny(Denial::Write(path)) if !exists(&path) => Answer::Fail(libc::ENOENT),
        answer => answer,
    }
}

fn write(path: PathBuf, policy: &Policy) -> Answer {
    // A process's pipes and settings are below /proc.
    let is_of_a_process =
        path.strip_prefix("/proc").is_ok_and(|it| it.as_os_str().as_bytes().first().is_some_and(u8::is_ascii_digit));
    let is_in_memory = path.as_os_str().as_bytes().starts_with(b"/memfd:");
    let is_device = DEVICES.iter().any(|device| path.starts_with(device));
    if policy.may_write(&path) || is_device || is_of_a_process || is_in_memory || is_attach_socket(&path) {
        Answer::Proceed
    } else {
        Answer::Deny(Denial::Write(path))
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn note_read(file: FileArgument, reading: Reading, caller: &Caller, record: &Record) {
    match caller.name(file) {
        Ok(name) if name.is_absolute() => record.read(name, reading),
        Ok(name) if !name.as_os_str().is_empty() => {
            caller.start(file).read_link().into_iter().for_each(|start| record.read(start.join(&name), reading));
        }
        _ => {}
    }
}
