//! What an operation does to its resource, and the body that it takes.

use antigen_openapi::{Operation, Shape, Spec};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Read,
    Create,
    Update,
    Delete,
    Action,
    Login,
}

/// What a test has sent as XML or in parts is not known, so no behaviour is counted for those fields.
pub fn readable_body<'a>(operation: &Operation, spec: &'a Spec) -> Shape<'a> {
    let is_readable =
        |media_type: &str| antigen_openapi::is_json(media_type) || media_type.contains("x-www-form-urlencoded");
    spec.shape(operation.body.as_ref().filter(|body| is_readable(&body.media_type)).and_then(|body| body.schema))
}
