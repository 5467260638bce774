//! What the built-in author plans, and what it found, as lines for people.

use antigen_engine::{Exploration, PlannedOperation};

use super::text::Page;

/// Each entry asks something of the user, so none is cut.
pub fn describe(found: &Exploration, page: &mut Page) {
    let unmet = "The built-in author does not act on requirements. A model author can meet these, which are unmet";
    page.list_up_to(usize::MAX, unmet, &found.unmet_requirements);
    page.list_up_to(usize::MAX, &format!("Operations without a test ({})", found.unreached.len()), &found.unreached);
    let bugs = format!("Likely bugs in the API, each with a disabled test ({})", found.findings.len());
    page.list_up_to(usize::MAX, &bugs, &found.findings);
    page.list("Undocumented statuses, which are right and belong in the spec", &found.spec_gaps);
}

pub fn describe_plan(operations: &[PlannedOperation], page: &mut Page) {
    let (tried, left_out): (Vec<_>, Vec<_>) = operations.iter().partition(|planned| planned.left_out.is_none());
    for (planned, number) in tried.iter().zip(1..) {
        page.say(format!("{number}. {}", planned.operation));
        if !planned.set_up.is_empty() {
            page.say(format!("     after {}", planned.set_up.join(", ")));
        }
        planned.tests.iter().for_each(|test| page.say(format!("     {test}")));
    }
    let reasons = left_out.iter().map(|it| format!("{}: {}", it.operation, it.left_out.as_deref().unwrap_or_default()));
    page.list_up_to(usize::MAX, "\nLeft out", &reasons.collect::<Vec<_>>());
    let tests: usize = tried.iter().map(|planned| planned.tests.len()).sum();
    page.say(format!(
        "\n{} operations: {} to try, with about {tests} tests, and {} left out. The server's replies decide which stay.",
        operations.len(),
        tried.len(),
        left_out.len()
    ));
}
