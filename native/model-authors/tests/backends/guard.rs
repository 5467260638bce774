//! An agent with no fence of its own: the user's command.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use antigen_config::AuthorName::Command;
use antigen_engine::files;

use crate::support::{Bench, OUTPUT, check_holds, question, shortfall, sources};

fn running(script: &str) -> Bench {
    let mut bench = Bench::new();
    let files =
        ["src/App.java", "src/old/Gone.java", "gradlew", "same.txt", ".git/config", "build/antigen/verdicts.json"];
    files.iter().for_each(|name| files::write(&bench.in_project(name), "as it was").unwrap());
    let script =
        bench.script(&format!("cat > \"$ANTIGEN_OUTPUT_DIR/../../../../../prompt.txt\"; cd \"$1\" || exit\n{script}"));
    bench.config.command = vec![script.display().to_string(), bench.layout.project.display().to_string()];
    bench
}

/// Each file that is watched, with its mode and content.
fn state(bench: &Bench) -> BTreeMap<String, (u32, Vec<u8>)> {
    let names = files::list(&bench.layout.project).unwrap().into_iter();
    let watched = names.filter(|name| !name.starts_with("build/") || name == "build/antigen/verdicts.json");
    let read = |name: String| {
        let path = bench.in_project(&name);
        (name, (path.symlink_metadata().unwrap().permissions().mode(), fs::read(path).unwrap()))
    };
    watched.map(read).collect()
}

#[tokio::test]
async fn every_kind_of_stray_is_undone_reported_and_kept() {
    let bench = running(&format!(
        "cp -p src/App.java ../time; printf 'as it WAS' > src/App.java; touch -r ../time src/App.java
         rm -r src/old; ln -s / src/old; chmod 755 gradlew; touch same.txt
         mkdir -p new/deep .git/hooks {OUTPUT}; echo x > new/deep/file; echo x > .git/hooks/pre-commit
         echo forged > build/antigen/verdicts.json; echo 'class Meant {{}}' > {OUTPUT}/Meant.java"
    ));
    let (before, desk, backend) = (state(&bench), bench.desk(), bench.agent(Command).unwrap());

    let mut guard = backend.guard(&desk).unwrap();
    backend.ask(&question(), &desk).await.unwrap();
    let meant = guard.lift();

    assert_eq!(state(&bench), before);
    assert!(!bench.in_project("new").exists() && !bench.in_project("src/test").exists());
    assert_eq!(meant[0].source, "class Meant {}\n");
    assert_eq!(fs::read_to_string(desk.folder().join("undone/1/src/App.java")).unwrap(), "as it WAS");
    let said = bench.said();
    check_holds(
        &said,
        &["src/App.java was changed", "Gone.java was deleted", "gradlew was changed", "deep/file was made"],
    );
    assert!(!said.contains("same.txt") && !said.contains("cannot"), "{said}");
    assert_eq!(fs::read_to_string(bench.layout.work.join("agents/prompt.txt")).unwrap(), "The rules.\n\nThe resource.");
}

#[tokio::test]
async fn an_interrupt_ends_the_agent_and_puts_the_project_back() {
    let bench = running("while :; do echo x >> src/App.java; done");
    let (before, question) = (state(&bench), question());
    let strayed = async {
        while state(&bench) == before {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! { _ = bench.ask(Command, &question) => panic!("it ended"), () = strayed => {} }
    assert_eq!(state(&bench), before);
}

#[tokio::test]
async fn a_file_that_has_another_writer_is_left_alone() {
    let bench = running("echo second >> server.log");
    let (backend, desk, log) = (bench.agent(Command).unwrap(), bench.desk(), bench.in_project("server.log"));
    fs::write(&log, "first\n").unwrap();
    fs::File::open(&log).unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    let guard = backend.guard(&desk);
    backend.ask(&question(), &desk).await.unwrap();
    drop(guard);
    assert_eq!(fs::read_to_string(log).unwrap(), "first\nsecond\n");
}

#[tokio::test]
async fn a_command_may_print_its_code_and_its_failure_is_quoted() {
    let bench = running("printf 'Thinking\\n```java\\nclass A {}\\n```\\n'");
    assert_eq!(sources(&bench.ask(Command, &question()).await.unwrap()), ["class A {}"]);
    check_holds(bench.said(), &["| Thinking"]);
    let bench = running("echo no licence >&2; exit 4");
    check_holds(shortfall(bench.ask(Command, &question()).await), &["4", "no licence"]);
}
