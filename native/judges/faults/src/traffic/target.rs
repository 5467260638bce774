//! The server that the tests may call, and the limits on their calls.

use std::sync::Arc;

use antigen_api_client::OperationGlobs;
use antigen_ownership::Ownership;

/// What the tests may call.
#[derive(Debug, Clone, Default)]
pub struct Target {
    /// Without one, whatever the tests call is the API.
    pub base_url: Option<String>,
    pub exclusions: OperationGlobs,
    /// Whether every other server is refused, as it is for an author's tests.
    pub is_fenced: bool,
    /// Decides what an author's tests may change.
    pub ownership: Option<Arc<Ownership>>,
    /// Globs of the classes that people wrote. Ownership does not limit them.
    pub users_classes: Vec<String>,
    /// The servers that the user named for logging in. Calls to them are never refused.
    pub login_origins: Vec<String>,
    /// Requests a second.
    pub rate_limit: Option<f64>,
}
