//! What the author of API tests is given.

use std::sync::Arc;

use antigen_api_client::Api;
use antigen_base::{Layout, Suite};
use antigen_openapi::Spec;
use antigen_runner::SuiteStyle;

pub struct ModelSettings {
    pub spec: Arc<Spec>,
    pub api: Api,
    pub layout: Layout,
    pub style: SuiteStyle,
    /// The files without which a suite cannot run, for when there is no draft.
    pub helpers: Suite,
    pub requirements: Vec<String>,
    /// The text of the user's `promptTemplate`.
    pub template: Option<String>,
    /// How many questions may be asked at once.
    pub jobs: usize,
}
