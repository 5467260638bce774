//! What each bug would do, and which test would notice.

use antigen_openapi::lists::ListParameter;
use antigen_report::BehaviourWording;

use super::bug::Bug;
use super::rules::{Constraint, Measure, Rule};
use crate::traffic::OperationName;

pub fn of(operation: &OperationName, bug: &Bug) -> BehaviourWording {
    let subject = bug.subject();
    let (what, advice): (String, &str) = match bug {
        Bug::IgnoresParameter(name) => (format!("ignored `{name}`"), advice_on_parameter(name)),
        Bug::LosesField(_) => (
            format!("did not store `{subject}`"),
            "Send a value that it would not have anyway, read the thing back, and compare.",
        ),
        Bug::LosesDelete => ("deleted nothing".into(), "Delete a thing, then see that it can no longer be read."),
        Bug::LosesAction => ("changed nothing".into(), "Read the thing afterwards, and check its new state."),
        Bug::ResetsUnsentFields => {
            ("reset the fields that were not sent".into(), "Update one field, and see that the others stay.")
        }
        Bug::ChangesSiblings => (
            "changed the other things too".into(),
            "Make two things, update one, and see that the other stays as it was.",
        ),
        Bug::DeletesSiblings => (
            "deleted the other things too".into(),
            "Make two things, delete one, and see that the other is still there.",
        ),
        Bug::IgnoresParent => (
            "showed the things of another parent".into(),
            "Make a thing under one parent, and see that it is not found under another.",
        ),
        Bug::IgnoresOwner => (
            "let one user at another's things".into(),
            "Make a thing as one user, and see that another user cannot reach it.",
        ),
        Bug::ReversesSort(..) => (
            format!("sorted by `{subject}` in reverse"),
            "Make three entries out of order, and check the order of the list.",
        ),
        Bug::ReversesUsualOrder => ("listed in reverse".into(), "Make two entries, and check which comes first."),
        Bug::CountsOnePage(_) => (
            format!("gave the size of one page as `{subject}`"),
            "Make more entries than fit on a page, and check the total.",
        ),
        Bug::RepeatsEntry(_) => (
            format!("repeated an entry from one `{subject}` to the next"),
            "Read two pages in a row, and see that no entry is on both.",
        ),
        Bug::SkipsEntry(_) => (
            format!("gave one entry fewer than `{subject}`"),
            "Make enough entries to fill a page, and check how many it has.",
        ),
        Bug::SkipsRule(rule) => (
            format!("accepted a request {}", breach(rule)),
            "Send one that breaks this rule and no other, and expect a refusal.",
        ),
        Bug::StoresRefused => {
            ("stored an update that it refused".into(), "Send an invalid update, then see that the thing is as it was.")
        }
        Bug::TakesNoCredentials => ("needed no credentials".into(), "Call it with none, and expect a refusal."),
        Bug::TakesWrongCredentials => {
            let advice = "Send a token that has been altered, and expect a refusal.".to_owned();
            return BehaviourWording { bug: "the server took any token".to_owned(), advice };
        }
        Bug::SkipsRefusal(status) => (format!("never answered {status}"), advice_on_refusal(*status)),
        Bug::OmitsHeader(_) => (format!("left out the header `{subject}`"), "Check that header in a reply."),
    };
    BehaviourWording { bug: format!("{operation} {what}"), advice: advice.to_owned() }
}

fn advice_on_parameter(name: &str) -> &'static str {
    match ListParameter::of(name) {
        ListParameter::PageSize => "Make more entries than you ask for, and check how many come.",
        ListParameter::Sort => "Make three entries out of order, and check the order of the list.",
        ListParameter::Fields => "Ask for one field, and see that another is left out.",
        ListParameter::Other => {
            "Make one thing that fits it and one that does not, and see that only the first is shown."
        }
        _ => "Read two pages in a row, and see that they differ.",
    }
}

fn advice_on_refusal(status: u16) -> &'static str {
    match status {
        401 => "Log in with a wrong password, and expect a 401.",
        403 => "Call it as a user who lacks the right, and expect a 403.",
        404 => "Name a thing that does not exist, and expect a 404.",
        409 => "Call it twice, or on a thing in the wrong state, and expect a 409.",
        _ => "Send a stale If-Match, and expect a 412.",
    }
}

fn breach(rule: &Rule) -> String {
    let fault = match rule.constraint {
        Constraint::Present => return format!("without `{}`", rule.field()),
        Constraint::Number => "is no number",
        Constraint::OneOf(_) => "is none of the allowed values",
        Constraint::Pattern(_) => "is malformed",
        Constraint::AtLeast(Measure::Value, _) => "is below its minimum",
        Constraint::AtLeast(..) => "is too short",
        Constraint::AtMost(Measure::Value, _) => "is above its maximum",
        Constraint::AtMost(..) => "is too long",
    };
    format!("whose `{}` {fault}", rule.field())
}
