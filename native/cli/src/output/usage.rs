//! Prints the cost and the results of a model's work.

use antigen_events::{AuthorSummary, Funnel, RequirementStatus, Trace, Usage};

use crate::output::page::Page;

pub fn describe(account: &AuthorSummary, page: &mut Page) {
    let Funnel { written, compiled, passed, kept } = account.funnel;
    if account.usage != Usage::default() {
        page.say(format!("The model's tests: {written} written, {compiled} compiled, {passed} passed, {kept} kept"));
        page.say(usage(&account.usage));
    }
    for (title, status) in [
        ("Requirements, and the tests that cover them", RequirementStatus::Covered),
        ("Requirements that the API violates, and the disabled tests that show it", RequirementStatus::Violated),
        ("Requirements that are untested", RequirementStatus::Untested),
    ] {
        page.list_up_to(usize::MAX, title, &Trace::listed(&account.requirements, status));
    }
}

pub fn usage(usage: &Usage) -> String {
    let Usage { requests, input_tokens, cached_tokens, output_tokens, resumed, .. } = usage;
    let about = if usage.estimated { "about " } else { "" };
    let resumed = if *resumed > 0 { format!(", and {resumed} replies of an unfinished run") } else { String::new() };
    let cost = usage.cost_usd.map_or("unknown (set llm.price)".to_owned(), |usd| format!("${usd:.4}"));
    format!(
        "Tokens: {about}{input_tokens} in ({cached_tokens} cached) and {output_tokens} out, in {requests} requests{resumed}. Cost: {cost}"
    )
}
