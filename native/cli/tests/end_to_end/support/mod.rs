pub mod archive;
pub mod ledger;
pub mod libraries;
pub mod library;
pub mod lockers;
pub mod project;
pub mod run;
#[path = "../../../../authors/llm/tests/backends/support/scripted_model.rs"]
pub mod scripted_model;
pub mod server;
#[path = "../../../../authors/llm/tests/backends/support/strict_server.rs"]
pub mod strict_server;
pub mod studio;

use std::path::{Path, PathBuf};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn fixture_text(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}
