//! Real Gradle and Maven builds, with no plugin in them. Their tests fail unless they get their build's settings.

use crate::suites::name_is_checked;
use crate::support::fixture_text;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;

fn with_core(name: &str) -> Project {
    let project = Project::copy_of(name);
    project.write("core/src/main/java/core/Names.java", &fixture_text("projects/core/Names.java"));
    project
}

#[test]
fn a_gradle_build_of_several_modules_languages_and_junits() {
    let Some(jdk) = provided("ANTIGEN_TEST_JDK_25") else { return };
    let project = with_core("gradle");
    project.write(
        "gradle.properties",
        &format!("org.gradle.java.installations.paths={jdk}\nkotlin.compiler.execution.strategy=in-process"),
    );
    let table =
        name_is_checked(&["kotlin", "toolchain", "junit4", "parameters"]) + "GET /cleanups name=escaped unused=escaped";
    let simulate = || project.run_with_real_tools(&["simulate", "--no-held-out"]).exits(1);

    simulate().says(&["Asking Gradle", "Skipping modules without tests: ", "docs"]).has_verdicts(&table);

    let test = "checks/src/test/java/ToolchainTest.java";
    project.write(test, &project.read(test).replace("/toolchain", "/edited"));
    let again = simulate().has_verdicts(&table.replace("/toolchain", "/edited"));
    assert!(!again.text.contains("Asking Gradle"), "{}", again.text);

    project.write(test, "class ToolchainTest { int broken = }");
    simulate().says(&["checks/src/test/java/ToolchainTest.java:1"]);
}

#[test]
fn a_maven_build_of_several_modules_and_junits() {
    if !has_program("mvn") {
        return;
    }
    let project = with_core("maven");
    let simulate = || project.run_with_real_tools(&["simulate", "--no-held-out"]).exits(1);

    simulate()
        .says(&["Asking Maven", "target/antigen/index.html"])
        .has_verdicts(&name_is_checked(&["surefire", "junit4"]));

    project.write("old/target/test-classes/BrokenTest.class", "not a class");
    simulate().says(&["Loading the tests", "ClassFormatError"]);
}

#[test]
fn a_classpath_that_no_command_line_could_hold() {
    let mut project = Project::with_tests(&["UnsteadyTest"]);
    let folder = project.outside(&format!("{0}/{0}", "long ".repeat(40)));
    std::fs::create_dir_all(&folder).unwrap();
    project.more_jars = (0..400).map(|number| folder.join(format!("library-{number}.jar"))).collect();
    let empty_zip = [b"PK\x05\x06".as_slice(), &[0; 18]].concat();
    project.more_jars.iter().for_each(|jar| std::fs::write(jar, &empty_zip).unwrap());
    project.environment.push(("ANTIGEN_WORKER_HOST", "java".to_owned()));
    project.simulate(&["--tests", "isSteady"]).has_verdicts(&name_is_checked(&["steady"]));
}
