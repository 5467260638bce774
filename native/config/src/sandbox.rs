//! The `sandbox:` block.

use std::path::PathBuf;

use antigen_base::Result;

use crate::reader::Field;
use crate::schema::{self, names};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SandboxConfig {
    pub write: Vec<PathBuf>,
    /// Each is `host:port`, or the path of a Unix socket.
    pub connect: Vec<String>,
}

impl SandboxConfig {
    pub(crate) fn apply(&mut self, field: &Field) -> Result<()> {
        let keys = field.section(&names(&schema::SANDBOX))?;
        keys.set(&mut self.write, "write", |field| field.list(Field::path))?;
        keys.set(&mut self.connect, "connect", |field| field.list(|item| item.parsed("an address", parse_address)))
    }
}

fn parse_address(text: &str) -> Result<String, String> {
    match text.rsplit_once(':') {
        _ if text.starts_with(['/', '@']) => Ok(text.into()),
        Some((host, port)) if !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok() => Ok(text.into()),
        _ => Err("Write a host and a port, such as localhost:5432, or the whole path of a socket.".to_owned()),
    }
}
