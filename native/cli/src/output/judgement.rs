//! A judgement as lines for people: the rate, the figures that stand beside it, and what to fix.

use antigen_events::{BehaviourCounts, Escape, FaultCounts, FaultScore, Judgement, TestNote};
use indexmap::IndexMap;

use super::page::{Page, SHORT_LIST};

pub fn describe(judgement: &Judgement, page: &mut Page) {
    let FaultScore { operations, tests, faults, behaviour, .. } = judgement.score;
    page.say(format!("Fault Detection Rate: {}", faults.percent()));
    page.say(format!(
        "  Faults:      {} of {} caught, {} escaped, {} inconclusive; {} excused",
        faults.caught, faults.total, faults.escaped, faults.inconclusive, faults.excused
    ));
    if behaviour.total > 0 {
        let BehaviourCounts { total, caught, escaped, uncovered, inconclusive } = behaviour;
        page.say(format!(
            "  Behaviour:   {}, {caught} of {total} caught, {escaped} escaped, {uncovered} uncovered, {inconclusive} inconclusive",
            behaviour.percent()
        ));
    }
    let unseen = match judgement.unseen_fields {
        0 => String::new(),
        count => format!("; {count} of the spec's fields were in no reply"),
    };
    let left_out = match operations.left_out {
        0 => String::new(),
        count => format!(", {count} left out as not safe to call"),
    };
    page.say(format!("  Operations:  {} of {} reached{left_out}{unseen}", operations.reached, operations.total));
    page.say(format!("  Tests:       {}, {} brittle, {} set aside", tests.total, tests.brittle, tests.set_aside));
    judgement.held_out.iter().for_each(|faults| page.say(held_out(faults)));
    if judgement.reused > 0 {
        page.say(format!("  Reused:      {} verdicts of an earlier run (--fresh reuses none)", judgement.reused));
    }
    if let Some(check) = &judgement.reference {
        page.say(format!(
            "  Reference:   {} of {} verdicts agree",
            check.sampled - check.disagreements.len(),
            check.sampled
        ));
        page.list("Verdicts that differ in the reference run", &check.disagreements);
    }

    let (inconclusive, escaped): (Vec<_>, Vec<_>) = judgement.escapes.iter().partition(|it| it.inconclusive.is_some());
    if let Some(baseline) = &judgement.baseline {
        let (better, worse, lost) = (baseline.better.len(), baseline.worse.len(), baseline.dropped.len());
        page.say(format!("  Baseline:    {better} better, {worse} worse, {lost} no longer tested"));
        page.list("Worse than the baseline", &baseline.worse);
        page.list("Better than the baseline", &baseline.better);
        page.list("Caught in the baseline, and no longer tested", &baseline.dropped);
        page.list("Caught in the baseline, and gone from the API", &baseline.gone());
    } else {
        page.list("Escaped faults", &by_field(&escaped));
        page.list("Inconclusive faults", &by_field(&inconclusive));
        page.list("Unguarded behaviour", &judgement.behaviour_gaps);
    }
    page.list("Brittle tests", &judgement.brittle);
    page.list("Strict tests", &judgement.strict);
    page.list("Tests set aside", &judgement.set_aside);
    page.list("Tests that made no call that Antigen could see", &by_reason(&judgement.silent, page.is_verbose));
    page.list("Not given faults", &judgement.notices);
    page.list("Operations not reached", &judgement.unreached);
}

pub fn held_out(faults: &FaultCounts) -> String {
    format!("  Held out:    {}, {} of {} faults off the gate caught", faults.percent(), faults.caught, faults.total)
}

/// Groups tests by reason. A project may have thousands of unit tests that make no call, all for the same reason.
pub fn by_reason(notes: &[TestNote], is_verbose: bool) -> Vec<String> {
    let mut reasons: IndexMap<&str, Vec<String>> = IndexMap::new();
    notes.iter().for_each(|note| reasons.entry(&note.reason).or_default().push(note.test.to_string()));
    let line = |(reason, tests): (&str, Vec<String>)| {
        let (shown, rest) = tests.split_at(if is_verbose { tests.len() } else { tests.len().min(SHORT_LIST) });
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        format!("{}{more}\n{reason}", shown.join(", "))
    };
    reasons.into_iter().map(line).collect()
}

/// One assertion usually catches every kind of fault in a field, so each field gets one line.
fn by_field(escapes: &[&Escape]) -> Vec<String> {
    let mut fields: IndexMap<_, Vec<&Escape>> = IndexMap::new();
    for escape @ Escape { operation, status, field, inconclusive, .. } in escapes {
        fields.entry((operation, status, field, inconclusive)).or_default().push(escape);
    }
    let line = |escapes: Vec<&Escape>| {
        let Escape { operation, status, field, inconclusive, .. } = escapes[0];
        // A check of the field's type catches its absence too.
        let advice = escapes.iter().find(|it| it.fault != "missing_field").unwrap_or(&escapes[0]).advice.as_ref();
        let note = inconclusive.as_ref().or(advice).map(|note| format!("\n{note}")).unwrap_or_default();
        let kinds: Vec<&str> = escapes.iter().map(|it| &*it.fault).collect();
        format!("{operation} {status}  {field}: {}{note}", kinds.join(", "))
    };
    fields.into_values().map(line).collect()
}
