use antigen_api::{Auth, Exclusions, Login, LoginAddress, TokenSource, User};
use antigen_engine::{Escape, FaultCounts, Judgement, Score, Suite, TestFailure, TestName, TestNote};

use super::*;

const KEY: &str = "k-5ecret-9";

fn prompt(template: Option<&str>, feedback: &[&Feedback]) -> String {
    let login = Login {
        body: [("password".to_owned(), json!("java")), ("days".to_owned(), json!(7))].into(),
        token: TokenSource::Body(vec!["data".into(), "jwt".into()]),
        ..Login::at(LoginAddress::Path("/login".into()))
    };
    let main = User { headers: [("X-Key".to_owned(), KEY.to_owned())].into(), login: Some(login), ..User::default() };
    let auth = Auth { main, others: Vec::new() };
    let (secrets, mut exclusions) = (Secrets::default(), Exclusions::default());
    auth.register_secrets(&secrets);
    exclusions.add("DELETE /admin/*").unwrap();
    let (base_url, default_base_url) = ("http://localhost:40123".into(), "http://localhost:8080".into());
    let (output, package) = ("src/test/java/com/acme".into(), "com.acme".into());
    let task = Task {
        spec: Path::new("/shop/api.yaml"),
        requirements: &[format!("Send {KEY} with {{FEEDBACK}} and {{{{ spec }}}}")],
        layout: &Layout { project: "/shop".into(), output, package, work: "/shop/build".into() },
        api: &Api { base_url, default_base_url, auth, exclusions, ..Api::default() },
        template,
        secrets: &secrets,
    };
    let (previous, kept) = (Suite::from_iter([("Old.java", "")]), Suite::from_iter([("Mine.java", "")]));
    let brief = Brief { attempt: 2, previous: &previous, kept: &kept, feedback: None };
    task.prompt(&brief, feedback, Some(Path::new("/report.json"))).unwrap()
}

#[track_caller]
fn check_holds_once(prompt: &str, parts: &[&str]) {
    for part in parts {
        assert_eq!(prompt.matches(part).count(), 1, "`{part}` in:\n{prompt}");
    }
}

fn name(method: &str) -> TestName {
    TestName { class: "com.acme.UserApiTest".into(), method: method.into() }
}

fn escape(operation: &str, field: &str, fault: &str) -> Escape {
    let (operation, field, fault) = (operation.into(), field.into(), fault.into());
    Escape { operation, status: 200, field, fault, seen_by: vec![name("reads")], inconclusive: None }
}

#[test]
fn every_template_gives_all_facts_once_and_no_credential() {
    let stalled = Feedback::Stalled("Time ran out.".into());
    let full = format!("Test {{SPEC_PATH}} as {KEY}: {{id}}\n{{ADDITIONAL_REQUIREMENTS}}\n{{FEEDBACK}}");
    for template in [None, Some("Be brief."), Some(full.as_str())] {
        let prompt = prompt(template, &[&stalled]);
        let place = ["/shop/api.yaml", "`src/test/java/com/acme/`", "`com.acme`", "- Old.java", "them:\n- Mine.java"];
        check_holds_once(&prompt, &place);
        check_holds_once(&prompt, &["API_BASE_URL", "API_HEADER_X_KEY", "`api.login.password`", "`days` is `7`"]);
        check_holds_once(&prompt, &["- DELETE /admin/*", "- Send *** with {FEEDBACK} and {{ spec }}", "Time ran out."]);
        assert!(!prompt.contains(KEY) && !prompt.contains("40123"), "{prompt}");
    }
    assert!(prompt(Some(&full), &[]).starts_with("Test /shop/api.yaml as ***: {id}\n- Send"));
}

#[test]
fn escapes_are_grouped_by_reply_and_field() {
    let note = |method, reason: &str| vec![TestNote { test: name(method), reason: reason.into() }];
    let judgement = Judgement {
        score: Score { faults: FaultCounts { total: 4, caught: 1, ..FaultCounts::default() }, ..Score::default() },
        escapes: vec![
            escape("GET /users", "name", "null_field"),
            Escape { inconclusive: Some("time-out".into()), ..escape("GET /users", "id", "null_field") },
            escape("GET /users", "name", "empty_string"),
        ],
        brittle: note("snapshot", "key order"),
        set_aside: note("random", "no replay"),
        unreached: vec!["PUT /users".into()],
        ..Judgement::default()
    };
    let prompt = prompt(Some("{FEEDBACK}"), &[&Feedback::BelowGoal(Box::new(judgement))]);
    assert!(prompt.starts_with("METATEST FAILURE"), "{prompt}");
    let group = "GET /users 200, received by UserApiTest.reads\n- id: null_field (no verdict: time-out)\n\
                 - name: null_field, empty_string\n";
    check_holds_once(&prompt, &["25.0% (1 of 4", group, "snapshot: key order", "random: no replay", "- PUT /users"]);
    check_holds_once(&prompt, &["/report.json"]);
}

#[test]
fn a_flood_of_escapes_makes_a_bounded_prompt() {
    let nth = |n: usize| escape(&format!("GET /things{}", n % 100), &format!("field{n}"), "null_field");
    let judgement = Judgement { escapes: (0..20_000).map(nth).collect(), ..Judgement::default() };
    let prompt = prompt(None, &[&Feedback::BelowGoal(Box::new(judgement))]);
    assert!(prompt.len() < 40_000, "{}", prompt.len());
    assert!(prompt.contains("- and 175 more") && prompt.contains("in 60 more responses"));
}

#[test]
fn no_part_of_a_secret_survives_wherever_a_message_is_cut() {
    let mut random = fastrand::Rng::with_seed(11);
    let failure = |_| {
        let padding: String =
            (0..random.usize(760..800)).filter_map(|_| random.choice(['a', '東', '{', '%'])).collect();
        TestFailure { test: name("reads"), message: format!("{padding}{KEY}{padding}"), location: None }
    };
    let prompt = prompt(None, &[&Feedback::TestFailures((0..40).map(failure).collect())]);
    assert_eq!(prompt.matches("...\n").count(), 39);
    assert!(!prompt.contains(&KEY[..3]));
}
