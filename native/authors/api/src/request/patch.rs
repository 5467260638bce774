//! A JSON Patch that replaces one field of the thing that a path names.

use antigen_ownership::is_identity;
use serde_json::Value;

use super::{Linker, is_descriptive};
use crate::call::{Call, Expr, Members};

pub fn is_json_patch(media_type: &str) -> bool {
    media_type.contains("json-patch")
}

/// The fields that the thing was made with are sure to be there. Free text is the likeliest to be open to change.
pub fn replacement(linker: &Linker<'_>, path: &Members, rank: usize) -> Option<Expr> {
    let maker = linker.templates.call(Call { path: path.clone(), ..Call::default() }.target()?);
    let mut fields: Vec<_> = maker.body.as_ref()?.members().iter().filter(|(_, it)| it.links().is_empty()).collect();
    fields.sort_by_key(|(key, value)| (!value.is_fresh(), is_identity(key), !is_descriptive(key)));
    let (key, value) = fields.get(rank)?;
    let pointer = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
    let step = [("op", Expr::text("replace")), ("path", Expr::text(&pointer)), ("value", value.clone())];
    Some(Expr::List(vec![Expr::Object(step.map(|(name, value)| (name.to_owned(), value)).into())]))
}

/// The fields that a patch sets, so that they can be compared with a reply's.
pub fn fields(patch: &Value) -> Option<Value> {
    let field = |step: &Value| {
        let name = step["path"].as_str()?.strip_prefix('/')?.replace("~1", "/").replace("~0", "~");
        Some((name, step.get("value")?.clone()))
    };
    Some(Value::Object(patch.as_array()?.iter().filter_map(field).collect()))
}
