//! Decides whether the code or the test is to blame for an error. Node's test frameworks give nothing but its text.

use antigen_base::pattern;
use antigen_base::text::without_colours;
use antigen_events::unit::Unit;
use antigen_runner::units::{Failure, FailureKind};
use antigen_scripts::SuiteRun;

/// Reads each failure that is still the whole text of its error. `output` is what the process printed.
pub fn explained(mut suite_run: SuiteRun, output: &str, code: &[Unit]) -> SuiteRun {
    // Mocha and node:test end with the error of a file that does not load.
    let has_error =
        pattern!(r"(?m)^\s*(Exception during run: )?\w*Error\b").is_match(output) && !output.contains("Worker");
    let exit = suite_run.early_exit.as_ref().filter(|exit| has_error && !exit.is_timeout);
    if let Some(file) = exit.and_then(|exit| exit.test.clone()).filter(|test| test.method.is_empty()) {
        suite_run.fail(file, Failure::new(FailureKind::Unclear, output.replace("Exception during run: ", "")));
    }
    for (test, outcome) in &mut suite_run.outcomes {
        if let Some(failure) = &mut outcome.failure {
            let read = match failure.kind {
                FailureKind::Unclear => read(&failure.message, &test.class, test.method.is_empty(), code),
                known => Failure::read(known, &failure.message, &test.class),
            };
            *failure = Failure { compared: failure.compared.take(), ..read };
        }
    }
    suite_run
}

/// The module that an import could not find.
pub fn missing_module(error: &str) -> Option<&str> {
    let missing =
        pattern!(r#"(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([^\s'"]+)"#);
    Some(missing.captures(error)?.get(1)?.as_str())
}

/// Goes by the words of the error, and by whether its stack passes through the code.
fn read(text: &str, file: &str, is_of_loading: bool, code: &[Unit]) -> Failure {
    let original = without_colours(text);
    let text = original.replace('\\', "/");
    let frames = pattern!(
        r"(?m)^(?:\s*at (?:.*\()?|\s*❯ (?:\S+ )?|SyntaxError: )?([^\s():][^():\n]*\.[cm]?[jt]sx?)(?::|: .*\()(\d+)"
    )
    .captures_iter(&text);
    let frames: Vec<(&str, u32)> = frames.filter_map(|it| Some((it.get(1)?.as_str(), it[2].parse().ok()?))).collect();
    let is_code = |name: &str| code.iter().any(|unit| unit.file == name);
    let in_code = frames.iter().find(|(name, _)| is_code(name));
    let message = Failure::read(FailureKind::Check, from_error(&original, is_of_loading), file).message;
    let missing = missing_module(&text);
    let importer =
        pattern!(r#"(?:imported from|' from|" from|Require stack:\s*-|\) in) ['"]?([^\s'"]+?)['".]*(?:\s|$)"#)
            .captures(&text);
    let is_by_code = missing.is_some() && importer.is_some_and(|it| is_code(&it[1]));
    let is_of_a_name = pattern!(
        r"is not (a function|a constructor|defined|iterable)|Cannot read propert|cannot be invoked without|does not provide an export|Promise ?\{"
    );
    let is_check = pattern!(r"^(Assert\w*Error|Error: expect\(|JestAssertionError)").is_match(&message);
    let kind = match in_code {
        _ if pattern!(
            r"Exceeded timeout of|[Tt]imed out in \d|Timeout of \d+ms|Promise resolution is still pending"
        )
        .is_match(&message) =>
        {
            FailureKind::TimedOut
        }
        None if is_by_code => FailureKind::Raised,
        None if is_of_a_name.is_match(&text) => FailureKind::Mistake,
        _ if is_check && !is_of_loading && in_code.is_none_or(|_| !text.contains("is not defined")) => {
            FailureKind::Check
        }
        // A module that is loaded the wrong way fails in the code, through no fault of its own.
        Some(_)
            if pattern!(
                r"Cannot use import statement|Unexpected token 'export'|ERR_REQUIRE_|not defined in ES module"
            )
            .is_match(&text) =>
        {
            FailureKind::Mistake
        }
        Some(_) => FailureKind::Raised,
        None => FailureKind::Mistake,
    };
    let raised =
        in_code.filter(|_| kind == FailureKind::Raised).map(|(name, line)| format!("{message} ({name}:{line})"));
    let line = frames.iter().rfind(|(name, _)| *name == file).map(|(_, line)| *line);
    Failure { line, raised, ..Failure::new(kind, message) }
}

/// The line of the error alone, where a file does not load. Source code may stand around it.
fn from_error(text: &str, is_of_loading: bool) -> &str {
    let error = pattern!(r"(?m)^\s*(\w*Error\b|Cannot find|.*\berror\b ?TS\d).*").find(text);
    error.filter(|_| is_of_loading).map_or(text, |line| line.as_str())
}
