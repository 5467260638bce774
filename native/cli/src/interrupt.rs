//! The ways in which a run is told to stop.

use std::io;

use antigen_engine::{Error, Result};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub struct Interrupt(UnboundedReceiver<()>);

impl Interrupt {
    /// A build tool cannot signal on every system, but the pipe that it holds closes even when it is killed.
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
}

#[cfg(unix)]
fn forward_signals(sender: &UnboundedSender<()>) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, sender) = (signal(kind)?, sender.clone());
        tokio::spawn(async move { signals.recv().await.map(|()| sender.send(())) });
    }
    Ok(())
}

#[cfg(windows)]
fn forward_signals(sender: &UnboundedSender<()>) -> io::Result<()> {
    let (mut signals, sender) = (tokio::signal::windows::ctrl_c()?, sender.clone());
    tokio::spawn(async move { signals.recv().await.map(|()| sender.send(())) });
    Ok(())
}
