//! What each recorded reply is called, and what those of one name look like.

use std::collections::HashMap;
use std::sync::Arc;

use crate::body::Outline;
use crate::traffic::{Exchange, Recording, ReplyClass};

#[derive(Debug, Default)]
pub struct Catalog {
    /// By exchange. `None` for one with another server than the API.
    pub classes: Vec<Option<ReplyClass>>,
    pub outlines: HashMap<ReplyClass, Arc<Outline>>,
}

impl Catalog {
    pub fn new(recording: &Recording, twins: &[Option<&Exchange>]) -> Self {
        let class = |(exchange, twin): (&Exchange, &Option<&Exchange>)| {
            let mut class = Some(exchange.class()).filter(|_| !exchange.request.is_foreign)?;
            if let Some(twin) = twin {
                class.operation.path = common_template(&class.operation.path, &twin.request.operation.path);
            }
            Some(class)
        };
        Self { classes: recording.exchanges.iter().zip(twins).map(class).collect(), outlines: HashMap::new() }
    }
}

/// A path segment that differs between two runs of one step is a parameter. The exception is a segment that differs
/// only in its letters: it may be another word, from a set-up that the other run did not need.
fn common_template(one: &str, other: &str) -> String {
    let is_word = |segment: &str| segment.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte));
    let merge = |(one, other)| if one == other || is_word(one) && is_word(other) { one } else { "{id}" };
    let others = other.split('/').chain(std::iter::repeat(""));
    one.split('/').zip(others).map(merge).collect::<Vec<&str>>().join("/")
}
