//! `antigen init`, and what else a new user meets first.

use std::process::Command;

use crate::support::fixture_text;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;

#[test]
fn the_manuals_first_commands_lead_from_an_empty_folder_to_a_proved_suite() {
    if !has_program("mvn") {
        return;
    }
    let project = Project::new();
    project.write("openapi.yaml", &fixture_text("notes.yaml"));
    let page =
        include_str!("../../../../docs/getting-started.md").replace("http://localhost:8080", &project.server.url);
    let lines: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("antigen ")).collect();
    let [init, generate] = lines[..] else { panic!("{lines:?}") };

    project.run_line(&format!("{init} --build-tool maven")).exits(0).says(&["Wrote pom.xml", "run `antigen generate`"]);

    project.run_line(&format!("{generate} --author builtin --no-held-out")).exits(0).says(&["=== SUCCESS ==="]);
}

#[test]
fn it_finds_the_spec_and_replaces_nothing() {
    let project = Project::new();
    project.run_line("init").exits(2).says(&["no OpenAPI file and no code", "--spec"]);
    project.write("src/test/resources/old.json", r#"{"swagger": "2.0", "paths": {}}"#);
    project.write("docs/my api.yaml", &fixture_text("notes.yaml"));
    project.write(".gitignore", "mine");

    project.run_line("init --build-tool gradle").exits(0).says(&["It is docs/my api.yaml", "old.json", "gradlew"]);

    assert_eq!(project.read(".gitignore"), "mine");
    project.run_line("plan").exits(0).says(&["POST /notes"]);
    project.run_line("init").exits(2).says(&["antigen.yml is there already"]);
}

#[test]
fn the_schema_accepts_what_init_writes_with_its_comments_switched_on_and_refuses_a_misspelt_key() {
    let (project, Some(modules)) = (Project::new(), provided("ANTIGEN_TEST_NODE_MODULES")) else { return };
    project.write("main.py", "print()");
    project.run_line("init").exits(0).says(&["antigen debt"]);
    let config =
        antigen_base::pattern!(r"(?m)^# (\s*[a-z]\w*:)").replace_all(&project.read("antigen.yml"), "$1").into_owned();
    let check =
        "const check = new (require('ajv'))({allowUnionTypes: true}).compile(require('./.antigen.schema.json'));
        process.exit(check(require('js-yaml').load(process.argv[1])) ? 0 : 7)";
    let status = |text: &str| {
        Command::new("node")
            .args(["-e", check, text])
            .env("NODE_PATH", &modules)
            .current_dir(project.folder())
            .status()
            .unwrap()
            .code()
    };

    assert!(config.contains("\n  mutationThreshold: 70"), "{config}");
    assert_eq!([&config, "auth: {login: {pth: /}}", "author: nobody"].map(status), [Some(0), Some(7), Some(7)]);
}

#[test]
fn completions_work_in_bash() {
    let script = format!(
        r#"eval "$('{}' completions bash)"; COMP_WORDS=(antigen unit --mut); COMP_CWORD=2; _antigen antigen --mut unit; echo "${{COMPREPLY[*]}}""#,
        env!("CARGO_BIN_EXE_antigen")
    );
    let output = Command::new("bash").args(["-c", &script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--mutation-threshold\n");
}
