//! The connection to a worker. A message is a count and that many strings, each preceded by its length in bytes.

use std::io;
use std::time::Duration;

use antigen_events::TestName;
use antigen_process::ProcessTree;
use antigen_sandbox::{Denial, OwnPort};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;

use crate::worker_sandbox::denied;
use crate::{Failure, FailureCause, Run, TestEvent, TestNode, TestResult};

/// Far larger than any real message. It stops an unknown program that connects from making Antigen allocate gigabytes.
const MAX_PART_BYTES: u32 = 128 << 20;

const BOOT_TIMEOUT: Duration = Duration::from_secs(60);
const BUSY_CHECK_INTERVAL: Duration = Duration::from_millis(500);

pub struct Channel(BufReader<TcpStream>);

/// A child process that has connected to Antigen.
pub struct Child {
    process: ProcessTree,
    pub channel: Channel,
}

impl Child {
    /// If the child never connects, the error holds what it printed.
    pub async fn start(mut command: Command) -> io::Result<Self> {
        let channel_listener = ChannelListener::give(&mut command).await?;
        let mut process = ProcessTree::spawn(command)?;
        tokio::select! {
            channel = channel_listener.accept() => return Ok(Self { process, channel: channel? }),
            _ = process.wait() => {}
            () = tokio::time::sleep(BOOT_TIMEOUT) => {}
        }
        Err(io::Error::other(process.output().await))
    }

    /// Why a child has stopped answering.
    pub async fn last_words(mut self) -> String {
        let status = tokio::time::timeout(Duration::from_secs(1), self.process.wait()).await;
        let status = status.ok().and_then(Result::ok).map_or("no exit status".to_owned(), |status| status.to_string());
        format!("{status}\n{}", self.process.output().await).trim().to_owned()
    }
}

/// A port to which a child, and the processes that it starts, can connect.
pub struct ChannelListener {
    listener: TcpListener,
    token: String,
    _open: OwnPort,
}

impl ChannelListener {
    pub async fn give(command: &mut Command) -> io::Result<Self> {
        let (listener, token) = (TcpListener::bind(("127.0.0.1", 0)).await?, format!("{:032x}", fastrand::u128(..)));
        let port = listener.local_addr()?.port();
        command.env("ANTIGEN_WORKER_CONTROL", format!("{port} {token}"));
        Ok(Self { listener, token, _open: OwnPort::new(port) })
    }

    pub fn port(&self) -> u16 {
        self.listener.local_addr().map_or(0, |address| address.port())
    }

    pub async fn accept(&self) -> io::Result<Channel> {
        loop {
            let stream = self.listener.accept().await?.0;
            stream.set_nodelay(true)?;
            let mut channel = Channel(BufReader::new(stream));
            if channel.receive().await.is_ok_and(|message| message == [self.token.as_str()]) {
                return Ok(channel);
            }
        }
    }
}

impl Channel {
    pub fn over(stream: BufReader<TcpStream>) -> Self {
        Self(stream)
    }

    /// Hands a run's events to `observer` until the run is over. Returns whether the child is fit for another.
    pub async fn follow(&mut self, observer: &mut (dyn FnMut(TestEvent) + Send)) -> io::Result<bool> {
        loop {
            let message = self.receive().await?;
            match &message.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                [end @ ("done" | "worn")] => return Ok(*end == "done"),
                ["sync"] => self.send(&[]).await?,
                parts => observer(parse_event(parts).ok_or(io::ErrorKind::InvalidData)?),
            }
        }
    }

    pub async fn send(&mut self, message: &[String]) -> io::Result<()> {
        let mut bytes = (message.len() as u32).to_be_bytes().to_vec();
        for part in message {
            bytes.extend((part.len() as u32).to_be_bytes());
            bytes.extend(part.as_bytes());
        }
        self.0.write_all(&bytes).await
    }

    pub async fn receive(&mut self) -> io::Result<Vec<String>> {
        let mut message = Vec::new();
        for _ in 0..self.0.read_u32().await? {
            let length = self.0.read_u32().await?;
            if length > MAX_PART_BYTES {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let mut part = vec![0; length as usize];
            self.0.read_exact(&mut part).await?;
            message.push(String::from_utf8_lossy(&part).into_owned());
        }
        Ok(message)
    }
}

/// Ends when the run's time is up.
pub async fn expiry(run: &Run<'_>, is_cold: bool) {
    tokio::time::sleep(if is_cold { run.timeout + run.cold_allowance } else { run.timeout }).await;
    while (run.is_busy)() {
        tokio::time::sleep(BUSY_CHECK_INTERVAL).await;
    }
}

fn parse_event(parts: &[&str]) -> Option<TestEvent> {
    let unless_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let finished = |socket: &str, result| TestEvent::Finished { result, other_socket: unless_empty(socket) };
    Some(match *parts {
        ["started", id, class, method, kind, ref location @ ..] => TestEvent::Started(TestNode {
            id: id.to_owned(),
            name: TestName { class: class.to_owned(), method: method.to_owned() },
            is_test: kind == "test",
            is_ordered: kind == "ordered",
            location: location.first().and_then(|it| unless_empty(it)),
        }),
        ["failing"] => TestEvent::Failing,
        ["listening", port] => TestEvent::Listening(port.parse().ok()?),
        ["preparing"] => TestEvent::Preparing,
        ["ready"] => TestEvent::Ready,
        ["denied", "write", path] => denied(&Denial::Write(path.into()), ""),
        ["denied", "connect", address] => denied(&Denial::Connect(address.to_owned()), ""),
        ["denied", ..] => denied(&Denial::Unknown, ""),
        ["output", text] => TestEvent::Output(text.to_owned()),
        ["finished", socket, "passed"] => finished(socket, TestResult::Passed),
        ["finished", socket, "aborted"] => finished(socket, TestResult::Aborted),
        ["finished", socket, cause, message, location] => {
            let cause = match cause {
                "test" => FailureCause::Test,
                "clean-up" => FailureCause::CleanUp,
                "time limit" => FailureCause::TimeLimit,
                "port in use" => FailureCause::PortInUse,
                _ => FailureCause::Environment,
            };
            let failure = Failure { cause, message: message.to_owned(), location: unless_empty(location) };
            finished(socket, TestResult::Failed(failure))
        }
        _ => return None,
    })
}
