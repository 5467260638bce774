//! The seccomp filter that stops the calls which the supervisor must see.

use std::io;
use std::mem::{offset_of, size_of};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO,
    SECCOMP_RET_USER_NOTIF, c_ulong, seccomp_data, sock_filter,
};

use super::calls::{self, Call, FileCall, SocketCall};
use super::checked;
use super::files::WRITING_FLAGS;
use crate::Policy;

/// As `linux/audit.h` names the processor.
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;
/// The calls of 32-bit programs have numbers from here on.
const FIRST_FOREIGN_CALL: u32 = 0x4000_0000;
/// An unused argument marks the one `sendmsg` that hands the filter to the supervisor, which cannot answer it yet.
const HANDOVER_MARK: u32 = 0x616E_7467;

const ALLOW: sock_filter = statement(BPF_RET, SECCOMP_RET_ALLOW);
const STOP: sock_filter = statement(BPF_RET, SECCOMP_RET_USER_NOTIF);
const UNSUPPORTED: sock_filter = statement(BPF_RET, SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

pub struct Filter {
    program: Vec<sock_filter>,
    flags: c_ulong,
}

impl Filter {
    /// Fails where the kernel is too old, or a container forbids such filters.
    pub fn new(policy: &Policy) -> io::Result<Self> {
        static FLAGS: OnceLock<Result<c_ulong, i32>> = OnceLock::new();
        let flags = FLAGS.get_or_init(supported_flags).map_err(io::Error::from_raw_os_error)?;
        let mut program = vec![
            load(offset_of!(seccomp_data, arch)),
            jump(BPF_JEQ, ARCHITECTURE, 1, 0),
            UNSUPPORTED,
            load(offset_of!(seccomp_data, nr)),
            jump(BPF_JGE, FIRST_FOREIGN_CALL, 1, 0),
            // No filter sees what io_uring does. Programs then use the plain calls.
            jump(BPF_JEQ, libc::SYS_io_uring_setup as u32, 0, 1),
            UNSUPPORTED,
        ];
        for (number, steps) in calls::all().filter_map(|(number, call)| Some((number, steps_for(call, policy)?))) {
            program.push(jump(BPF_JEQ, number as u32, 0, steps.len() as u8));
            program.extend(steps);
        }
        program.push(ALLOW);
        Ok(Self { program, flags })
    }

    /// Puts the calling process under the filter, and sends the descriptor for its stopped calls to the supervisor.
    /// It runs between `fork` and `exec`, so it allocates nothing.
    pub fn install(&self, supervisor: &UnixStream) -> io::Result<()> {
        let listener = load_program(&self.program, self.flags)?;
        #[repr(C)]
        struct Rights(libc::cmsghdr, RawFd);
        // SAFETY: zeroes are valid for these C structures, and each pointer leads to a local that outlives the call.
        unsafe {
            let mut rights = Rights(std::mem::zeroed(), listener.as_raw_fd());
            (rights.0.cmsg_level, rights.0.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
            rights.0.cmsg_len = libc::CMSG_LEN(size_of::<RawFd>() as u32) as _;
            let mut byte = 0_u8;
            let mut data = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
            let mut message: libc::msghdr = std::mem::zeroed();
            (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
            (message.msg_control, message.msg_controllen) = ((&raw mut rights).cast(), size_of::<Rights>() as _);
            checked(libc::syscall(libc::SYS_sendmsg, supervisor.as_raw_fd(), &raw const message, 0, HANDOVER_MARK))?;
        }
        Ok(())
    }
}

/// `None` for a call that is never stopped.
fn steps_for(call: Call, policy: &Policy) -> Option<Vec<sock_filter>> {
    let sees_reads = policy.records_reads || !policy.hide.is_empty();
    Some(match call {
        Call::File(FileCall::Open(_, flags)) if !sees_reads => {
            vec![load(argument(flags)), jump(BPF_JSET, WRITING_FLAGS as u32, 0, 1), STOP, ALLOW]
        }
        Call::File(FileCall::Inspect(_)) if !policy.records_reads => return None,
        Call::File(_) | Call::Socket(SocketCall::Bind) => vec![STOP],
        Call::Socket(_) if policy.is_network_open => return None,
        // A send on a connection has an address of no length.
        Call::Socket(SocketCall::SendTo) => vec![load(argument(5)), jump(BPF_JEQ, 0, 1, 0), STOP, ALLOW],
        Call::Socket(SocketCall::SendMessage) => {
            vec![load(argument(3)), jump(BPF_JEQ, HANDOVER_MARK, 1, 0), STOP, ALLOW]
        }
        Call::Socket(_) => vec![STOP],
    })
}

/// Tries a filter on a thread that then ends, and takes the filter with it.
fn supported_flags() -> Result<c_ulong, i32> {
    // TSYNC_ESRCH does nothing here. A kernel that knows it (5.7) can also let a stopped call proceed.
    let needed = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
        | libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH
        | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let attempt = move || {
        // SAFETY: the call takes no pointer, and changes this thread alone.
        unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) };
        let with = |flags| load_program(&[ALLOW], flags).map(|_| flags);
        // From 5.19 on, a signal need not interrupt a call that is being checked.
        with(needed | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| with(needed))
    };
    let flags = std::thread::spawn(attempt).join().map_err(|_| libc::ENOSYS)?;
    flags.map_err(|cause| cause.raw_os_error().unwrap_or(libc::ENOSYS))
}

fn load_program(program: &[sock_filter], flags: c_ulong) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // SAFETY: the kernel copies the program, and returns a new descriptor.
    unsafe {
        let listener = libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program);
        Ok(OwnedFd::from_raw_fd(checked(listener)? as RawFd))
    }
}

/// The offset of an argument's lower half.
fn argument(position: usize) -> usize {
    offset_of!(seccomp_data, args) + position * size_of::<u64>()
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

const fn statement(code: u32, value: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k: value }
}

/// The last two arguments are the numbers of steps to skip.
fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: if_true, jf: if_false, k: value }
}
