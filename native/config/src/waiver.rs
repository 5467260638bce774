//! The `waive:` list: faults and findings that a team accepts, each with its reason.

use antigen_api_client::OperationGlobs;
use antigen_base::Result;
use antigen_events::FindingKind;

use crate::reader::Field;
use crate::schema::{self, names};
use crate::{BehaviourKind, FaultKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiver {
    /// A glob over `METHOD /path`, with the method in capitals and one space after it.
    pub operation: String,
    /// A glob over the field's path, or over the subject of a behaviour fault.
    pub field: String,
    /// `None` waives every kind.
    pub fault: Option<String>,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FindingWaiver {
    /// A glob over `METHOD /path`, or over the name of a unit.
    pub(crate) operation: String,
    /// The name of a kind, or `*`.
    pub(crate) kind: String,
    /// A glob over the cause.
    pub(crate) cause: String,
    pub(crate) reason: String,
}

/// An entry is about findings if it has the key `finding`, and else about faults.
pub fn read_all(list: &Field) -> Result<(Vec<Waiver>, Vec<FindingWaiver>)> {
    let (mut faults, mut findings) = (Vec::new(), Vec::new());
    list.list(|field| {
        let keys = field.section(&names(&schema::WAIVER))?;
        let is_of_findings = keys.get("finding")?.is_some();
        let (misplaced, hint): (&[&str], _) = if is_of_findings {
            (&["field", "fault"], "Write one waiver for the faults, and another for the findings.")
        } else {
            (&["cause"], "Add `finding:` with the kind of finding, or with \"*\" for all kinds.")
        };
        if let Some(key) = misplaced.iter().find_map(|key| keys.written(key)) {
            return Err(key.error("does not belong in this waiver", hint));
        }
        if is_of_findings {
            findings.push(read_finding(field)?);
        } else {
            faults.push(read_fault(field)?);
        }
        Ok(())
    })?;
    Ok((faults, findings))
}

fn read_finding(field: &Field) -> Result<FindingWaiver> {
    let keys = field.section(&names(&schema::WAIVER))?;
    let kinds: Vec<&str> = FindingKind::ALL.iter().map(|kind| kind.name()).chain(["*"]).collect();
    // The name of a unit holds no space.
    let parse = |text: &str| {
        if text.contains(' ') || text.starts_with('/') { parse_operation(text) } else { Ok(text.to_owned()) }
    };
    Ok(FindingWaiver {
        operation: keys.require("operation", "GET /users/*")?.parsed("an operation", parse)?,
        kind: keys.require("finding", "server_error")?.one_of("a kind of finding", &kinds)?,
        cause: keys.read("cause", Field::text)?.unwrap_or_else(|| "*".to_owned()),
        reason: keys.require("reason", "This operation is going away")?.text()?,
    })
}

fn read_fault(field: &Field) -> Result<Waiver> {
    let keys = field.section(&names(&schema::WAIVER))?;
    let read_kind = |fault: &Field| match fault.text()?.as_str() {
        "*" => Ok(None),
        _ => {
            let names = [FaultKind::names(), BehaviourKind::ALL.map(BehaviourKind::name).into()].concat();
            fault.one_of("a kind of fault", &names).map(Some)
        }
    };
    Ok(Waiver {
        operation: keys
            .require("operation", "GET /users/*")?
            .parsed("an operation", |text| parse_operation(if text == "*" { "* *" } else { text }))?,
        field: keys.read("field", Field::text)?.unwrap_or_else(|| "*".to_owned()),
        fault: keys.read("fault", read_kind)?.flatten(),
        reason: keys.require("reason", "No client reads this field")?.text()?,
    })
}

/// Checks a `METHOD /glob`, and gives it in its one spelling.
pub fn parse_operation(text: &str) -> Result<String, String> {
    let mut rule = OperationGlobs::default();
    rule.add(text).map_err(|error| error.hint.unwrap_or_default())?;
    Ok(rule.rules().collect())
}
