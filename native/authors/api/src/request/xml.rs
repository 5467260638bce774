//! Gives a body the names that it has in XML, and writes it.

use antigen_openapi::{Shape, Xml};
use serde_json::Value;

use crate::call::{Expr, Members};
use crate::value::plain_text;

/// An object whose one member is the root element. An attribute's name begins with `@`.
pub fn document(body: Expr, shape: &Shape<'_>) -> Expr {
    Expr::Object(vec![node(shape.name().unwrap_or("root"), body, shape)])
}

fn node(key: &str, value: Expr, shape: &Shape<'_>) -> (String, Expr) {
    let Xml { name, namespace, is_attribute, is_wrapped } = shape.xml();
    let name = name.unwrap_or_else(|| key.to_owned());
    match value {
        Expr::Object(members) => {
            let namespace = namespace.map(|uri| ("@xmlns".to_owned(), Expr::text(&uri)));
            let inner = members.into_iter().map(|(key, value)| node(&key, value, &shape.member(&key)));
            (name, Expr::Object(namespace.into_iter().chain(inner).collect()))
        }
        Expr::List(items) => {
            let own = shape.items().xml().name.unwrap_or_else(|| name.clone());
            let items = Expr::List(items.into_iter().map(|item| node(&own, item, &shape.items()).1).collect());
            if is_wrapped { (name, Expr::Object(Members::from([(own, items)]))) } else { (own, items) }
        }
        _ if is_attribute => (format!("@{name}"), value),
        _ => (name, value),
    }
}

/// As the generated `toXml`.
pub fn write(fields: &Value) -> String {
    let members = fields.as_object().into_iter().flatten();
    members.filter(|(name, _)| !name.starts_with('@')).map(|(name, value)| element(name, value)).collect()
}

fn element(name: &str, value: &Value) -> String {
    let escape = |value| plain_text(value).replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    match value {
        Value::Array(items) => items.iter().map(|item| element(name, item)).collect(),
        Value::Object(members) => {
            let attribute =
                |(name, value): (&String, _)| Some(format!(" {}=\"{}\"", name.strip_prefix('@')?, escape(value)));
            format!("<{name}{}>{}</{name}>", members.iter().filter_map(attribute).collect::<String>(), write(value))
        }
        _ => format!("<{name}>{}</{name}>", escape(value)),
    }
}
