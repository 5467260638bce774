//! Reads what a test binary prints under `-test.v=test2json`, where a control character marks each line of its own.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use antigen_base::pattern;
use antigen_events::TestName;
use antigen_events::unit::Unit;
use antigen_process::program::Ended;
use antigen_runner::units::{Failure, FailureKind};
use antigen_scripts::{EarlyExit, SuiteRun};

const MARK: char = '\x16';

pub fn read(ended: &Ended, functions: &BTreeMap<String, TestName>, code: &[Unit], limit: Duration) -> SuiteRun {
    let (mut suite_run, mut said) = (SuiteRun::default(), HashMap::<&str, String>::new());
    let (mut current, mut open, mut failed, mut is_done) = ("", Vec::new(), Vec::new(), false);
    let mut cases = HashMap::new();
    for piece in ended.printed.split(MARK).skip(1) {
        let (line, rest) = piece.split_once('\n').unwrap_or((piece, ""));
        is_done |= ["PASS", "FAIL"].contains(&line.trim_end());
        let Some(found) = pattern!(r"^\s*(?:===|---) (\w+):?\s+(([^/\s]+)\S*)").captures(line) else { continue };
        let (_, [action, whole, function]) = found.extract();
        current = function;
        match action {
            "RUN" if whole == function => open.push(function),
            "PASS" | "FAIL" | "SKIP" if whole == function => {
                open.retain(|it| *it != function);
                failed.extend((action == "FAIL").then_some(function));
                suite_run.outcomes.extend(
                    functions.get(function).filter(|_| action != "SKIP").map(|it| (it.clone(), Default::default())),
                );
            }
            "FAIL" => _ = cases.entry(function).or_insert(&whole[function.len() + 1..]),
            _ => {}
        }
        let case = whole.split_once('/').filter(|_| !rest.trim().is_empty()).map(|(_, case)| format!("{case}: "));
        said.entry(function).or_default().extend([&case.unwrap_or_default(), rest.trim_start()]);
    }
    for (function, test) in failed.iter().filter_map(|function| Some((*function, functions.get(*function)?))) {
        let panic = read_panic(&ended.output, &test.class, code).filter(|_| !is_done && function == current);
        let failure = match panic {
            Some(panic) if said[function].trim().is_empty() => panic,
            _ => Failure::read(FailureKind::Check, &said[function], &test.class),
        };
        suite_run.fail(
            test.clone(),
            Failure { case: cases.get(function).map(|case| format!("the case {case}")), ..failure },
        );
    }
    if !is_done || ended.status.is_none() {
        let cause = match ended.status {
            None => format!("It did not end within {limit:.0?}"),
            Some(status) => format!("It ended the process ({status})\n{}", ended.output),
        };
        let last = if open.is_empty() || failed.contains(&current) { current } else { open[open.len() - 1] };
        suite_run.early_exit =
            Some(EarlyExit { test: functions.get(last).cloned(), cause, is_timeout: ended.status.is_none() });
    }
    suite_run
}

/// A panic is the code's if its stack passes through the code. `file` is the test's.
pub fn read_panic(output: &str, file: &str, code: &[Unit]) -> Option<Failure> {
    let panic = pattern!(r"(?m)^panic: .*").find(output)?.as_str().split(" [recovered").next()?;
    let in_code = pattern!(r"(?m)^\s+(\S.*\.go):(\d+)").captures_iter(output).find_map(|frame| {
        let is_it = |unit: &&Unit| {
            frame[1].ends_with(&format!("/{}", unit.file))
                && !frame[1].contains("/src/runtime/")
                && !frame[1].contains("/src/testing/")
        };
        Some(format!("{panic} ({}:{})", code.iter().find(is_it)?.file, &frame[2]))
    });
    let kind = if in_code.is_some() { FailureKind::Raised } else { FailureKind::Mistake };
    Some(Failure { message: panic.to_owned(), raised: in_code, ..Failure::read(kind, output, file) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use antigen_scripts::test_name;

    #[test]
    fn a_test_cannot_pass_by_printing_that_it_did_and_the_one_that_hangs_is_named() {
        let printed = "\x16=== RUN   TestAdd\n\x16=== RUN   TestAdd/zero\n    a_test.go:9: got 1\n--- PASS: TestAdd (0s)\n\
            \x16--- FAIL: TestAdd/zero (0s)\n\x16--- FAIL: TestAdd (0s)\n\x16=== RUN   TestWait\n";
        let functions = ["TestAdd", "TestWait"].map(|it| (it.to_owned(), test_name("a_test.go", it))).into();
        let ended = Ended { status: None, output: String::new(), printed: printed.to_owned() };
        let suite_run = read(&ended, &functions, &[], Duration::from_secs(3));

        let failed: Vec<_> =
            suite_run.failed().map(|(test, it)| (&*test.method, it.line, it.message.lines().next())).collect();
        assert_eq!(failed, [("TestAdd", Some(9), Some("zero: a_test.go:9: got 1"))]);
        assert_eq!(suite_run.early_exit.unwrap().test.unwrap().method, "TestWait");
    }
}
