//! What a language supplies, so that a command's tests are judged one by one.
//!
//! Its hooks reach the test framework through variables, so they work behind a script, `make` or `npm test`.
//! A hook connects to the port in `ANTIGEN_WORKER_CONTROL`, and speaks through a [`crate::Channel`]:
//!
//! 1. It sends the token, and then `serves` with the start of each id that it can run.
//! 2. It receives `matching` with globs, runs those tests once, and sends their events and `done`.
//! 3. If `ANTIGEN_FIRST_TEST` is set, only the process that has that test connects. It then receives `ids` again and
//!    again, until `end`.

use std::path::Path;

use antigen_base::Result;
use async_trait::async_trait;

use crate::Check;

/// Names the file in which a hook may save the spec that the application gives of itself.
pub const SPEC_VARIABLE: &str = "ANTIGEN_APPLICATION_SPEC";

/// The blind spot of a test whose file uses a library that mocks HTTP.
pub const MOCKED_HTTP: &str = "Its file mocks HTTP, so no server answered it. Antigen gives faults only to the replies of a server or an application.";

#[async_trait]
pub trait CommandSupport: Sync {
    /// The frameworks that it has hooks for. Each test's id starts with one of these names.
    fn frameworks(&self) -> &'static [&'static str];

    /// Writes the hooks into `folder`, for a command that runs in `project`.
    async fn install_hooks(&self, folder: &Path, project: &Path) -> Result<Vec<HookVariable>>;

    /// `source` is that of the test's file.
    fn assertion(&self, check: &Check, source: &str) -> Option<String>;

    /// Why the hooks may have seen no call of a test in that file, and what to do about it.
    fn blind_spot(&self, source: &str) -> &'static str;
}

pub enum HookVariable {
    Set(&'static str, String),
    /// Comes after the options that the variable has.
    Option(&'static str, String),
    /// Comes before the folders that the variable has.
    Folder(&'static str, String),
}
