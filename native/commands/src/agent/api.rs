//! What is open in one resource of an API, and how its tests are written.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use antigen_base::{Error, MANIFEST_FILE, Result, SourceText, files, pattern};
use antigen_config::SuiteLanguage;
use antigen_engine::{AttemptResult, Stages};
use antigen_events::{Brief, Feedback, Tally, TestFailure};
use antigen_faults::{FaultJudge, HeldOut, JudgeSettings};
use antigen_openapi::{Operation, Spec, words};
use antigen_report::{BehaviourWording, Judged, Report, Verdict, counted};
use antigen_sandbox::copy::files_of;
use antigen_syntax::{Language, Role, SuiteFile};
use indexmap::{IndexMap, IndexSet};

use super::{Answer, Want};
use crate::Context;
use crate::existing::{ExistingTests, generated_suites_command};
use crate::options::{Existing, Focus, Judging};
use crate::server::project_program;
use crate::settings::Settings;
use crate::suite_build::java_facts;
use crate::suite_folder::existing_folder;

/// Of a file with more helpers, only those that concern the resource are shown.
const MAX_HELPERS: usize = 20;
const MAX_ERRORS: usize = 3;

/// A file of the project's tests.
struct TestSource {
    name: String,
    text: String,
    parts: Vec<SuiteFile>,
}

pub fn has_spec(focus: &Focus, context: &Context) -> bool {
    Settings::load(context, &focus.target, &Judging::default()).is_ok_and(|it| it.config.spec.is_some())
}

/// Changes with any file of the project but its tests. A server that was started before then is out of date.
pub fn code_stamp(project: &Path) -> String {
    let stamp =
        |name: &String| format!("{name} {:?}\n", project.join(name).metadata().and_then(|it| it.modified()).ok());
    let is_code = |name: &&String| {
        !is_of_tests(name)
            && (Language::of(name).is_some()
                || pattern!(r"\.(ya?ml|properties|toml|xml|gradle|kts|sql)$").is_match(name))
    };
    files::digest(files_of(project).unwrap_or_default().iter().filter(is_code).map(stamp).collect::<String>())
}

fn is_of_tests(file: &str) -> bool {
    pattern!(r"(^|/)(src/\w*[tT]est\w*|tests?|__tests__|e2e)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$").is_match(file)
}

pub async fn run(name: Option<&str>, want: Want<'_>, focus: &Focus, context: &Context) -> Result<Answer> {
    let judging = Judging { fresh: focus.fresh, ..Judging::default() };
    let mut settings = Settings::load(context, &focus.target, &judging)?;
    let mut options = Existing { target: focus.target.clone(), judging, ..Existing::default() };
    let spec = ExistingTests::read_spec(&options, &mut settings, context).await?.ok_or_else(|| match want {
        Want::Check(file) => {
            Error::bad_input(format!("{file} is named for no class, and the project has no spec of an API"))
                .hint("Say which class it tests with --for, or give the API's spec with --spec.")
        }
        Want::Brief => settings.no_spec(),
    })?;
    let sources = test_sources(&settings.project)?;
    let (resource, operations) = choose_resource(&spec, name, want, &sources)?;
    let is_chosen = |it: &&TestSource| {
        matches!(want, Want::Check(file) if file == it.name)
            || it.has_tests() && it.calls(&operations) > 0 && !it.is_unit_test()
    };
    let chosen: Vec<&TestSource> = sources.iter().filter(is_chosen).collect();
    let mut brief = Brief::about(&resource);
    if matches!(want, Want::Brief) {
        add_guidance(&mut brief, &spec, &operations, &chosen, &sources, &settings.project);
    }
    if chosen.is_empty() {
        brief.add("It has no tests", ["`antigen generate` writes a first suite, with helpers to build on."]);
        return Ok(Answer { brief, trouble: None });
    }
    select(&mut options, &chosen, want, focus, &settings)?;
    let goal = settings.goal_for_existing_tests(None)?;
    let generated = existing_folder(&settings.project, &settings.config.output_dir, SuiteLanguage::Java);
    let is_all_generated =
        |folder: &String| options.command.is_empty() && chosen.iter().all(|it| Path::new(&it.name).starts_with(folder));
    let generated = generated.filter(is_all_generated);
    if generated.is_none() {
        settings.build.tasks.clone_from(&options.test_task);
    }
    let tests = match generated {
        // Antigen compiles that suite itself, as `generate` does, so an edit needs no run of the build.
        Some(folder) => {
            let mut facts = java_facts(context, &settings).await?;
            (facts.test_source_dirs, facts.filters) = (vec![settings.project.join(folder)], Default::default());
            ExistingTests::of_modules(vec![facts], &options, Some(spec.clone()), &settings, context)?
        }
        None => ExistingTests::find(&options, Some(spec.clone()), &settings, context).await?,
    };
    let judge = &mut FaultJudge::new(JudgeSettings {
        held_out: HeldOut::Never,
        sets_failures_aside: true,
        ..tests.judge_settings(goal)
    })?;
    let mut stages = Stages { judge, events: &context.events };
    let result = match tests.run_clean(&mut stages).await? {
        Ok((clean_run, _)) => stages.judge(clean_run, 0).await?,
        Err(failed) => failed,
    };
    let trouble = match &result {
        AttemptResult::Scored(judgement) => {
            add_results(&mut brief, &Report::of(judgement)?, stages.judge.failures(), &operations, want)
        }
        AttemptResult::Failed(_, Feedback::CompileErrors(errors)) => {
            brief.add("Compile errors", errors);
            Some("It does not compile.".to_owned())
        }
        AttemptResult::Failed(_, Feedback::TestFailures(failures)) => {
            brief.add("Tests that fail", failures);
            Some(format!("Tests that fail: {}.", failures.len()))
        }
        other => return Err(Error::unavailable(other.summary().message.unwrap_or_default())),
    };
    if trouble.is_some() {
        let output = context.secrets.hide_foreign(&context.secrets.mask(&context.server.output()));
        brief.add("The last errors that the server printed", last_errors(&output));
    }
    Ok(Answer { brief, trouble })
}

/// The lines that name an exception, without the frames of its stack.
fn last_errors(output: &str) -> Vec<&str> {
    let is_error = |line: &&str| pattern!(r"\w*(Error|Exception)(: |$)|^panic: |\bERROR\b").is_match(line);
    let newest_first: IndexSet<&str> = output.lines().rev().map(str::trim).filter(is_error).collect();
    newest_first.into_iter().take(MAX_ERRORS).rev().collect()
}

impl TestSource {
    fn has_tests(&self) -> bool {
        self.parts.iter().any(|part| part.tests().next().is_some())
    }

    /// A controller on its own has paths too, and no server.
    fn is_unit_test(&self) -> bool {
        self.text.contains("standaloneSetup")
    }

    /// How often it names one of their paths.
    fn calls(&self, operations: &[&Operation]) -> usize {
        let start =
            |it: &&Operation| it.template().split('{').next().unwrap_or_default().trim_end_matches('/').to_owned();
        let starts: BTreeSet<String> = operations.iter().map(start).collect();
        let is_whole =
            |(at, start): &(usize, &str)| self.text[at + start.len()..].starts_with(['"', '\'', '`', '/', '?']);
        let count = |start: &String| {
            self.text.match_indices(if start.is_empty() { "/" } else { start }).filter(is_whole).count()
        };
        starts.iter().map(count).sum()
    }
}

fn test_sources(project: &Path) -> Result<Vec<TestSource>> {
    let names = files_of(project)?.into_iter().filter(|name| is_of_tests(name) && Language::of(name).is_some());
    let read = |name: String| {
        let text = SourceText::read(&project.join(&name))?.text;
        Ok(TestSource { parts: SuiteFile::read(&name, &text), name, text })
    };
    names.map(read).collect()
}

/// By its name or its path. For a file alone, it is the one that the file is named for, or calls most.
fn choose_resource<'s>(
    spec: &'s Spec,
    name: Option<&str>,
    want: Want<'_>,
    sources: &[TestSource],
) -> Result<(String, Vec<&'s Operation>)> {
    let names: BTreeSet<String> = spec.operations.iter().map(words::resource_name).collect();
    let operations =
        |name: &str| spec.operations.iter().filter(|it| words::resource_name(it) == name).collect::<Vec<_>>();
    let bare = words::squash;
    let found = match (name, want) {
        (Some(name), _) => {
            let by_path =
                spec.operations.iter().find(|it| it.template() == name.trim_end_matches('/')).map(words::resource_name);
            by_path.or_else(|| {
                names.iter().find(|it| bare(it).trim_end_matches('s') == bare(name).trim_end_matches('s')).cloned()
            })
        }
        (None, Want::Check(file)) => sources.iter().find(|it| it.name == file).and_then(|source| {
            let stem = bare(file.rsplit('/').next().unwrap_or_default());
            let rank = |name: &&String| {
                (
                    stem.contains(&bare(name)).then_some(name.len()),
                    source.calls(&operations(name)),
                    Reverse((*name).clone()),
                )
            };
            names.iter().filter(|name| source.calls(&operations(name)) > 0).max_by_key(rank).cloned()
        }),
        (None, Want::Brief) => None,
    };
    let cause = name.map_or("The file is named for no class, and names no path of the API".to_owned(), |name| {
        format!("{name} is neither a class nor a resource of the API")
    });
    let listed = names.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let name = found.ok_or_else(|| {
        Error::bad_input(cause)
            .hint(format!("Name a class, or one of these resources: {listed}. `check` takes it as --for."))
    })?;
    Ok((name.clone(), operations(&name)))
}

/// Makes the run one of these files alone.
fn select(
    options: &mut Existing,
    chosen: &[&TestSource],
    want: Want<'_>,
    focus: &Focus,
    settings: &Settings,
) -> Result<()> {
    let first = chosen.iter().find(|it| matches!(want, Want::Check(file) if file == it.name)).unwrap_or(&chosen[0]);
    let names = chosen.iter().map(|it| it.name.as_str());
    if Language::of(&first.name).is_some_and(Language::is_jvm) && focus.command.is_empty() {
        let task = |name: &str| match pattern!(r"(?:^|/)src/(\w+)/").captures(name) {
            _ if settings.project.join("pom.xml").is_file() && pattern!(r"IT(Case)?\.\w+$").is_match(name) => {
                "failsafe".to_owned()
            }
            set => set.map_or("test".to_owned(), |it| it[1].to_owned()),
        };
        options.test_task = Vec::from_iter(names.clone().map(task).collect::<BTreeSet<_>>());
        options.tests = names.filter_map(|name| Some(Path::new(name).file_stem()?.to_str()?.to_owned())).collect();
        return Ok(());
    }
    let words = match focus.command.split_first() {
        Some((program, rest)) => [&[project_program(program, &settings.project).display().to_string()], rest].concat(),
        None => generated_suites_command(settings)?,
    };
    if words.is_empty() {
        return Err(Error::bad_input(format!("Antigen does not know what runs {}", first.name))
            .hint("Put the command after --, as in: antigen check tests/test_users.py -- pytest"));
    }
    // A folder among its words would bring in all the files there.
    let is_their_folder = |word: &String| first.name.starts_with(&format!("{}/", word.trim_end_matches('/')));
    let is_of_language = |name: &&str| Language::of(name) == Language::of(&first.name);
    options.command = words
        .into_iter()
        .filter(|it| !is_their_folder(it))
        .chain(names.filter(is_of_language).map(str::to_owned))
        .collect();
    Ok(())
}

fn add_guidance(
    brief: &mut Brief,
    spec: &Spec,
    operations: &[&Operation],
    chosen: &[&TestSource],
    all: &[TestSource],
    project: &Path,
) {
    brief.add(
        "Operations (`?` marks what is optional, `a..b` a range or a length)",
        [antigen_llm_author::describe_operations(spec, operations)],
    );
    let folder = |name: &str| name.rsplit_once('/').map_or(String::new(), |(folder, _)| folder.to_owned());
    let describe = |source: &&TestSource| {
        let count: usize = source.parts.iter().map(|part| part.tests().count()).sum();
        let is_generated = project.join(folder(&source.name)).join(MANIFEST_FILE).is_file();
        format!(
            "{} ({}{})",
            source.name,
            counted(count, "test", "tests"),
            if is_generated { "; `antigen generate` keeps your edits" } else { "" }
        )
    };
    brief.add("Its tests are in", chosen.iter().map(describe));
    let folders: BTreeSet<String> = chosen.iter().map(|it| folder(&it.name)).collect();
    let nouns = words::split(&words::resource_name(operations[0]));
    let signatures = |source: &TestSource| {
        let helpers: Vec<_> = source
            .parts
            .iter()
            .flat_map(|part| &part.members)
            .filter(|it| it.role == Role::Helper && !it.name.starts_with("pytest_"))
            .collect();
        let is_of_use = |name: &String| {
            chosen.iter().any(|it| it.text.contains(name))
                || nouns.iter().any(|it| name.to_lowercase().contains(it.to_lowercase().trim_end_matches('s')))
        };
        let wanted = helpers.iter().filter(|it| helpers.len() <= MAX_HELPERS || is_of_use(&it.name));
        let wanted: Vec<&str> = wanted.filter_map(|it| it.signature.as_deref()).collect();
        (!wanted.is_empty()).then(|| format!("{}\n{}", source.name, wanted.join("\n")))
    };
    brief.add(
        "Helpers",
        all.iter().filter(|it| !it.has_tests() && folders.contains(&folder(&it.name))).filter_map(signatures),
    );
    let beside = |folder: &String| {
        [folder.clone(), folder.replacen("/java/", "/resources/", 1)].map(|it| project.join(it).join("schemas"))
    };
    let schemas = folders.iter().flat_map(beside).flat_map(|it| files::list(&it).unwrap_or_default());
    let schemas = BTreeSet::from_iter(schemas.map(|name| name.trim_end_matches(".json").to_owned()));
    brief.add(
        "Schemas that a helper checks a whole reply against",
        (!schemas.is_empty()).then(|| Vec::from_iter(schemas).join(", ")),
    );
}

/// Returns what keeps the tests from being committed.
fn add_results(
    brief: &mut Brief,
    report: &Report,
    failures: &[TestFailure],
    operations: &[&Operation],
    want: Want<'_>,
) -> Option<String> {
    let names: Vec<String> = operations.iter().map(ToString::to_string).collect();
    let is_own = |it: &&Judged| names.contains(&it.operation()) && it.verdict != Verdict::Excused;
    let faults: Vec<&Judged> = report.faults.iter().filter(|it| it.gated).filter(is_own).collect();
    let behaviours: Vec<&Judged> = report.behaviours.iter().filter(is_own).collect();
    let tally = |all: &[&Judged]| Tally { covered: all.iter().filter(|it| !it.is_missed()).count(), total: all.len() };
    let unreached: Vec<&String> = report.unreached.iter().filter(|it| names.contains(it)).collect();
    let reached = Tally { covered: names.len() - unreached.len(), total: names.len() };
    let total = report.score.tests.total.max(failures.len());
    let passing = Tally { covered: total - failures.len(), total };
    brief.scores = vec![
        ("tests pass", passing),
        ("operations", reached),
        ("faults", tally(&faults)),
        ("behaviour", tally(&behaviours)),
    ];
    if matches!(want, Want::Brief) {
        let replies = report.replies.iter().filter(|it| {
            !it.lines.is_empty() && it.reply.rsplit_once(' ').is_some_and(|(name, _)| names.iter().any(|it| it == name))
        });
        let body = |lines: &[antigen_report::Line]| lines.iter().map(|it| it.text.trim()).collect::<Vec<_>>().join(" ");
        brief.add("Real replies", replies.map(|it| format!("{}: {}", it.reply, body(&it.lines))));
    }
    brief.add("Tests that fail, and earn nothing", failures);
    let is_failing = |test| failures.iter().any(|it| it.test == test);
    brief.add("Tests that cannot be given faults", report.set_aside.iter().filter(|it| !is_failing(it.test.clone())));
    brief.add("Brittle tests, which fail on a harmless change", &report.brittle);
    brief.add(
        "Suspected bugs of the API",
        report.findings.iter().filter(|it| names.iter().any(|name| it.contains(name))),
    );
    brief.add("Operations that no test gets a 2xx from", unreached);
    let missed: Vec<&Judged> = faults.into_iter().filter(|it| it.is_missed()).collect();
    let of_field = |same: &[&Judged]| {
        let kinds: Vec<&str> = same.iter().map(|it| it.fault.as_str()).collect();
        let last = same[same.len() - 1];
        let advice = last.reason.as_ref().or(last.assertion.as_ref()).map(|it| format!("\n{it}")).unwrap_or_default();
        format!("{}  {}: {}{advice}", last.reply(), last.field, kinds.join(", "))
    };
    brief.add(
        "Faults that escape, each with the least that catches it",
        missed.chunk_by(|one, other| (one.reply(), &one.field) == (other.reply(), &other.field)).map(of_field),
    );
    brief.add("Open behaviours: nothing would notice if", open_behaviours(&behaviours));
    (!failures.is_empty()).then(|| format!("Tests that fail: {}.", failures.len()))
}

/// Those of one operation that call for the same kind of test share its advice.
fn open_behaviours(all: &[&Judged]) -> Vec<String> {
    let mut groups: IndexMap<(String, &str), Vec<&str>> = IndexMap::new();
    for fault in all.iter().filter(|it| it.is_missed()) {
        let Some(BehaviourWording { bug, advice }) = &fault.behaviour else { continue };
        groups.entry((fault.operation(), fault.reason.as_deref().unwrap_or(advice))).or_default().push(bug);
    }
    groups.into_iter().map(|((_, advice), bugs)| format!("{}\n=> {advice}", bugs.join("\n"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_errors_are_its_exceptions_without_their_frames_or_its_access_log() {
        let output = "java.lang.IllegalStateException: no stock\n\tat shop.ErrorPage.show(ErrorPage.java:7)\n\
            GET /errors 200\nTraceback (most recent call last):\n  File \"app.py\", line 3\nKeyError: 'id'\nKeyError: 'id'\n";
        assert_eq!(last_errors(output), ["java.lang.IllegalStateException: no stock", "KeyError: 'id'"]);
        assert_eq!(last_errors("ERROR no such table\nINFO NO_ERRORS=1\n"), ["ERROR no such table"]);
    }
}
