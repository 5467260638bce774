//! The log behind --verbose.

use std::io::{self, Write};

use antigen_base::Secrets;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// Gets each entry whole, in one write.
struct MaskedStderr(Secrets);

pub fn to_stderr(secrets: Secrets) {
    let log = tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_timer(Uptime::default()).with_target(false);
    let log = log.with_writer(move || MaskedStderr(secrets.clone())).finish();
    let _ = log.with(Targets::new().with_target("antigen", Level::DEBUG)).try_init();
}

impl Write for MaskedStderr {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        io::stderr()
            .write_all(super::safe_to_print(&String::from_utf8_lossy(entry), &self.0).as_bytes())
            .map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
