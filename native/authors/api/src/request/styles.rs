//! Spreads a parameter's list or object over the names and values that its style asks for.

use antigen_openapi::{JsonType, Parameter, Shape, Style};

use crate::call::{Expr, Members};

pub fn spread(parameter: &Parameter, value: Expr) -> Members {
    let named = |value| (parameter.name.clone(), value);
    match (value, parameter.style, parameter.separator) {
        (value, Style::Json, _) => vec![named(value)],
        (Expr::Object(members), Style::DeepObject, _) => {
            members.into_iter().map(|(key, value)| (format!("{}[{key}]", parameter.name), value)).collect()
        }
        (Expr::Object(members), _, None) => members,
        (Expr::Object(members), _, Some(separator)) => {
            let items = members.into_iter().flat_map(|(key, value)| [Expr::text(&key), value]);
            vec![named(Expr::Joined(separator, items.collect()))]
        }
        (Expr::List(items), _, Some(separator)) if items.len() > 1 => vec![named(Expr::Joined(separator, items))],
        (Expr::List(items), ..) => items.into_iter().map(named).collect(),
        (value, ..) => vec![named(value)],
    }
}

/// An object, or a list of several elements, as one segment. `values` gives the candidates for a key and its shape.
pub fn in_path(parameter: &Parameter, shape: &Shape<'_>, values: impl Fn(&str, &Shape<'_>) -> Vec<Expr>) -> Expr {
    const MAX_ITEMS: usize = 20;
    let separator = if parameter.style == Style::Label && parameter.names_members { '.' } else { ',' };
    if shape.json_type() != Some(JsonType::Object) {
        let count = shape.limits().min_items.unwrap_or(1).min(MAX_ITEMS);
        return Expr::Joined(
            separator,
            values(&parameter.name, &shape.items()).into_iter().cycle().take(count).collect(),
        );
    }
    let member = |key: &str| {
        let pair = vec![Expr::text(key), values(key, &shape.member(key)).swap_remove(0)];
        if parameter.names_members { vec![Expr::Joined('=', pair)] } else { pair }
    };
    Expr::Joined(separator, shape.writable_keys().into_iter().flat_map(member).collect())
}
