//! The built-in author's tests of behaviour and their score, on the ordinary API of the benchmarks.

use std::path::Path;

use crate::support::project::Project;

#[test]
fn an_ordinary_api_gets_a_suite_that_guards_its_behaviour_and_fails_on_a_real_bug() {
    let (project, planted) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../bench/planted"));
    for name in ["recipes.py", "recipes.yaml"] {
        project.write(name, &std::fs::read_to_string(planted.join(name)).unwrap());
    }
    project.write("bug", "");
    project.write(
        "antigen.yml",
        "spec: recipes.yaml\nauthor: builtin\nbaseUrl: 'http://127.0.0.1:{port}'\n\
         server: {command: [python3, recipes.py, '{port}', bug]}\n\
         auth: {users: {ann: {bearer: token-of-ann-5f2c81d9}, bob: {bearer: token-of-bob-9a7e43c0}}}\n\
         validation: {heldOut: false, behaviourThreshold: 95%}",
    );

    let run = project.run(&["generate", "--max-retries", "1"]).exits(0).says(&["Behaviour:"]);

    assert!(run.summary()["behaviour"]["total"].as_u64() > Some(150), "{}", run.summary());
    let report = |name: &str| project.read(&format!("build/reports/antigen/{name}"));
    assert!(report("index.html").contains("of behaviours guarded") && report("index.html").contains("Who can do what"));
    assert!(report("junit.xml").contains(r#"<testsuite name="Behaviour""#));
    assert!(report("summary.md").contains("of behaviours guarded, 16 of 16 operations reached"));

    project.write("bug", "patch ignores false");
    project.run(&["generate"]).exits(1).says(&["StoresFalseZeroAndEmptyValues"]);
}
