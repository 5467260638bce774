//! Suites that would not finish within their time.

use std::time::Duration;

use serde_json::{Map, json};

use crate::support::{Mock, Options, Written, bad, spec, store, unreached, write_with};

const KINDS: [&str; 3] = ["ant", "bee", "cat"];

/// Each kind has a test of its create, and twenty of refusals.
fn run(options: Options) -> Written {
    let mock = Mock::start(Vec::new(), |things, call| {
        let is_valid = call.body.as_object().is_some_and(|it| it.len() == 10 && it.values().all(|it| it.is_string()));
        if is_valid { store(things, call, "id") } else { bad() }
    });
    let fields: Map<_, _> = ('a'..='j').map(|letter| (format!("{letter}!"), json!(""))).collect();
    let operations = KINDS.iter().map(|kind| (format!("POST /{kind}s"), json!({"in": fields, "201": {"id": 1}})));
    write_with(&spec(&operations.collect()), mock.api(), options)
}

fn count(written: &Written) -> usize {
    written.suite.matches("@Test").count()
}

#[test]
fn a_suite_that_is_too_long_for_its_limit_is_shortened_before_it_runs() {
    let (whole, short) =
        (run(Options::default()), run(Options { test_time: Some(Duration::from_millis(250)), ..Options::default() }));

    assert!(count(&short) < count(&whole) && short.said.contains("Raise timeouts.test"), "{}", short.said);
    assert!(
        !short.suite.contains("refusesTo") || unreached(&short).is_empty(),
        "first tests come first: {}",
        short.suite
    );
}

#[test]
fn a_test_that_hangs_costs_only_itself() {
    let stalled_run = vec!["AntApiTest.createsAnt", "AntApiTest.refusesToCreateAntWithoutA"];

    let (whole, rest) = (run(Options::default()), run(Options { stalled_run, ..Options::default() }));

    assert_eq!(count(&rest), count(&whole) - 1);
    assert!(!rest.suite.contains("refusesToCreateAntWithoutA("));
}
