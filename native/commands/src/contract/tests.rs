//! The contract and the loop together, with a fake author, toolchain and judge.

use std::sync::{Arc, Mutex};

use antigen_base::Result;
use antigen_engine::{AttemptResult, Author, Generation, Judge, Toolchain};
use antigen_events::{Event, Events, Finding, Judgement, Stage, Step, TestCounts, TestExchange};
use async_trait::async_trait;

use super::*;
use crate::output_folder::OutputFolder;

const FIXTURES: &str =
    "package out;\n\nclass Fixtures {\n    void makeDock() {}\n\n    void makeBoat() { Bodies.boat(); }\n}\n";
const BODIES: &str = "package out;\n\nclass Bodies {\n    static void boat() {}\n}\n";

struct Project {
    _root: tempfile::TempDir,
    layout: Layout,
}

/// Each test's name is the word for its operation, an underscore, and any ending.
fn class(name: &str, tests: &[&str]) -> (String, String) {
    let test = |test: &&str| format!("    @Test\n    void {test}() {{ make{name}(); }}\n");
    let tests: Vec<_> = tests.iter().map(test).collect();
    (
        format!("{name}Test.java"),
        format!("package out;\n\nclass {name}Test extends Fixtures {{\n{}}}\n", tests.join("\n")),
    )
}

fn whole_suite() -> Suite {
    let helpers = [("Fixtures.java", FIXTURES), ("Bodies.java", BODIES)].map(|(name, text)| (name.into(), text.into()));
    [class("Dock", &["docks_a", "docks_b"]), class("Boat", &["boats_a", "fuel_a"])].into_iter().chain(helpers).collect()
}

fn digests(changed: &str) -> BTreeMap<String, String> {
    ["docks", "boats", "fuel"].map(|name| (format!("GET /{name}"), (name == changed).to_string())).into()
}

fn run_of(test: &TestName, end: TestEnd) -> TestRun {
    let operation = format!("GET /{}", test.method.split('_').next().unwrap());
    TestRun {
        test: test.clone(),
        end,
        is_unfinished: false,
        exchanges: vec![TestExchange { operation, status: Some(200), ..TestExchange::default() }],
    }
}

fn failed() -> TestEnd {
    TestEnd::Failed { message: "expected 1".into(), location: None }
}

impl Project {
    fn with(digests: BTreeMap<String, String>, is_unproven: bool) -> Self {
        let root = tempfile::tempdir().unwrap();
        let (project, work) = (root.path().to_owned(), root.path().join("work"));
        let project =
            Self { layout: Layout { project, output: "out".into(), package: "out".into(), work }, _root: root };
        project.folder().recording(digests, is_unproven).install(&whole_suite(), "builtin").unwrap();
        project
    }

    fn folder(&self) -> OutputFolder {
        OutputFolder::new(&self.layout, "java", false).merging(antigen_syntax::split_java)
    }
}

fn checked<'a>(contract: Contract<'a>, end: impl Fn(&str) -> TestEnd) -> Contract<'a> {
    let runs = contract.tests.keys().map(|test| run_of(test, end(&test.method))).collect();
    contract.with_runs(runs)
}

#[test]
fn only_a_proved_and_unedited_test_of_an_unchanged_operation_is_a_regression() {
    let regressions = |project: &Project, now: BTreeMap<String, String>| {
        let contents = project.folder().contents().unwrap();
        let end = |test: &str| if test == "docks_b" { TestEnd::Refused("Not allowed".into()) } else { failed() };
        let contract = checked(Contract::new(&contents, &project.layout, &now), end);
        contract.proved_suite().map(|_| contract.regressions().into_iter().map(|it| it.test.method).collect::<Vec<_>>())
    };
    let project = Project::with(digests(""), false);
    assert_eq!(regressions(&project, digests("fuel")).unwrap(), ["boats_a", "docks_a"]);

    let (file, source) = class("Boat", &["boats_a", "fuel_a", "boats_mine"]);
    std::fs::write(project.layout.output_folder().join(file), source.replace("fuel_a() {", "fuel_a() { more();"))
        .unwrap();
    assert_eq!(regressions(&project, digests("")).unwrap(), ["boats_a", "docks_a"]);

    let (of_first_release, mut without_boats) = (Project::with(BTreeMap::new(), false), digests("fuel"));
    without_boats.remove("GET /boats");
    assert_eq!(regressions(&of_first_release, without_boats).unwrap(), ["fuel_a", "docks_a"]);
    assert_eq!(regressions(&Project::with(digests(""), true), digests("")), None);
}

struct FakeAuthor(Suite, Vec<Finding>);
struct FakeToolchain;
struct FakeJudge<'a>(&'a Layout, Vec<TestRun>);

#[async_trait]
impl Author<Judgement> for FakeAuthor {
    fn id(&self) -> &'static str {
        "builtin"
    }

    fn title(&self) -> &'static str {
        "a fake"
    }

    async fn write(&mut self, _: Option<&AttemptResult<Judgement>>) -> Result<Step<Suite>> {
        Ok(Ok(self.0.clone()))
    }

    fn findings(&self) -> Vec<Finding> {
        self.1.clone()
    }
}

#[async_trait]
impl Toolchain for FakeToolchain {
    type Build = Suite;

    async fn compile(&mut self, _: u32, suite: &Suite) -> Result<Step<Suite>> {
        Ok(Ok(suite.clone()))
    }
}

#[async_trait]
impl Judge<Suite> for FakeJudge<'_> {
    type Score = Judgement;
    type CleanRun = ();

    async fn run_clean(&mut self, suite: Suite) -> Result<Step<((), TestCounts)>> {
        self.1 = tests_in(&suite, self.0).keys().map(|test| run_of(test, TestEnd::Passed)).collect();
        Ok(Ok(((), TestCounts::default())))
    }

    fn take_runs(&mut self) -> Vec<TestRun> {
        std::mem::take(&mut self.1)
    }

    /// It never meets the goal, and lets no fault escape.
    async fn judge(&mut self, (): ()) -> Result<AttemptResult<Judgement>> {
        Ok(AttemptResult::Scored(Box::new(Judgement {
            shortfalls: vec!["Too few operations".into()],
            ..Judgement::default()
        })))
    }
}

#[tokio::test]
async fn a_passing_test_that_the_author_loses_is_put_back_and_every_other_loss_has_its_reason() {
    let (project, now, notices) = (Project::with(digests(""), false), digests(""), Arc::new(Mutex::new(Vec::new())));
    let (output, heard) = (&project.folder(), Arc::clone(&notices));
    let events = &Events::new(move |event| {
        if let Event::Notice { message } = event {
            heard.lock().unwrap().push(message);
        }
    });
    let contents = output.contents().unwrap();
    let end = |test: &str| if test == "docks_b" { TestEnd::Refused("Not allowed".into()) } else { TestEnd::Passed };
    let contract = checked(Contract::new(&contents, &project.layout, &now), end);
    let fixtures =
        ("Fixtures.java".to_owned(), "package out;\n\nclass Fixtures {\n    void makeDock() {}\n}\n".to_owned());
    let findings = vec![Finding { operation: "GET /fuel".into(), ..Finding::default() }];
    let author = FakeAuthor([class("Dock", &["docks_renamed"]), fixtures].into_iter().collect(), findings.clone());
    let authors: &mut [Box<dyn Author<Judgement>>] =
        &mut [Box::new(author), Box::new(Restorer { contract: &contract, events: events.clone() })];

    let (toolchain, judge) = (&mut FakeToolchain, &mut FakeJudge(&project.layout, Vec::new()));
    Generation { toolchain, judge, output, max_attempts: 5, last_stage: Stage::Judge, events }
        .run(authors)
        .await
        .unwrap();

    let after = output.contents().unwrap().generated;
    assert_eq!(after.files["BoatTest.java"], class("Boat", &["boats_a"]).1);
    assert_eq!([&after.files["Fixtures.java"], &after.files["Bodies.java"]], [FIXTURES, BODIES]);
    let changes = contract.changes(&after, &findings, &[]).unwrap();
    assert_eq!(changes.added.iter().map(ToString::to_string).collect::<Vec<_>>(), ["DockTest.docks_renamed"]);
    assert_eq!(
        changes.removed.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "BoatTest.fuel_a: GET /fuel has a suspected bug.",
            "DockTest.docks_a: The author did not write it again.",
            "DockTest.docks_b: Not allowed"
        ]
    );
    assert_eq!(notices.lock().unwrap()[0], "Stopping early: the goal was missed in the same way in attempts 1 and 2.");
}

#[test]
fn a_script_gets_its_test_back_with_the_imports_steps_and_schemas_that_it_needs() {
    let python = [
        (
            "test_boat_api.py",
            "import pytest\n\nfrom .steps import make_boat\n\npytestmark = pytest.mark.api\n\n\n\
             def test_boats(api):\n    assert_schema(make_boat(api), \"Boat\")\n",
        ),
        ("steps.py", "def make_dock(api):\n    pass\n\n\ndef make_boat(api):\n    pass\n"),
    ];
    let typescript = [
        (
            "boat.api-test.ts",
            "import { makeBoat } from \"./steps\";\n\ntest(\"boats (all)\", () => expectSchema(makeBoat(), \"Boat\"));\n",
        ),
        ("steps.ts", "export function makeDock() {}\n\nexport function makeBoat() {}\n"),
    ];
    let project = Project::with(digests(""), false);
    for [test, (steps, source)] in [python, typescript] {
        let schemas = [("schemas/Boat.json", r#"{"$ref": "Hull.json"}"#), ("schemas/Hull.json", "{}")];
        let needed: Suite = [test, (steps, source)].into_iter().chain(schemas).collect();
        let earlier = needed.clone().overlaid_with(&Suite::from_iter([("schemas/Dock.json", "{}")]));
        let draft = Suite::from_iter([(steps, format!("{}\n", source.split("\n\n").next().unwrap()))]);
        let tests = tests_in(&earlier, &project.layout);

        assert_eq!(restore::restored(&draft, &Vec::from_iter(tests.values()), &earlier, &earlier), needed);
        let name = tests.keys().next().unwrap();
        let case = if steps.ends_with("py") { "[1]" } else { " > one" };
        assert_eq!(
            declaration_of(&TestName { method: format!("{}{case}", name.method), ..name.clone() }, &tests),
            name
        );
    }
}
