//! Which calls on sockets may proceed.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::mem::{offset_of, size_of};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use antigen_base::lock;

use super::caller::Caller;
use super::calls::SocketCall;
use super::{Answer, files};
use crate::links::behind_links;
use crate::{Denial, Policy, ports};

const DNS_PORT: u16 = 53;
/// The C library asks these for the names of hosts and users, and sends its log there.
const SYSTEM_SOCKETS: [&str; 7] = [
    "/run/nscd",
    "/run/avahi-daemon",
    "/run/systemd/resolve",
    "/run/systemd/userdb",
    "/run/systemd/journal",
    "/var/lib/sss/pipes/nss",
    "/dev/log",
];
/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// The sockets that the programs of one sandbox have opened.
#[derive(Default)]
pub struct OwnSockets {
    inodes: Mutex<HashSet<u64>>,
    /// Of Unix sockets. An abstract name starts with `@`.
    names: Mutex<HashSet<PathBuf>>,
}

enum Address {
    Internet(SocketAddr),
    Unix(PathBuf),
    /// The kernel itself, or no address.
    Harmless,
    Other(i32),
}

pub fn answer(call: SocketCall, caller: &Caller, policy: &Policy, own: &OwnSockets) -> io::Result<Answer> {
    let [_, second, third, _, fifth, sixth] = caller.arguments;
    let reach = |address: u64, length: u64| reach(read_address(caller, address, length, true)?, caller, policy, own);
    let send = |message: u64| {
        let field = |offset: usize| caller.number(message + offset as u64);
        reach(field(offset_of!(libc::msghdr, msg_name))?, field(offset_of!(libc::msghdr, msg_namelen))?)
    };
    match call {
        SocketCall::Connect => reach(second, third),
        SocketCall::SendTo => reach(fifth, sixth),
        SocketCall::SendMessage => send(second),
        SocketCall::SendMessages => {
            let count = (third as u32).min(libc::UIO_MAXIOV as u32);
            let messages = (0..count as usize).map(|index| second + (index * size_of::<libc::mmsghdr>()) as u64);
            messages.map(send).find(|answer| !matches!(answer, Ok(Answer::Proceed))).unwrap_or(Ok(Answer::Proceed))
        }
        SocketCall::Listen => own.add(caller).map(|()| Answer::Proceed),
        SocketCall::Bind => match read_address(caller, second, third, false)? {
            Address::Unix(name) => {
                let answer = if name.is_absolute() { files::create(name.clone(), policy) } else { Answer::Proceed };
                // A name that is taken belongs to someone else.
                if matches!(answer, Answer::Proceed) && !name.exists() {
                    lock(&own.names).insert(name);
                }
                Ok(if matches!(answer, Answer::Fail(_)) { Answer::Fail(libc::EADDRINUSE) } else { answer })
            }
            _ => own.add(caller).map(|()| Answer::Proceed),
        },
    }
}

fn reach(address: Address, caller: &Caller, policy: &Policy, own: &OwnSockets) -> io::Result<Answer> {
    Ok(match address {
        Address::Harmless => Answer::Proceed,
        Address::Internet(target) => reach_port(target, caller, policy, own)?,
        Address::Unix(name) => {
            let is_named = |allowed: &String| name == Path::new(allowed) || name == behind_links(Path::new(allowed));
            let is_allowed = lock(&own.names).contains(&name)
                || files::is_attach_socket(&name)
                || SYSTEM_SOCKETS.iter().any(|folder| name.starts_with(folder))
                || policy.connect.iter().any(is_named);
            match is_allowed {
                true => Answer::Proceed,
                false if name.is_absolute() && !name.exists() => Answer::Fail(libc::ENOENT),
                false => Answer::Deny(Denial::Connect(name.to_string_lossy().into_owned())),
            }
        }
        Address::Other(family) => Answer::Deny(Denial::Connect(format!("an address of family {family}"))),
    })
}

fn reach_port(target: SocketAddr, caller: &Caller, policy: &Policy, own: &OwnSockets) -> io::Result<Answer> {
    let (host, port) = (target.ip(), target.port());
    // The C library connects to port 0 to sort a host's addresses, and sends nothing.
    if host.is_loopback() && ports::open().contains(&port) || port == 0 || is_name_server(target) {
        return Ok(Answer::Proceed);
    }
    if policy.connect.iter().any(|allowed| names_address(allowed, target)) {
        return Ok(Answer::Proceed);
    }
    let denial = Answer::Deny(Denial::Connect(target.to_string()));
    // Only an address of this machine can be bound.
    if !is_loopback(host) && (host.is_multicast() || UdpSocket::bind((host, 0)).is_err()) {
        return Ok(denial);
    }
    let mut protocol = [0_u8; 32];
    rustix::fs::getxattr(caller.descriptor(0), "system.sockprotoname", &mut protocol)?;
    let is_datagram = protocol.starts_with(b"UDP");
    if is_datagram {
        // Sending gives it a port, to which the answer goes.
        own.add(caller)?;
    }
    let receivers = receivers_at(port, is_datagram, caller);
    Ok(match receivers.iter().all(|inode| lock(&own.inodes).contains(inode)) {
        // A firewall rule may forward a port on which nothing listens, as Docker's do.
        true if receivers.is_empty() && !is_datagram => Answer::Fail(libc::ECONNREFUSED),
        true => Answer::Proceed,
        false => denial,
    })
}

/// The name is looked up each time, since a host's addresses change.
fn names_address(allowed: &str, target: SocketAddr) -> bool {
    let is_same = |found: SocketAddr| found.ip() == target.ip() || is_loopback(found.ip()) && is_loopback(target.ip());
    allowed.rsplit_once(':').is_some_and(|(_, port)| port.parse() == Ok(target.port()))
        && allowed.to_socket_addrs().is_ok_and(|mut found| found.any(is_same))
}

fn is_loopback(host: IpAddr) -> bool {
    host.is_loopback() || host.is_unspecified()
}

/// Clients look a host up before they turn to the proxy.
fn is_name_server(target: SocketAddr) -> bool {
    let is_listed = |line: &str| {
        let server = line.strip_prefix("nameserver").and_then(|rest| rest.trim().split([' ', '%']).next());
        server.is_some_and(|server| server.parse() == Ok(target.ip()))
    };
    target.port() == DNS_PORT
        && (target.ip().is_loopback()
            || fs::read_to_string("/etc/resolv.conf").is_ok_and(|it| it.lines().any(is_listed)))
}

/// The inodes of the sockets that take what is sent to this port.
fn receivers_at(port: u16, is_datagram: bool, caller: &Caller) -> Vec<u64> {
    let tables = if is_datagram { ["net/udp", "net/udp6"] } else { ["net/tcp", "net/tcp6"] };
    let (ending, mut inodes) = (format!(":{port:04X}"), Vec::new());
    for table in tables.into_iter().filter_map(|name| File::open(caller.own(name)).ok()) {
        for line in BufReader::with_capacity(1024, table).lines().map_while(Result::ok).skip(1) {
            let [_, local, _, state, _, _, _, _, _, inode, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                continue;
            };
            // The listening sockets come first, and the rest of the table may be long.
            if !is_datagram && state != LISTENING {
                break;
            }
            inodes.extend(inode.parse::<u64>().ok().filter(|_| local.ends_with(&ending)));
        }
    }
    inodes
}

fn read_address(caller: &Caller, address: u64, length: u64, follows_link: bool) -> io::Result<Address> {
    let length = (length as u32 as usize).min(size_of::<libc::sockaddr_storage>());
    if address == 0 || length < 2 {
        return Ok(Address::Harmless);
    }
    let mut bytes = caller.bytes(address, length)?;
    bytes.resize(size_of::<libc::sockaddr_storage>(), 0);
    let internet = |host: IpAddr| {
        Address::Internet(SocketAddr::new(host.to_canonical(), u16::from_be_bytes([bytes[2], bytes[3]])))
    };
    Ok(match u16::from_ne_bytes([bytes[0], bytes[1]]).into() {
        libc::AF_INET => internet(<[u8; 4]>::try_from(&bytes[4..8]).unwrap_or_default().into()),
        libc::AF_INET6 => internet(<[u8; 16]>::try_from(&bytes[8..24]).unwrap_or_default().into()),
        libc::AF_UNIX if bytes[2] == 0 => {
            let name = String::from_utf8_lossy(&bytes[3..length.max(3)]);
            Address::Unix(format!("@{}", name.trim_end_matches('\0')).into())
        }
        libc::AF_UNIX => {
            let name = OsStr::from_bytes(bytes[2..].split(|&byte| byte == 0).next().unwrap_or_default());
            Address::Unix(caller.resolve(caller.own("cwd").join(name), follows_link)?)
        }
        libc::AF_UNSPEC | libc::AF_NETLINK => Address::Harmless,
        family => Address::Other(family),
    })
}

impl OwnSockets {
    /// Adds the socket that is the call's first argument.
    fn add(&self, caller: &Caller) -> io::Result<()> {
        lock(&self.inodes).insert(caller.descriptor(0).metadata()?.ino());
        Ok(())
    }
}
