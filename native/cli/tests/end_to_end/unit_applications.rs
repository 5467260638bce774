//! The built-in author of unit tests on what applications have: frameworks' interfaces, entities and formatters.

use crate::support::archive::Archive;
use crate::support::libraries::has_program;
use crate::support::project::Project;

const SHELVES_TEST: &str = "src/test/java/loans/ShelvesTest.java";

fn loans(formatter: Option<&str>) -> Option<Project> {
    let archive = Archive::read("scripts/loans-java");
    let pom = archive.text("pom.xml").replace("<!-- formatter -->", formatter.map_or("", |it| archive.text(it)));
    archive.with("pom.xml", &pom).project().filter(|_| has_program("mvn"))
}

#[test]
fn it_makes_the_arguments_that_the_code_needs_and_pins_no_unset_value() {
    let Some(project) = loans(None) else { return };

    let run = project.run_line("unit --author builtin --threshold 50").exits(0);

    let run = run.says(&["Shelves.portOf gets no test: it needs an object of type Socket, and none could be made"]);
    assert_eq!(run.summary()["mutants"]["survived"], 0, "{}", run.text);
    let tests = project.read(SHELVES_TEST) + &project.read("src/test/java/loans/BookValidatorTest.java");
    for expected in [
        "\n\t\tbook.setNumber(",
        "\"The shelf must not be null, and has ",
        "Set<String> seen = new HashSet<>(",
        "copyFirst(List.of(",
        "void lendChangesLoans",
        "supports(Book.class)",
        "assertEquals(\"missing\", errors.getFieldError(\"number\").getCode());",
        "assertFalse(errors.hasErrors());",
    ] {
        assert!(tests.contains(expected), "no `{expected}` in:\n{tests}");
    }
    assert!(!tests.contains("/books/null") && !tests.contains("    "), "{tests}");
}

#[test]
fn a_deleted_test_counts_for_nothing_although_maven_keeps_its_class() {
    let Some(project) = loans(None) else { return };
    assert_eq!(project.run_line("debt --tier light").exits(0).summary()["tests"]["total"], 1);

    std::fs::remove_file(project.path("src/test/java/loans/BookTest.java")).unwrap();

    assert_eq!(project.run_line("debt --tier light").exits(0).summary()["tests"]["total"], 0);
}

#[test]
fn a_spring_application_gets_its_main_paths_with_mock_mvc_and_the_projects_fixtures() {
    let Some(project) = Archive::read("scripts/rentals-java").project() else { return };

    let run = project.run_line("unit --author builtin --threshold 100 --mutation-threshold 90 --jobs 1").exits(0);

    let tests = project.files_in("src/test/java/rentals");
    let names =
        ["Examples", "RentalControllerTest", "RentalServiceTest", "StationControllerTest", "StationValidatorTest"];
    assert_eq!(Vec::from_iter(tests.keys().map(|it| it.trim_end_matches(".java"))), names, "accessors get no tests");
    for (class, expected) in [
        ("StationController", "void createSavesStation()"),
        ("StationController", "redirectedUrl(\"/stations/1\")"),
        ("StationController", "void createRejectsFormWhenNameIsMissing()"),
        ("StationController", "verify(stations, never()).save(any());"),
        ("StationController", "stations.findAll(PageRequest.of(0, 20))"),
        ("RentalController", "\"hours\": 13"),
        ("RentalController", "jsonPath(\"$.model\").value(\"City\")"),
        ("RentalService", "Examples.aCityBike()"),
        ("RentalService", "void rentThrowsIllegalArgumentExceptionWhenHoursExceeds24()"),
        ("RentalService", "void rentThrowsNoSuchElementExceptionWhenBikeIsNotFound()"),
        ("RentalService", "SecurityContextHolder.clearContext();"),
        ("StationValidator", "errors.getFieldError(\"name\").getCode()).isEqualTo(\"required\")"),
    ] {
        let source = &tests[&format!("{class}Test.java")];
        assert!(source.contains(expected), "no `{expected}` in:\n{source}\n{}", run.text);
    }
    assert!(!run.text.contains("Rejected") && !run.report().to_string().contains("hashCode"), "{}", run.text);

    // The classes share one JVM, in which no mutant of one may stay to fail the tests of the next.
    let service = "src/test/java/rentals/RentalServiceTest.java";
    let all_together = "@Test void rentsThroughThePages() { assertThat(new StationValidator().supports(Station.class)).isTrue(); \
        assertThat(new StationValidator().supports(String.class)).isFalse(); new StationValidator().validate(new Station() {{ setName(\"a\"); }}, null); \
        when(bikes.findById(1L)).thenReturn(Optional.of(Examples.aCityBike())); rentalService.rent(1, 1); }\n    @Test";
    project.write(service, &project.read(service).replacen("@Test", all_together, 1));
    let weak =
        project.run_line("debt -t RentalService -t StationValidator --tests *.rentsThroughThePages --jobs 1").exits(0);
    let survivors = ["RentalService.java:23: removed call", "RentalService.java:24: replaced return value with null"];
    weak.says(&survivors);
}

#[test]
fn services_with_futures_responses_random_keys_and_tickets_get_tests_that_name_their_case() {
    let Some(project) = Archive::read("scripts/lockers-java").project() else { return };
    // A wrapper that was committed on Windows is not executable.
    project.write("gradlew", "touch wrapped\nexec gradle \"$@\"\n");

    let run = project.run_line("unit --author builtin --threshold 100 --mutation-threshold 90").exits(0);

    let tests = project.files_in("src/test/java/lockers").into_values().collect::<String>();
    for expected in [
        "assertThat(savedMember.getLocker()).isSameAs(savedLocker);",
        "assertThat(savedLocker.getLabel()).isNotNull();",
        "when(lockers.setting(\"size\", Integer.class))",
        "void enrolThrowsIllegalArgumentExceptionWhenSaveMemberFails()",
        "thenReturn(CompletableFuture.completedFuture(true))",
        "void remindReturnsNotFoundWhenAddressIsNotKnown()",
        "findByBadgeNumber(\"A-100\")).thenReturn(savedMember())",
        "lockerService.release(\"Some label\", \"A-100\");",
        "locker.setActive(false);",
        "void resizeReportsThatSizeMustBeAMultipleOfFive()",
        "ticketService.holderOf(ticketService.issueTicket(",
        "thenReturn(ResponseEntity.ok(\"Some message\"))",
    ] {
        assert!(tests.contains(expected), "no `{expected}` in:\n{tests}\n{}", run.text);
    }
    assert!(!tests.contains("getLocker().getMember()") && tests.lines().all(|line| line.len() <= 120), "{tests}");
    assert!(project.path("wrapped").exists() && !run.text.contains("Rejected"), "{}", run.text);
}

#[test]
fn the_builds_formatter_runs_on_the_new_tests_and_on_no_other_file() {
    for (formatter, formatted) in
        [("spring-javaformat", "class ShelvesTest {\n\n\t@Test"), ("spotless", "class ShelvesTest {\n  @Test")]
    {
        let Some(project) = loans(Some(formatter)) else { return };
        let others = || (project.files_in("src/main/java/loans"), project.read("src/test/java/loans/BookTest.java"));
        let before = others();

        let run = project.run_line("unit --author builtin -t Shelves --tier light --threshold 50").exits(0);

        assert!(project.read(SHELVES_TEST).contains(formatted), "{}\n{}", project.read(SHELVES_TEST), run.text);
        assert_eq!(others(), before);
    }
}

#[test]
fn kotlin_tests_use_the_projects_assertj() {
    let project = Project::copy_of("../units/payments");
    let assertj = "dependencies.add('testImplementation', 'org.assertj:assertj-core:3.27.7')";
    project.write("build.gradle", &format!("{}\n{assertj}\n", project.read("build.gradle")));

    let run = project.run_line("unit --author builtin -t Till --tier light").exits(0);

    let tests = project.read("src/test/kotlin/payments/TillTest.kt");
    assert!(tests.contains("assertThat(thrown.message).isEqualTo(") && !tests.contains("assertEquals"), "{tests}");
    assert!(!run.text.contains("Rejected"), "{}", run.text);
}
