//! A failing test, as a report on the code.

use antigen_base::pattern;
use antigen_base::text::shortened;
use antigen_events::challenge::Defect;

use crate::Subject;
use crate::code::Code;
use antigen_runner::units::{Failure, FailureKind};
use antigen_syntax::{Outline, OutlineTest};

const MAX_CHARS: usize = 600;

pub fn describe(outline: &Outline, test: &OutlineTest, failure: &Failure, code: &Code, subject: &Subject) -> Defect {
    let imported = outline.imported_words();
    let (steps, check) = outline.steps(test, failure.line, |name| code.names.contains(name) || imported.contains(name));
    let compared = failure.compared.clone().or_else(|| compared(&failure.message));
    let (expected, actual) = match (failure.kind, compared) {
        (FailureKind::Check, Some(values)) => values,
        (FailureKind::Raised, _) => {
            (check.clone(), format!("raised {}", failure.raised.as_ref().unwrap_or(&failure.message)))
        }
        _ => (check.clone(), failure.message.clone()),
    };
    let case = failure.case.as_ref().map(|case| format!(", with {case}")).unwrap_or_default();
    let short = |text: &str| shortened(text, MAX_CHARS);
    let cited = test.quote.as_ref().and_then(|quote| subject.cited(quote));
    Defect {
        test: test.name.clone(),
        input: short(&format!("{}{case}", if steps.is_empty() { &check } else { &steps })),
        expected: short(&expected),
        actual: short(&actual),
        is_cited: cited.is_some(),
        sentence: cited.unwrap_or_else(|| subject.closest(outline.text_of(test))),
    }
}

/// What was expected and what came, as the message of an assertion library has them.
fn compared(message: &str) -> Option<(String, String)> {
    let forms = [
        // JUnit
        pattern!(r"(?s)expected: [^<]*<(?<expected>.*?)> but was: [^<]*<(?<actual>.*?)>(?:\nCaused by|$)"),
        pattern!(r"Expected (?<expected>\S+ to be thrown), but (?<actual>nothing was thrown)"),
        // Jest, testify and AssertJ
        pattern!(
            r"(?im)^\s*expected(?: value)?\s*: *(?<expected>.*)\n+\s*(?:received(?: value)?|actual|but was)\s*: *(?<actual>.*)"
        ),
        // Go
        pattern!(r"(?:\bgot:?|\) =) (?<actual>.*?)[,;] (?:want|expected):? (?<expected>.*)"),
        pattern!(r"\b(?:want|expected):? (?<expected>.*?)[,;] got:? (?<actual>.*)"),
        // Vitest and Chai
        pattern!(r"(?m)expected (?<actual>.+?) to (?:be|(?:deeply |strictly )?equal) (?<expected>.+?)(?: //.*)?$"),
    ];
    let groups = forms.iter().find_map(|form| form.captures(message))?;
    let shown = |name: &str| if groups[name].is_empty() { "\"\"".to_owned() } else { groups[name].to_owned() };
    Some((shown("expected"), shown("actual")))
}
