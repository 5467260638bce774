//! The system calls that write, read or connect, and where each has its arguments.

use libc::c_long;

/// The positions of the arguments that name a file. With no path, the descriptor is that of the file itself.
#[derive(Debug, Clone, Copy)]
pub struct FileArgument {
    pub descriptor: Option<usize>,
    pub path: Option<usize>,
}

/// Whether a call acts on a link's target.
#[derive(Debug, Clone, Copy)]
pub enum Follows {
    Yes,
    No,
    /// Unless the argument at this position has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

#[derive(Debug, Clone, Copy)]
pub enum Call {
    File(FileCall),
    Socket(SocketCall),
}

#[derive(Debug, Clone, Copy)]
pub enum FileCall {
    /// With the position of its flags.
    Open(FileArgument, usize),
    /// `openat2`, whose third argument points to the flags.
    OpenHow(FileArgument),
    #[cfg(target_arch = "x86_64")]
    Overwrite(FileArgument),
    Create(FileArgument),
    Remove(FileArgument),
    /// Of a file's length, mode, owner, times or attributes.
    Change(FileArgument, Follows),
    Rename(FileArgument, FileArgument),
    Link(FileArgument, FileArgument),
    Inspect(FileArgument),
}

#[derive(Debug, Clone, Copy)]
pub enum SocketCall {
    Bind,
    Listen,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,
}

// The libc crate lacks these for some processors. The newer ones have one number on all.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

const fn path(position: usize) -> FileArgument {
    FileArgument { descriptor: None, path: Some(position) }
}

/// A folder's descriptor, and then a path from there.
const fn at(position: usize) -> FileArgument {
    FileArgument { descriptor: Some(position), path: Some(position + 1) }
}

const DESCRIPTOR: FileArgument = FileArgument { descriptor: Some(0), path: None };

const FILE_CALLS: &[(c_long, FileCall)] = {
    use FileCall::*;
    use Follows::*;
    &[
        (libc::SYS_openat, Open(at(0), 2)),
        (libc::SYS_openat2, OpenHow(at(0))),
        (libc::SYS_mkdirat, Create(at(0))),
        (libc::SYS_mknodat, Create(at(0))),
        (libc::SYS_symlinkat, Create(at(1))),
        (libc::SYS_unlinkat, Remove(at(0))),
        (RENAMEAT, Rename(at(0), at(2))),
        (libc::SYS_renameat2, Rename(at(0), at(2))),
        (libc::SYS_linkat, Link(at(0), at(2))),
        (libc::SYS_truncate, Change(path(0), Yes)),
        (libc::SYS_fchmod, Change(DESCRIPTOR, Yes)),
        (libc::SYS_fchmodat, Change(at(0), Yes)),
        (FCHMODAT2, Change(at(0), ByFlags(3))),
        (libc::SYS_fchown, Change(DESCRIPTOR, Yes)),
        (libc::SYS_fchownat, Change(at(0), ByFlags(4))),
        (libc::SYS_utimensat, Change(at(0), ByFlags(3))),
        (libc::SYS_setxattr, Change(path(0), Yes)),
        (libc::SYS_lsetxattr, Change(path(0), No)),
        (libc::SYS_fsetxattr, Change(DESCRIPTOR, Yes)),
        (SETXATTRAT, Change(at(0), ByFlags(2))),
        (libc::SYS_removexattr, Change(path(0), Yes)),
        (libc::SYS_lremovexattr, Change(path(0), No)),
        (libc::SYS_fremovexattr, Change(DESCRIPTOR, Yes)),
        (REMOVEXATTRAT, Change(at(0), ByFlags(2))),
        (libc::SYS_newfstatat, Inspect(at(0))),
        (libc::SYS_statx, Inspect(at(0))),
        (libc::SYS_faccessat, Inspect(at(0))),
        (libc::SYS_faccessat2, Inspect(at(0))),
    ]
};

#[cfg(target_arch = "x86_64")]
const OLDER_FILE_CALLS: &[(c_long, FileCall)] = {
    use FileCall::*;
    use Follows::*;
    &[
        (libc::SYS_open, Open(path(0), 1)),
        (libc::SYS_creat, Overwrite(path(0))),
        (libc::SYS_mkdir, Create(path(0))),
        (libc::SYS_mknod, Create(path(0))),
        (libc::SYS_symlink, Create(path(1))),
        (libc::SYS_unlink, Remove(path(0))),
        (libc::SYS_rmdir, Remove(path(0))),
        (libc::SYS_rename, Rename(path(0), path(1))),
        (libc::SYS_link, Link(path(0), path(1))),
        (libc::SYS_chmod, Change(path(0), Yes)),
        (libc::SYS_chown, Change(path(0), Yes)),
        (libc::SYS_lchown, Change(path(0), No)),
        (libc::SYS_utime, Change(path(0), Yes)),
        (libc::SYS_utimes, Change(path(0), Yes)),
        (libc::SYS_futimesat, Change(at(0), Yes)),
        (libc::SYS_stat, Inspect(path(0))),
        (libc::SYS_lstat, Inspect(path(0))),
        (libc::SYS_access, Inspect(path(0))),
    ]
};
#[cfg(not(target_arch = "x86_64"))]
const OLDER_FILE_CALLS: &[(c_long, FileCall)] = &[];

const SOCKET_CALLS: [(c_long, SocketCall); 6] = [
    (libc::SYS_bind, SocketCall::Bind),
    (libc::SYS_listen, SocketCall::Listen),
    (libc::SYS_connect, SocketCall::Connect),
    (libc::SYS_sendto, SocketCall::SendTo),
    (libc::SYS_sendmsg, SocketCall::SendMessage),
    (libc::SYS_sendmmsg, SocketCall::SendMessages),
];

/// Each with its number.
pub fn all() -> impl Iterator<Item = (c_long, Call)> {
    let on_files = FILE_CALLS.iter().chain(OLDER_FILE_CALLS).map(|&(number, call)| (number, Call::File(call)));
    SOCKET_CALLS.into_iter().map(|(number, call)| (number, Call::Socket(call))).chain(on_files)
}
