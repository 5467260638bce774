//! The ways in which a run is told to stop.

use std::io;
use std::time::Duration;

use antigen_base::{Error, Result};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const ECHO_TIME: Duration = Duration::from_millis(500);

pub struct Interrupt(UnboundedReceiver<()>);

impl Interrupt {
    /// A build tool cannot send a signal on every system, so it closes standard input instead. That also happens if it
    /// is killed.
    pub fn listen(watches_stdin: bool) -> Result<Self> {
        let (sender, receiver) = unbounded_channel();
        forward_signals(&sender).map_err(|cause| Error::unavailable(format!("Cannot listen for Ctrl-C: {cause}")))?;
        if watches_stdin {
            std::thread::spawn(move || {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                let _ = sender.send(());
            });
        }
        Ok(Self(receiver))
    }

    pub async fn arrival(&mut self) {
        self.0.recv().await;
    }

    /// One Ctrl-C may arrive twice: as a signal, and as the pipe that the build tool closes.
    pub async fn second_arrival(&mut self) {
        tokio::time::sleep(ECHO_TIME).await;
        while self.0.try_recv().is_ok() {}
        self.arrival().await;
    }
}

#[cfg(unix)]
fn forward_signals(sender: &UnboundedSender<()>) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, sender) = (signal(kind)?, sender.clone());
        tokio::spawn(async move { while signals.recv().await.is_some_and(|()| sender.send(()).is_ok()) {} });
    }
    Ok(())
}

#[cfg(windows)]
fn forward_signals(sender: &UnboundedSender<()>) -> io::Result<()> {
    let (mut signals, sender) = (tokio::signal::windows::ctrl_c()?, sender.clone());
    tokio::spawn(async move { while signals.recv().await.is_some_and(|()| sender.send(()).is_ok()) {} });
    Ok(())
}
