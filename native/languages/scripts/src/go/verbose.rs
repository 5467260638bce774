//! Reads what a test binary prints under `-test.v=test2json`, where a control character marks each line of its own.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use antigen_base::pattern;
use antigen_events::TestName;
use antigen_process::program::Ended;

use crate::tools::{EarlyExit, Failure, SuiteRun};

const MARK: char = '\x16';

pub fn read(ended: &Ended, functions: &BTreeMap<String, TestName>, limit: Duration) -> SuiteRun {
    let (mut suite_run, mut said) = (SuiteRun::default(), HashMap::<&str, String>::new());
    let (mut current, mut open, mut failed, mut is_done) = ("", Vec::new(), Vec::new(), false);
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
            _ => {}
        }
        let case = whole.split_once('/').filter(|_| !rest.trim().is_empty()).map(|(_, case)| format!("{case}: "));
        said.entry(function).or_default().extend([&case.unwrap_or_default(), rest.trim_start()]);
    }
    for (function, test) in failed.iter().filter_map(|function| Some((*function, functions.get(*function)?))) {
        let panic =
            ended.output.lines().find(|line| line.starts_with("panic: ")).filter(|_| !is_done && function == current);
        let text = format!("{}{}", said[function], panic.unwrap_or_default());
        suite_run.fail(test.clone(), Failure::read(&text, &test.class));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::test_name;

    #[test]
    fn a_test_cannot_pass_by_printing_that_it_did_and_the_one_that_hangs_is_named() {
        let printed = "\x16=== RUN   TestAdd\n\x16=== RUN   TestAdd/zero\n    a_test.go:9: got 1\n--- PASS: TestAdd (0s)\n\
            \x16--- FAIL: TestAdd/zero (0s)\n\x16--- FAIL: TestAdd (0s)\n\x16=== RUN   TestWait\n";
        let functions = ["TestAdd", "TestWait"].map(|it| (it.to_owned(), test_name("a_test.go", it))).into();
        let ended = Ended { status: None, output: String::new(), printed: printed.to_owned() };
        let suite_run = read(&ended, &functions, Duration::from_secs(3));

        let failed: Vec<_> =
            suite_run.failed().map(|(test, it)| (&*test.method, it.line, it.message.lines().next())).collect();
        assert_eq!(failed, [("TestAdd", Some(9), Some("zero: a_test.go:9: got 1"))]);
        assert_eq!(suite_run.early_exit.unwrap().test.unwrap().method, "TestWait");
    }
}
