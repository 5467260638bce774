//! Checks the quality of a test from its text: its assertions, its name, and its use of sleep or randomness.

use antigen_base::{Secrets, pattern};
use antigen_events::{TestName, TestNote};

use crate::{Member, Role, TestFile};

const ASSERTING: [&str; 9] =
    ["assert", "verify", "coVerify", "should", "expect", "andExpect", "fail", "check", "forAll"];

const ASSERTS_NOTHING: &str = "It asserts nothing that could fail.";

/// Why a member that an author wrote may not be tried. `others` are the members that it may call.
pub fn objection(member: &Member, others: &[&Member], secrets: &Secrets) -> Option<String> {
    member.code.cheat(secrets).or_else(|| flaw(member, others).map(str::to_owned))
}

/// Why a test would pass whatever the code does, if it would. `others` are the members that it may call.
pub fn cannot_fail(test: &Member, others: &[&Member]) -> Option<String> {
    let cheat = with_helpers(test, others).into_iter().find_map(|member| member.code.hidden_failure());
    cheat.or_else(|| (!asserts(test, others)).then(|| ASSERTS_NOTHING.to_owned()))
}

/// `support` are the other files of tests, whose helpers it may call.
pub fn flaws(file: &TestFile, support: &[&TestFile]) -> Vec<TestNote> {
    let is_shadowed = |helper: &&Member| file.members.iter().any(|own| own.key == helper.key);
    let shared = support.iter().flat_map(|it| &it.members).filter(|it| it.role == Role::Helper && !is_shadowed(it));
    let others: Vec<&Member> = file.members.iter().chain(shared).collect();
    let class = format!("{}.{}", file.package, file.name).trim_start_matches('.').to_owned();
    let note = |test: &Member| {
        let name = TestName { class: class.clone(), method: test.name.clone() };
        Some(TestNote { test: name, reason: flaw(test, &others)?.to_owned() })
    };
    file.tests().filter_map(note).collect()
}

/// The test, and the helpers that it calls at any depth.
fn with_helpers<'m>(test: &'m Member, others: &[&'m Member]) -> Vec<&'m Member> {
    let (mut reached, mut next) = (vec![test], 0);
    let mut waiting: Vec<&Member> = others.iter().copied().filter(|it| it.role == Role::Helper).collect();
    while let Some(&caller) = reached.get(next) {
        // The name of a method in Go is that of its type, and its key ends in its own name.
        let is_called = |helper: &mut &Member| {
            [&*helper.name, helper.key.rsplit('.').next().unwrap_or_default()]
                .iter()
                .any(|name| caller.code.names.contains(*name))
        };
        reached.extend(waiting.extract_if(.., is_called));
        next += 1;
    }
    reached
}

fn flaw(member: &Member, others: &[&Member]) -> Option<&'static str> {
    let flaky = pattern!(r"\b(Thread|time)\.[sS]leep\(|\b(Math|random)\.random\(|\bRandom\(\)");
    let nameless = pattern!(r"(?i)^(test|it|case|foo|my_?test|test_?case)?[_ ]?\d*$");
    if flaky.is_match(&member.code.text) {
        Some("It sleeps, or draws random numbers with no seed, so it may not pass every time.")
    } else if member.role != Role::Test {
        None
    } else if !asserts(member, others) {
        Some(ASSERTS_NOTHING)
    } else {
        let own_name = member.name.rsplit("::").next().and_then(|name| name.rsplit(" > ").next());
        nameless.is_match(own_name.unwrap_or_default()).then_some("Its name does not say what it checks.")
    }
}

fn asserts(test: &Member, others: &[&Member]) -> bool {
    let empty_check = pattern!(concat!(
        r"assertTrue\(true\b|assertFalse\(false\b|assertThat\(true\)|assertNull\(null\)|true shouldBe true|",
        r"assertEquals\(\s*\d+\s*,\s*\d+\s*\)"
    ));
    let words = pattern!(r"\w+");
    let helpers = with_helpers(test, others);
    let has_assertion = |member: &Member| {
        let prose = member.code.comments.iter().chain(&member.code.literals).filter(|it| it.contains(' '));
        let text = prose.fold(member.code.text.clone(), |text, prose| text.replace(prose, ""));
        let text = empty_check.replace_all(&text, "");
        let is_assertion = |word: &str| {
            word != member.name
                && member.code.names.contains(word)
                && ASSERTING.iter().any(|it| word.starts_with(it))
                && others.iter().all(|other| other.name != word)
                && word != "expected"
                && !word.starts_with("checkout")
        };
        let by_words = || words.find_iter(&text).any(|word| is_assertion(word.as_str()));
        member.code.asserts.unwrap_or_else(by_words)
    };
    // JUnit 4 and the property libraries can assert through the test's declaration.
    let declares_it =
        test.code.text.contains("(expected") || ["Property", "ArchTest"].iter().any(|it| test.code.names.contains(*it));
    declares_it && test.code.asserts.is_none() || helpers.into_iter().any(has_assertion)
}
