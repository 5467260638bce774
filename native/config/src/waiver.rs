//! The `waive:` list: faults that a team accepts, each with its reason.

use antigen_api::Exclusions;
use antigen_engine::Result;

use crate::FaultKind;
use crate::reader::Field;
use crate::schema::{self, names};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiver {
    /// A glob over `METHOD /path`, with the method in capitals and one space after it.
    pub operation: String,
    /// A glob over the field's path.
    pub field: String,
    /// `None` waives every kind.
    pub fault: Option<String>,
    pub reason: String,
}

pub fn read(field: &Field) -> Result<Waiver> {
    let keys = field.section(&names(&schema::WAIVER))?;
    let read_fault = |fault: &Field| match fault.text()?.as_str() {
        "*" => Ok(None),
        _ => fault.one_of("a kind of fault", &FaultKind::names()).map(Some),
    };
    Ok(Waiver {
        operation: keys
            .require("operation", "GET /users/*")?
            .parsed("an operation", |text| parse_operation(if text == "*" { "* *" } else { text }))?,
        field: keys.read("field", Field::text)?.unwrap_or_else(|| "*".to_owned()),
        fault: keys.read("fault", read_fault)?.flatten(),
        reason: keys.require("reason", "No client reads this field")?.text()?,
    })
}

/// Checks a `METHOD /glob`, and gives it in its one spelling.
pub fn parse_operation(text: &str) -> Result<String, String> {
    let mut rule = Exclusions::default();
    rule.add(text).map_err(|error| error.hint.unwrap_or_default())?;
    Ok(rule.rules().collect())
}
