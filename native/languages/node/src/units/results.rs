//! The results of a run, as Jest and Vitest write them.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub test_results: Vec<FileReport>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct FileReport {
    pub name: String,
    pub status: String,
    pub message: String,
    pub assertion_results: Vec<TestReport>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
pub struct TestReport {
    pub ancestor_titles: Vec<String>,
    pub title: String,

    pub status: String,
    pub failure_messages: Option<Vec<String>>,
}
