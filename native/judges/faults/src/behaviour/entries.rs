//! Where a reply holds its list, and its total.

use antigen_openapi::lists::is_total;
use antigen_openapi::words::among;
use serde_json::Value;

const LIST_NAMES: &str = "data items results content entries records values";

/// A JSON pointer to a member.
pub fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The members at the top of a body, and those in its objects.
fn members(body: &Value) -> Vec<(String, &str, &Value)> {
    fn of<'v>(pointer: &str, holder: &'v Value) -> Vec<(String, &'v str, &'v Value)> {
        holder.as_object().into_iter().flatten().map(|(key, it)| (below(pointer, key), key.as_str(), it)).collect()
    }
    let outer = of("", body);
    let inner: Vec<_> = outer.iter().flat_map(|(pointer, _, value)| of(pointer, value)).collect();
    [outer, inner].concat()
}

pub fn pointer(body: &Value) -> Option<String> {
    if body.is_array() {
        return Some(String::new());
    }
    let lists = members(body).into_iter().filter(|(_, _, value)| value.is_array());
    lists.min_by_key(|(_, key, list)| (!among(key, LIST_NAMES), !list[0].is_object())).map(|(pointer, ..)| pointer)
}

pub fn of(body: &Value) -> &[Value] {
    pointer(body).and_then(|it| body.pointer(&it)?.as_array()).map_or(&[], Vec::as_slice)
}

pub fn is_list(body: &Value, is_at_a_thing: bool) -> bool {
    let has_id = body.get("id").or(body["data"].get("id")).is_some();
    body.is_array() || !is_at_a_thing && !has_id && of(body).first().is_some_and(Value::is_object)
}

pub fn total_pointers(body: &Value) -> Vec<String> {
    let totals = members(body).into_iter().filter(|(_, key, value)| value.is_u64() && is_total(key));
    totals.map(|(pointer, ..)| pointer).collect()
}
