//! The thread that answers the stopped calls of one command and all that it starts.

use std::io::IoSliceMut;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use super::caller::Caller;
use super::calls::{self, Call};
use super::network::OwnSockets;
use super::{Answer, files, network};
use crate::{Denial, Policy, Record};

/// From Linux 6.6 on, the caller and the supervisor then take turns on one core, which is several times faster.
const SYNC_WAKE_UP: libc::c_ulong = 1;

#[derive(Clone)]
pub struct Supervisor {
    pub policy: Arc<Policy>,
    pub sockets: Arc<OwnSockets>,
    pub record: Record,
}

impl Supervisor {
    /// Returns once the command is dropped. Each start of it gets a thread, which ends with its last process.
    pub fn serve(self, handover: &UnixStream) {
        while let Some(listener) = receive_listener(handover) {
            let supervisor = self.clone();
            // With no thread the listener is closed, and each stopped call fails.
            let _ = std::thread::Builder::new().spawn(move || supervisor.answer_all(&listener));
        }
    }

    fn answer_all(&self, listener: &OwnedFd) {
        // SAFETY: this request takes its argument by value.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        let mut waiting = [PollFd::new(listener, PollFlags::IN)];
        while retry_on_intr(|| poll(&mut waiting, None)).is_ok() && !waiting[0].revents().contains(PollFlags::HUP) {
            // SAFETY: zeroes are a valid value, and the kernel demands them.
            let mut stopped: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: the structure is the one that this request fills. It fails if the caller was just killed.
            if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut stopped) } != 0 {
                continue;
            }
            let (error, flags) = match self.answer(&stopped) {
                Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Answer::Fail(number) => (-number, 0),
                Answer::Deny(denial) => {
                    // Java reads EACCES on a socket as a port that is taken.
                    let number = if matches!(denial, Denial::Connect(_)) { libc::EPERM } else { libc::EACCES };
                    self.record.deny(denial);
                    (-number, 0)
                }
            };
            let mut response = libc::seccomp_notif_resp { id: stopped.id, val: 0, error, flags };
            // SAFETY: the structure is the one that this request reads.
            unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
        }
    }

    fn answer(&self, stopped: &libc::seccomp_notif) -> Answer {
        let caller = Caller { thread: stopped.pid, arguments: stopped.data.args };
        let answer = match calls::all().find(|(number, _)| *number == i64::from(stopped.data.nr)) {
            Some((_, Call::File(call))) => files::answer(call, &caller, &self.policy, &self.record),
            Some((_, Call::Socket(call))) => network::answer(call, &caller, &self.policy, &self.sockets),
            None => Ok(Answer::Fail(libc::ENOSYS)),
        };
        // A call that cannot be checked is never made. Most often a folder on its path is missing.
        answer.unwrap_or_else(|cause| match cause.raw_os_error() {
            // An agent's own sandbox sets up folders that only it can see.
            Some(libc::ENOENT) if self.policy.allows_everything() => Answer::Proceed,
            Some(libc::EPERM) | None => Answer::Deny(Denial::Unknown),
            Some(number) => Answer::Fail(number),
        })
    }
}

fn receive_listener(handover: &UnixStream) -> Option<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut byte, mut rights) = ([0], RecvAncillaryBuffer::new(&mut space));
    retry_on_intr(|| recvmsg(handover, &mut [IoSliceMut::new(&mut byte)], &mut rights, RecvFlags::CMSG_CLOEXEC))
        .ok()?;
    rights.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    })
}
