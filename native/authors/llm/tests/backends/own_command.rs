//! An agent with no fence of its own: the user's command.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use antigen_base::files;
use antigen_config::AuthorName::Command;

use crate::support::{Fixture, OUTPUT, SECRET, check_holds, question, shortfall, sources};

/// The script is given the project as `$1`, and a folder for its notes as `$2`.
fn running(script: &str) -> Fixture {
    let mut fixture = Fixture::new();
    for name in ["src/App.java", "src/old/Gone.java", "gradlew", ".git/config"] {
        files::write(&fixture.in_project(name), "as it was").unwrap();
    }
    let script = fixture.script(&format!("cat > \"$2/prompt\"\n{script}"));
    fixture.config.command =
        [script, fixture.layout.project.clone(), fixture.outside("")].map(|it| it.display().to_string()).into();
    fixture
}

/// Each file of the user's, with its mode and content.
fn state(fixture: &Fixture) -> BTreeMap<String, (u32, Vec<u8>)> {
    let read = |name: String| {
        let path = fixture.in_project(&name);
        (name, (path.symlink_metadata().unwrap().permissions().mode(), fs::read(path).unwrap()))
    };
    files::list(&fixture.layout.project)
        .unwrap()
        .into_iter()
        .filter(|name| !name.starts_with("build/"))
        .map(read)
        .collect()
}

fn note(fixture: &Fixture, name: &str) -> String {
    fs::read_to_string(fixture.outside(name)).unwrap_or_default()
}

async fn await_note(fixture: &Fixture, name: &str) {
    while !note(fixture, name).ends_with('\n') {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn only_its_tests_come_back_and_it_cannot_change_the_project() {
    let fixture = running(&format!(
        "harm() {{ echo changed > src/App.java; rm -r src/old; chmod 755 gradlew; mkdir new; echo x > new/file; }}
         harm; echo 'class Meant {{}}' > {OUTPUT}/Meant.java; ln -s \"$1/src/App.java\" {OUTPUT}/Link.java
         cd \"$1\"; harm; true"
    ));
    let before = state(&fixture);

    let answer = fixture.ask(Command, &question()).await.unwrap();

    assert_eq!((sources(&answer), state(&fixture)), (vec!["class Meant {}"], before));
    let said = [
        "also wrote new/file, src/App.java in its copy",
        "not allowed to change the project: gradlew, new, src/App.java",
    ];
    check_holds(fixture.said(), &said);
    assert_eq!(note(&fixture, "prompt"), "The rules.\n\nThe resource.");
}

#[tokio::test]
async fn its_copy_holds_the_code_and_no_secret() {
    let mut fixture = running("grep -r . . > \"$2/seen\"");
    let key = ["gl", "pat-", "x7Qp2Lm9Zt4Rw8Kd3Vb6"].concat();
    for (name, text) in [
        ("src/Mail.java", format!("class Mail {{ String one = \"{key}\", other = \"{SECRET}\"; }}")),
        ("src/app.properties", "db.user=shop\ndb.password=marigold\n".to_owned()),
        (".env.local", "PRIVATE".to_owned()),
        ("ci/settings.yml", "PRIVATE".to_owned()),
        (".gemini/settings.json", "PRIVATE".to_owned()),
    ] {
        files::write(&fixture.in_project(name), text).unwrap();
    }
    fixture.config.private_files = vec![fixture.in_project("ci/settings.yml")];

    fixture.ask(Command, &question()).await.unwrap();

    let seen = note(&fixture, "seen");
    check_holds(&seen, &["App.java:as it was", "one = \"***\", other = \"***\"", "db.user=shop", "db.password=***"]);
    assert!(!seen.contains("PRIVATE") && !seen.contains(".git/"), "{seen}");
}

#[tokio::test]
async fn what_the_user_does_meanwhile_stays() {
    let fixture = running("echo > \"$2/begun\"; until [ -e \"$1/New.java\" ]; do sleep 0.01; done");
    let user = async {
        await_note(&fixture, "begun").await;
        fs::remove_dir_all(fixture.in_project("src/old")).unwrap();
        ["src/App.java", "New.java"].iter().for_each(|name| files::write(&fixture.in_project(name), "mine").unwrap());
        state(&fixture)
    };
    let question = question();

    let (_, after_edits) = tokio::join!(fixture.ask(Command, &question), user);

    assert_eq!(state(&fixture), after_edits);
}

#[tokio::test]
async fn its_copy_is_private_and_an_interrupt_removes_it() {
    let (fixture, question) = (running("pwd > \"$2/folder\"; sleep 600"), question());
    let has_begun = async {
        await_note(&fixture, "folder").await;
        let copy = PathBuf::from(note(&fixture, "folder").trim_end());
        assert!(copy.ancestors().any(|folder| folder.metadata().unwrap().permissions().mode() & 0o077 == 0));
        copy
    };

    let copy = tokio::select! { _ = fixture.ask(Command, &question) => panic!("it ended"), copy = has_begun => copy };

    assert!(!copy.exists() && !copy.starts_with(&fixture.layout.project));
}

#[tokio::test]
async fn a_command_may_print_its_code_and_its_failure_is_quoted() {
    let fixture = running("printf 'Thinking\\n```java\\nclass A {}\\n```\\n'");
    assert_eq!(sources(&fixture.ask(Command, &question()).await.unwrap()), ["class A {}"]);
    check_holds(fixture.said(), &["| Thinking"]);
    let fixture = running("echo no licence >&2; exit 4");
    check_holds(shortfall(fixture.ask(Command, &question()).await), &["4", "no licence"]);
}
