//! The loopback ports on which Antigen itself waits for sandboxed programs.

use std::sync::{Mutex, MutexGuard};

use antigen_base::lock;

static OPEN: Mutex<Vec<u16>> = Mutex::new(Vec::new());

/// Every sandbox may connect to the port while this value lives.
pub struct OwnPort(u16);

impl OwnPort {
    pub fn new(port: u16) -> Self {
        open().push(port);
        Self(port)
    }
}

impl Drop for OwnPort {
    fn drop(&mut self) {
        let mut ports = open();
        if let Some(index) = ports.iter().position(|port| *port == self.0) {
            ports.swap_remove(index);
        }
    }
}

pub(crate) fn open() -> MutexGuard<'static, Vec<u16>> {
    lock(&OPEN)
}
