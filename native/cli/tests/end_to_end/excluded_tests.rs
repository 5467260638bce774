//! A test that the build does not run is never run. Each test here calls the path of its own name.

use std::collections::BTreeSet;

use crate::support::libraries::has_program;
use crate::support::project::Project;

const JUPITER: &str = "@org.junit.jupiter.api.Test";
const JUNIT_4: &str = "@org.junit.Test";
const CALL: &str = r#"
    static void call(String name) throws Exception {
        java.net.URI.create(System.getenv("SERVER_URL") + "/" + name).toURL().openStream().close();
    }"#;

/// `class` may have a package. Each method is its annotations and its name.
fn add_class(project: &Project, module: &str, class: &str, methods: &[(&str, &str)]) {
    let (package, name) =
        class.rsplit_once('.').map_or((String::new(), class), |(it, name)| (format!("package {it};"), name));
    let method = |(annotations, name): &(&str, &str)| {
        format!("{annotations} public void {name}() throws Exception {{ call(\"{name}\"); }}\n")
    };
    let source =
        format!("{package}\npublic class {name} {{\n{}{CALL}\n}}", methods.iter().map(method).collect::<String>());
    project.write(&format!("{module}/src/test/java/{}.java", class.replace('.', "/")), &source);
}

/// The names that were called after the first `skipped` calls.
fn called(project: &Project, skipped: usize) -> BTreeSet<String> {
    project.server.calls().iter().skip(skipped).map(|call| call.trim_start_matches("GET /").to_owned()).collect()
}

fn names(list: &str) -> BTreeSet<String> {
    list.split(' ').map(str::to_owned).collect()
}

fn maven_build(project: &Project, modules: &[(&str, &str, &str)]) {
    let dependency = |group: &str, name: &str, version: &str| {
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version></dependency>"
        )
    };
    let libraries =
        dependency("org.junit.jupiter", "junit-jupiter-api", "5.14.5") + &dependency("junit", "junit", "4.13.2");
    let (start, id) = (
        "<project><modelVersion>4.0.0</modelVersion>",
        "<groupId>mill</groupId><artifactId>top</artifactId><version>1</version>",
    );
    let surefire = |inner: &str| {
        format!(
            "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version>{inner}</plugin></plugins></build>"
        )
    };
    let listed: String = modules.iter().map(|(name, ..)| format!("<module>{name}</module>")).collect();
    let release = "<maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target>";
    project.write(
        "pom.xml",
        &format!("{start}{id}<packaging>pom</packaging><modules>{listed}</modules><properties>{release}</properties><dependencies>{libraries}</dependencies></project>"),
    );
    for (name, plugin, more) in modules {
        let pom =
            format!("{start}<parent>{id}</parent><artifactId>{name}</artifactId>{}{more}</project>", surefire(plugin));
        project.write(&format!("{name}/pom.xml"), &pom);
    }
}

#[test]
fn surefire_decides_which_tests_of_a_maven_build_run() {
    if !has_program("mvn") {
        return;
    }
    let project = Project::new();
    let patterns = "<configuration><includes><include>*Test, *Check, !Reset*</include></includes>
        <excludes><exclude>%regex[.*Dr[o0]p.*]</exclude></excludes><excludesFile>left-out.txt</excludesFile>
        <systemPropertiesFile>given.properties</systemPropertiesFile>
        <properties><configurationParameters>junit.jupiter.testinstance.lifecycle.default = per_class</configurationParameters></properties>
        </configuration>";
    let unbound = "<executions><execution><id>default-test</id><phase>none</phase></execution></executions>";
    let profile =
        "<profiles><profile><id>quick</id><properties><skipTests>true</skipTests></properties></profile></profiles>";
    maven_build(&project, &[("patterns", patterns, ""), ("unbound", unbound, ""), ("profiled", "", profile)]);
    project.write(".mvn/maven.config", "-Pquick\n-DexcludedGroups=risky\n-Dstage=shared\n");
    project.write("patterns/left-out.txt", "# Not on a shared server\nMixedTest#purge*\n");
    project.write("patterns/given.properties", "region: north\n");
    let only_if = |condition: &str, name: &str, value: &str| {
        format!(
            "{JUPITER} @org.junit.jupiter.api.condition.{condition}IfSystemProperty(named = \"{name}\", matches = \"{value}\")"
        )
    };
    let mixed = [
        (JUPITER, "reads"),
        (JUPITER, "purgesAll"),
        (&format!("{JUPITER} @org.junit.jupiter.api.Tag(\"risky\")"), "isTagged"),
        (&only_if("Disabled", "stage", "shared"), "needsOwnStage"),
        (&only_if("Enabled", "region", "north"), "getsTheFile"),
        // A method that is not static can be this only under the configured lifecycle.
        ("@org.junit.jupiter.api.BeforeAll", "getsTheParameter"),
    ];
    add_class(&project, "patterns", "mill.MixedTest", &mixed);
    add_class(&project, "patterns", "mill.OldCheck", &[(JUNIT_4, "isJUnit4")]);
    for (module, class) in
        [("patterns", "ResetTest"), ("patterns", "DropTest"), ("unbound", "UnboundTest"), ("profiled", "SkippedTest")]
    {
        add_class(&project, module, class, &[(JUPITER, &format!("in{class}"))]);
    }

    let run = project.run_line("simulate --record recording.json").exits(0);

    assert_eq!(called(&project, 0), names("reads getsTheFile getsTheParameter isJUnit4"), "{}", run.text);
    run.says(&["Skipping unbound", "no part in `mvn test`", "Skipping profiled", "`skipTests` is true"]);
}

#[test]
fn a_pattern_that_is_not_understood_stops_the_run() {
    if !has_program("mvn") {
        return;
    }
    let project = Project::new();
    maven_build(
        &project,
        &[("odd", "<configuration><excludes><exclude>**/${risky.name}Test</exclude></excludes></configuration>", "")],
    );
    add_class(&project, "odd", "AnyTest", &[(JUPITER, "any")]);
    project.run_line("simulate").exits(2).says(&[
        "odd/pom.xml",
        "`**/${risky.name}Test` in Surefire's `excludes`",
        "hint:",
    ]);
    assert_eq!(project.server.calls(), [""; 0]);
}

#[test]
fn the_test_task_decides_which_tests_of_a_gradle_build_run() {
    let project = Project::new();
    project.write("settings.gradle", "include 'chosen', 'disabled', 'gated', 'old'");
    project.write(
        "build.gradle",
        "subprojects {
            apply plugin: 'java'
            repositories { mavenCentral() }
            dependencies { testImplementation name == 'old' ? 'junit:junit:4.13.2' : 'org.junit.jupiter:junit-jupiter:5.14.5' }
            if (name != 'old') test.useJUnitPlatform()
        }
        project(':chosen').test { exclude { it.name.startsWith('Purge') }; filter.includeTestsMatching 'api.*' }
        project(':disabled').test.enabled = false
        project(':gated').test.onlyIf { file('go-ahead').exists() }
        project(':old').test.useJUnit { excludeCategories 'java.util.Collection' }",
    );
    add_class(&project, "chosen", "api.ReadTest", &[(JUPITER, "reads")]);
    add_class(&project, "chosen", "api.PurgeTest", &[(JUPITER, "purges")]);
    add_class(&project, "chosen", "admin.api.OtherTest", &[(JUPITER, "isInAnotherPackage")]);
    add_class(&project, "disabled", "DisabledTest", &[(JUPITER, "isDisabled")]);
    add_class(&project, "gated", "GatedTest", &[(JUPITER, "isGated")]);
    let categorised = format!("{JUNIT_4} @org.junit.experimental.categories.Category(java.util.List.class)");
    add_class(&project, "old", "OldTest", &[(JUNIT_4, "isJUnit4"), (&categorised, "extendsTheCategory")]);
    project.write("go-ahead", "");

    let run = project.run_line("simulate --record recording.json").exits(0).says(&["Skipping disabled", "is disabled"]);
    assert_eq!(called(&project, 0), names("reads isGated isJUnit4"), "{}", run.text);

    let before = project.server.calls().len();
    std::fs::remove_file(project.path("go-ahead")).unwrap();
    project.run_line("simulate --record recording.json").exits(0).says(&["Skipping gated", "`onlyIf`"]);
    assert_eq!(called(&project, before), names("reads isJUnit4"));
}
