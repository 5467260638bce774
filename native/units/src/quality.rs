//! What a test's text shows of its quality: its assertions, its name, and what it leans on.

use antigen_engine::unit::Unit;
use antigen_engine::{Secrets, TestName, TestNote, pattern};
use antigen_source::{Member, Role, TestFile};

const ASSERTING: [&str; 9] =
    ["assert", "verify", "coVerify", "should", "expect", "andExpect", "fail", "check", "forAll"];

/// Why a member that an author wrote may not be tried. `others` are the members that it may call.
pub fn objection(member: &Member, others: &[&Member], secrets: &Secrets) -> Option<String> {
    member.code.cheat(secrets).or_else(|| flaw(member, others).map(str::to_owned))
}

pub fn flaws(file: &TestFile) -> Vec<TestNote> {
    let others: Vec<&Member> = file.members.iter().collect();
    let class = format!("{}.{}", file.package, file.name).trim_start_matches('.').to_owned();
    let note = |test: &Member| {
        let name = TestName { class: class.clone(), method: test.name.clone() };
        Some(TestNote { test: name, reason: flaw(test, &others)?.to_owned() })
    };
    file.tests().filter_map(note).collect()
}

fn flaw(member: &Member, others: &[&Member]) -> Option<&'static str> {
    let unsteady = pattern!(r"\b(Thread|time)\.[sS]leep\(|\b(Math|random)\.random\(|\bRandom\(\)");
    let nameless = pattern!(r"(?i)^(test|it|case|foo|my_?test|test_?case)?[_ ]?\d*$");
    if unsteady.is_match(&member.code.text) {
        Some("It sleeps, or draws random numbers with no seed, so it may not pass every time.")
    } else if member.role != Role::Test {
        None
    } else if !asserts(member, others) {
        Some("It asserts nothing that could fail.")
    } else {
        let own_name = member.name.rsplit("::").next().and_then(|name| name.rsplit(" > ").next());
        nameless.is_match(own_name.unwrap_or_default()).then_some("Its name does not say what it checks.")
    }
}

fn asserts(test: &Member, others: &[&Member]) -> bool {
    let empty_check =
        pattern!(r"assertTrue\(true\)|assertFalse\(false\)|assertThat\(true\)|assertNull\(null\)|true shouldBe true");
    let words = pattern!(r"\w+");
    let helpers = others.iter().filter(|other| other.role == Role::Helper && test.code.names.contains(&other.name));
    let has_assertion = |member: &Member| {
        let text = empty_check.replace_all(&member.code.text, "");
        let is_assertion = |word: &str| {
            word != member.name
                && member.code.names.contains(word)
                && ASSERTING.iter().any(|it| word.starts_with(it))
                && others.iter().all(|other| other.name != word)
                && word != "expected"
                && !word.starts_with("checkout")
        };
        member.code.asserts.unwrap_or_else(|| words.find_iter(&text).any(|word| is_assertion(word.as_str())))
    };
    // JUnit 4 and the property libraries can assert through the test's declaration.
    let declares_it =
        test.code.text.contains("(expected") || ["Property", "ArchTest"].iter().any(|it| test.code.names.contains(*it));
    declares_it && test.code.asserts.is_none() || [test].into_iter().chain(helpers.copied()).any(has_assertion)
}

/// The texts in its code that look like credentials and are named so.
pub fn credentials_in(unit: &Unit) -> impl Iterator<Item = &str> {
    let assignment = pattern!(r#"(\w+)(?:: *[sS]tr\w*)? *:?= *["']([^"'\s]+)["']"#);
    let is_credential = |name: &str, value: &str| {
        let is_mixed = value.contains(char::is_alphabetic) && value.contains(char::is_numeric);
        Secrets::is_sensitive_name(name) && value.len() >= Secrets::MIN_GUESSED_LENGTH && is_mixed
    };
    let pairs = assignment.captures_iter(&unit.source).map(|groups| groups.extract().1);
    pairs.filter(move |[name, value]| is_credential(name, value)).map(|[_, value]| value)
}
