//! A thread whose call is stopped: its memory, its descriptors, and the files that its arguments name.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use antigen_base::files;

use super::calls::FileArgument;
use super::checked;

/// Text is read in pieces that cross no page, since the next page may not exist.
const PIECE: u64 = 512;
/// The kernel's own limit.
const MAX_LINKS: usize = 40;
/// These mean another file to each process. Each comes with its name below `/proc/THREAD`.
const OWN_PATHS: [(&str, &str); 6] = [
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

pub struct Caller {
    pub thread: u32,
    pub arguments: [u64; 6],
}

impl Caller {
    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let theirs = libc::iovec { iov_base: address as *mut _, iov_len: length };
        // SAFETY: the kernel writes at most `length` bytes to `bytes`, and checks the other address itself.
        let read = unsafe { libc::process_vm_readv(self.thread as i32, &ours, 1, &theirs, 1, 0) };
        if checked(read as _)? as usize == length { Ok(bytes) } else { Err(io::Error::from_raw_os_error(libc::EFAULT)) }
    }

    pub fn number(&self, address: u64) -> io::Result<u64> {
        Ok(u64::from_ne_bytes(self.bytes(address, 8)?.try_into().unwrap_or_default()))
    }

    /// The link in `/proc` for the descriptor at this position of the arguments.
    pub fn descriptor(&self, position: usize) -> PathBuf {
        match self.arguments[position] as i32 {
            libc::AT_FDCWD => self.own("cwd"),
            number => self.own(&format!("fd/{number}")),
        }
    }

    pub fn own(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    /// The path as the caller wrote it. It is empty where the call acts on the descriptor.
    pub fn name(&self, file: FileArgument) -> io::Result<PathBuf> {
        let (mut address, mut text) = (file.path.map_or(0, |position| self.arguments[position]), Vec::new());
        while address != 0 && text.len() <= libc::PATH_MAX as usize {
            let piece = self.bytes(address, (PIECE - address % PIECE) as usize)?;
            let end = piece.iter().position(|&byte| byte == 0);
            text.extend(&piece[..end.unwrap_or(piece.len())]);
            address = if end.is_some() { 0 } else { address + piece.len() as u64 };
        }
        Ok(OsString::from_vec(text).into())
    }

    /// The link in `/proc` for the folder at which a relative path starts.
    pub fn start(&self, file: FileArgument) -> PathBuf {
        file.descriptor.map_or_else(|| self.own("cwd"), |position| self.descriptor(position))
    }

    /// The file that the call would act on.
    pub fn locate(&self, file: FileArgument, follows_link: bool) -> io::Result<PathBuf> {
        let (name, start) = (self.name(file)?, self.start(file));
        match name.as_os_str().as_bytes() {
            [] if file.descriptor.is_none() => Err(io::Error::from_raw_os_error(libc::ENOENT)),
            [] => self.resolve(start, true),
            [.., b'/'] | [.., b'/', b'.'] | [b'.'] => self.resolve(start.join(name), true),
            _ => self.resolve(start.join(name), follows_link),
        }
    }

    /// The folders of the result exist and are no links. Its last part need not exist.
    pub fn resolve(&self, mut path: PathBuf, follows_link: bool) -> io::Result<PathBuf> {
        for _ in 0..MAX_LINKS {
            path = self.as_seen_from_outside(&path).unwrap_or(path);
            let Some((parent, name)) = path.parent().zip(path.file_name()) else { return files::resolve(&path) };
            let parent = files::resolve(parent)?;
            match fs::read_link(parent.join(name)) {
                Ok(target) if follows_link => path = parent.join(target),
                _ => return Ok(parent.join(name)),
            }
        }
        Err(io::Error::from_raw_os_error(libc::ELOOP))
    }

    fn as_seen_from_outside(&self, path: &Path) -> Option<PathBuf> {
        OWN_PATHS.iter().find_map(|(start, name)| {
            let (rest, mut whole) = (path.strip_prefix(start).ok()?, self.own(name));
            whole.extend(rest);
            Some(whole)
        })
    }
}
