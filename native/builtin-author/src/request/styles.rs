//! Spreads a parameter's list or object over the names and values that its style asks for.

use antigen_openapi::{Parameter, Style};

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
