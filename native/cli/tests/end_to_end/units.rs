//! `unit` and `debt` on real Gradle and Maven builds. Where there is a model, it is a script.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::fixture_text;
use crate::support::libraries::has_program;
use crate::support::project::Project;
use crate::support::strict_server::{KEY, Say, StrictServer, code};

/// Answers the questions about one class with these drafts in turn, and has nothing for any other.
fn scripted(project: &mut Project, class: &str, drafts: &[&str]) -> StrictServer {
    let drafts: Vec<String> = drafts.iter().map(|name| fixture_text(&format!("drafts/{name}.txt"))).collect();
    let (subject, turn) = (format!("tests for `{class}`"), AtomicUsize::new(0));
    let model = StrictServer::start(move |asked, _| {
        let draft = asked.user.contains(&subject).then(|| drafts.get(turn.fetch_add(1, Ordering::Relaxed)));
        draft.flatten().map_or(Say::Text("NOTHING TO ADD".into()), |draft| code(draft))
    });
    project.environment = vec![("UT_AGENT_API_KEY", KEY.into()), ("UT_AGENT_BASE_URL", model.url.clone())];
    model
}

#[test]
fn a_spring_service_by_a_model_that_errs_and_then_by_the_built_in_author() {
    let mut project = Project::copy_of("../units/shop");
    let (test, build) = ("src/test/java/shop/OrderTest.java", project.read("build.gradle"));
    let own = project.read(test).replace('\n', "\r\n");
    project.write(test, &own);
    // Accessors get no tests, so only this gives the author something to add to `OrderTest`.
    let (order, setter) = ("src/main/java/shop/Order.java", "public void setStatus");
    let method = format!("public boolean costsMoreThan(int limit) {{ return total.intValue() > limit; }}\n{setter}");
    project.write(order, &project.read(order).replace(setter, &method));
    let model = scripted(&mut project, "OrderService", &["order-service-flawed", "order-service-repaired"]);

    let by_model = project.run_line("unit -t OrderService --loop 2 --no-draft").exits(1).says(&[
        "assertsNothing: It asserts nothing",
        "usesAMadeUpLibrary: It does not compile",
        "expectsTheWrongTotal: It fails",
        "placesItAgain: It adds no coverage",
        "=== Attempt 2/2 ===",
        "Line coverage is below 80% in OrderService",
    ]);

    assert_eq!(by_model.summary()["funnel"], json!({"written": 8, "compiled": 5, "passed": 4, "kept": 3}));
    let asked: Vec<String> = model.asked().into_iter().map(|it| it.user).filter(|it| it.contains("`place`")).collect();
    assert!(asked[0].contains("discounted(String customer") && asked[0].contains("it has been shipped"), "{asked:#?}");
    for news in ["placeQuickly", "Mutants that survive", "removed call to shop/Mailer::send", "Uncovered"] {
        assert!(asked[1].contains(news), "no `{news}` in:\n{}", asked[1]);
    }

    let by_itself = project.run_line("unit --author builtin --exclude **/Mailer.java").exits(0);

    assert_eq!(by_itself.summary()["mutants"]["survived"], 0, "{}", by_itself.text);
    assert!(project.read("src/test/java/shop/OrderServiceTest.java").contains("refusesWhatIsOutOfRange"));
    assert!(project.read("src/test/java/shop/OrderControllerTest.java").contains("mockMvc.perform("));
    let joined = project.read(test);
    let mut lines = joined.split_inclusive('\n');
    assert!(own.split_inclusive('\n').all(|line| lines.any(|it| it == line)), "{joined}");
    assert!(joined.len() > own.len() && !joined.replace("\r\n", "").contains('\n'), "{joined}");
    assert_eq!(project.read("build.gradle"), build);

    project.write("baseline.json", &project.read("build/reports/antigen/report.json"));
    std::fs::remove_file(project.path("src/test/java/shop/OrderControllerTest.java")).unwrap();
    project.run_line("debt -t OrderController --baseline baseline.json").exits(1).says(&[
        "Worse than the baseline",
        "OrderController.java: untested",
        "antigen unit --target src/main/java/shop/OrderController.java",
    ]);
    for form in ["index.html", "junit.xml", "report.sarif", "summary.md"] {
        assert!(project.read(&format!("build/reports/antigen/{form}")).contains("OrderController"), "{form}");
    }
}

#[test]
fn a_model_starts_from_the_draft_and_its_suite_is_no_weaker() {
    let mut project = Project::copy_of("../units/shop");
    let model = scripted(&mut project, "OrderService", &["order-service-flawed"]);
    project.write("antigen.yml", "requirements: ['`place` refuses an order of no items']");

    let run = project
        .run_line("unit -t OrderService --loop 2 --threshold 100 --tier light")
        .exits(0)
        .says(&["=== Draft ==="]);

    let asked = model.asked();
    assert_eq!(asked.len(), 1, "the draft leaves no gap, and the requirement is checked once");
    for part in ["it has been shipped", "mock(OrderRepository.class)", "refuses an order of no items"] {
        assert!(asked[0].user.contains(part), "no `{part}` in:\n{}", asked[0].user);
    }
    assert_eq!((&run.summary()["funnel"]["written"], &run.summary()["funnel"]["kept"]), (&json!(6), &json!(0)));
}

#[test]
fn a_kotlin_module_by_the_built_in_author_and_by_a_model_that_errs() {
    let mut project = Project::copy_of("../units/payments");
    let _model = scripted(&mut project, "Till", &["till-flawed"]);

    project
        .run_line("unit -t Till --tier light --loop 1 --threshold 20 --no-draft")
        .says(&["forgets that it suspends: It does not compile", "expects the wrong reason: It fails", "1 kept"])
        .exits(0);
    std::fs::remove_dir_all(project.path("src/test")).unwrap();
    let recorded = project.run_line("unit --author builtin --mutation-threshold 100").exits(0);

    let files = recorded.report()["code"]["files"].as_array().unwrap();
    assert_eq!(files.len(), 2, "Kover leaves out Wiring");
    let mut mutants = files.iter().flat_map(|file| file["mutants"].as_array().unwrap());
    assert!(mutants.all(|it| !["Intrinsics", "ResultKt", "hashCode"].iter().any(|made| it.to_string().contains(made))));
    let tests = project.files_in("src/test/kotlin/payments");
    assert!(tests["TillTest.kt"].contains("coEvery { gateway.charge("), "{tests:#?}");
    for variant in ["for cash`", "for card`", "for transfer`", "when cents is 5000`"] {
        assert!(tests["PaymentTest.kt"].contains(variant), "{tests:#?}");
    }
}

#[test]
fn each_trouble_of_a_maven_build_is_named_and_the_rest_goes_on() {
    if !has_program("mvn") {
        return;
    }
    let project = Project::copy_of("../units/troubles");
    project.write("bare/src/main/java/bare/Broken.java", "package bare;\nclass Broken { int x = ; }");
    let pom = project.read("core/pom.xml");

    let run = project.run_line("unit --author builtin --validate-only --timeout-test 40s").exits(1).says(&[
        "Chores.quit gets no test: it tries to call System.exit",
        "Chores.spin gets no test: it does not come to an end",
        "Chores.wipe gets no test: it tries to write files",
        "ChoresTest.twiceReturns16: It may expect the result that the failing test ChoresTest.isRed shows to be wrong",
        "left out: bare/src/main/java/bare/Broken.java:2",
        "It has no tests of its own",
        "ChoresTest.isRed: org.opentest4j.AssertionFailedError",
        "ChoresTest.quits: It tries to call System.exit",
        "ChoresTest.spins: It does not end within",
    ]);

    let written = ["bare/src/test/java/bare/GreeterTest.java"];
    assert_eq!(run.summary()["files"], json!(written), "another module's tests do for Ages");
    assert_eq!(project.read("core/pom.xml"), pom);
}

#[test]
fn a_dry_run_follows_agent_yml_and_writes_nothing() {
    let project = Project::copy_of("../units/shop");
    project.write("agent.yml", "workflow: {use-lsp: true}\nbatch: {dry-run: true, exclude-patterns: '**/Mailer.java'}");
    let before = project.files_in(".");

    let run = project.run_line("unit --step strategize").exits(0).says(&[
        "no use for `workflow.use-lsp`",
        "OrderController.java: controller",
        "OrderService.java: service",
        "mock-based tests, as",
    ]);

    assert!(!run.text.contains("Mailer.java"), "{}", run.text);
    assert_eq!(project.files_in("."), before);
    project.run_line("unit -t OrderServise").exits(2).says(&["OrderServise", "OrderService"]);
}
