//! Puts a stand-in in the place of each secret in a message, and leaves its other bytes as they were.

use antigen_base::{Secrets, StandIns};
use hyper::HeaderMap;
use url::form_urlencoded;

use crate::json::{Document, Edit, Node, Value, quote};
use crate::traffic::is_form;

/// A shorter number under a name such as `pass` is a count, and not a PIN.
const MIN_PIN_LENGTH: usize = 4;

pub fn header(name: &str, value: &str, stand_ins: &mut StandIns) -> String {
    let is_whole_secret = Secrets::is_credential_header(name) && !name.contains("cookie") && value != "true";
    if is_whole_secret { stand_ins.of(value) } else { stand_ins.in_text(value) }
}

/// A query, or a body that is written as one.
pub fn form(form: &str, stand_ins: &mut StandIns) -> String {
    let mut hide = |pair: &str| {
        let (name, value) = form_urlencoded::parse(pair.as_bytes()).next()?;
        let (new_name, new_value) = (stand_ins.in_text(&name), stand_ins.in_field(&[&name], &value));
        let encoded = || form_urlencoded::Serializer::new(String::new()).append_pair(&new_name, &new_value).finish();
        (new_name != name || new_value != value).then(encoded)
    };
    form.split('&').map(|pair| hide(pair).unwrap_or_else(|| pair.to_owned())).collect::<Vec<_>>().join("&")
}

/// In an error reply, the field `password` holds a message and not a password.
pub fn body(headers: &HeaderMap, body: &[u8], is_refusal: bool, stand_ins: &mut StandIns) -> Vec<u8> {
    let mut hide = |text: &str| match Document::parse(text.as_bytes()).filter(|_| !is_refusal) {
        Some(document) => {
            let mut edits = Vec::new();
            edit_json(&document, &document.root, &mut Vec::new(), stand_ins, &mut edits);
            document.edited(edits).unwrap_or_else(|| text.to_owned())
        }
        None if is_form(headers) => form(text, stand_ins),
        None => stand_ins.in_text(text),
    };
    // A binary format holds its texts between other bytes. A stand-in is as long as its secret, so lengths stay right.
    body.utf8_chunks().flat_map(|chunk| [hide(chunk.valid()).as_bytes(), chunk.invalid()].concat()).collect()
}

fn edit_json<'a>(
    document: &Document,
    node: &'a Node,
    names: &mut Vec<&'a str>,
    stand_ins: &mut StandIns,
    edits: &mut Vec<Edit>,
) {
    let source = document.source(node);
    match &node.value {
        Value::String(text) => {
            let hidden = stand_ins.in_field(names, text);
            edits.extend((hidden != *text).then(|| (node.span.clone(), quote(&hidden))));
        }
        Value::Number if source.len() >= MIN_PIN_LENGTH && source.bytes().all(|byte| byte.is_ascii_digit()) => {
            edits.push((node.span.clone(), stand_ins.in_field(&names[names.len().saturating_sub(1)..], source)));
        }
        _ => {}
    }
    node.elements().iter().for_each(|element| edit_json(document, element, names, stand_ins, edits));
    for member in node.members() {
        let key = stand_ins.in_text(&member.key);
        edits.extend((key != member.key).then(|| (member.key_span.clone(), quote(&key))));
        names.push(&member.key);
        edit_json(document, &member.node, names, stand_ins, edits);
        names.pop();
    }
}
