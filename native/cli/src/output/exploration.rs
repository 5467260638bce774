//! What the built-in author plans, and what it found, as lines for people.

use antigen_events::{Exploration, PlannedOperation, Unreached};

use crate::output::page::Page;

/// The user must act on each entry, so the list is never shortened.
pub fn describe(found: &Exploration, page: &mut Page) {
    let unmet =
        "The built-in author does not act on requirements. These are untested, and a model author can test them";
    page.list_up_to(usize::MAX, unmet, &found.unmet_requirements);
    page.list_up_to(
        usize::MAX,
        &format!("Operations without a test ({})", found.unreached.len()),
        &by_cause(&found.unreached),
    );
    let left_out = format!("Operations left out, as they are not safe to call ({})", found.left_out.len());
    page.list_up_to(usize::MAX, &left_out, &found.left_out);
    if !found.findings.is_empty() {
        page.say(format!(
            "Tests disabled for a suspected bug: {}. The bugs are listed at the end.",
            found.findings.len()
        ));
    }
    page.list("Undocumented statuses, which are right and belong in the spec", &found.spec_gaps);
}

/// The failure that holds up the most operations comes first.
fn by_cause(all: &[Unreached]) -> Vec<String> {
    let is_listed = |name: &String| all.iter().any(|it| it.operation == *name);
    let with_dependents = |root: &Unreached| {
        let waiting = all.iter().filter(|it| it.needs.as_ref() == Some(&root.operation));
        let names: Vec<&str> = waiting.map(|it| it.operation.as_str()).collect();
        let Unreached { operation, reason, remedy, .. } = root;
        let need =
            if names.len() == 1 { "1 operation needs".to_owned() } else { format!("{} operations need", names.len()) };
        let text =
            format!("{operation} fails, and {need} it: {reason}\n{remedy}\nWaiting for it: {}", names.join(", "));
        (std::cmp::Reverse(names.len()), if names.is_empty() { root.to_string() } else { text })
    };
    let mut groups: Vec<_> =
        all.iter().filter(|it| !it.needs.as_ref().is_some_and(is_listed)).map(with_dependents).collect();
    groups.sort_by_key(|(count, _)| *count);
    groups.into_iter().map(|(_, text)| text).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failure_that_holds_up_the_most_comes_first_and_stands_for_those_that_wait() {
        let unreached = |operation: &str, needs: Option<&str>| Unreached {
            operation: operation.to_owned(),
            reason: "400".to_owned(),
            remedy: "Add values".to_owned(),
            needs: needs.map(str::to_owned),
        };
        let waiting = ["GET /b/{id}", "PUT /b/{id}"].map(|it| unreached(it, Some("POST /b")));
        let all = [[unreached("GET /a", None), unreached("POST /b", None)], waiting].concat();

        let first =
            "POST /b fails, and 2 operations need it: 400\nAdd values\nWaiting for it: GET /b/{id}, PUT /b/{id}";
        assert_eq!(by_cause(&all), [first.to_owned(), all[0].to_string()]);
    }
}
