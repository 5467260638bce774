//! What is open in one class, and how its tests are written.

use antigen_base::{Error, Result, Suite};
use antigen_engine::{AttemptResult, Stages};
use antigen_events::unit::Unit;
use antigen_events::{
    Brief, CoveredLine, Feedback, MeasuredFile, Measurement, MutantVerdict, Stage, Tally, TestName, TestNote,
};
use antigen_mutation::{CodeJudge, JudgeOptions};
use antigen_report::counted;
use antigen_runner::units::Module;
use antigen_syntax::{Evidence, Member, Role, TestFile, expectations, lint};

use super::{Answer, Want};
use crate::Context;
use crate::options::{Code, Focus};
use crate::settings::Settings;
use crate::unit::{self, judge_options};

pub async fn run(name: &str, want: Want<'_>, focus: &Focus, context: &Context) -> Result<Answer> {
    let code = Code { target: vec![name.to_owned()], fresh: focus.fresh, ..Code::default() };
    let settings = &Settings::for_code(context, &code)?;
    let (workspace, mut work) = unit::open(&code, settings, context).await?;
    let names: Vec<&str> = work.iter().flat_map(|(_, units)| units).map(|it| it.file.as_str()).collect();
    if names.len() != 1 {
        return Err(Error::bad_input(format!("{name} names {} source files", names.len()))
            .hint(format!("Give one of them, such as {}.", names.first().unwrap_or(&"a class"))));
    }
    let (mut module, targets) = work.remove(0);
    let (unit, errors) = (&targets[0], module.prepare().await?);
    let mut brief = Brief::about(&unit.file);
    let is_own = |file: &String| *file == unit.file || matches!(want, Want::Check(own) if own == file);
    let (own, others): (Vec<_>, Vec<_>) = errors.iter().partition(|it| is_own(&it.file));
    brief.add("Other files that do not compile, and are left out", others);
    if !own.is_empty() {
        brief.add("Compile errors", own);
        return Ok(Answer { brief, trouble: Some("It does not compile.".to_owned()) });
    }
    // Finding the mutant that mends a failing test takes a run for each mutant.
    let options = JudgeOptions { locates_failures: false, ..judge_options(settings, &workspace) };
    let judge = &mut CodeJudge::new(&*module, &targets, None, options, &settings.config.requirements, &context.secrets);
    let (suite, mut stages) = (Suite::default(), Stages { judge, events: &context.events });
    let measurement = match stages.prove(module.compile(&suite, &targets), Stage::Judge, 0).await? {
        AttemptResult::Scored(measurement) => measurement,
        AttemptResult::Failed(_, Feedback::CompileErrors(errors)) => {
            brief.add("Compile errors", errors);
            return Ok(Answer { brief, trouble: Some("It does not compile.".to_owned()) });
        }
        failed => return Err(Error::unavailable(failed.summary().message.unwrap_or_default())),
    };
    let file = measurement.file(&unit.file).cloned().unwrap_or_default();
    brief.scores = scores(&file, &measurement);
    let trouble = match want {
        Want::Check(name) => add_troubles(&mut brief, name, &*module, unit, &measurement, settings),
        Want::Brief => {
            add_guidance(&mut brief, &*module, unit, settings);
            brief.add("Tests that fail", &measurement.set_aside);
            None
        }
    };
    add_gaps(&mut brief, unit, &file);
    Ok(Answer { brief, trouble })
}

fn scores(file: &MeasuredFile, measurement: &Measurement) -> Vec<(&'static str, Tally)> {
    let figures = file.figures();
    let passing = Tally { covered: measurement.tests, total: measurement.tests + measurement.set_aside.len() };
    vec![
        ("tests pass", passing),
        ("lines", figures.lines),
        ("branches", figures.branches),
        ("mutants", figures.mutants.tally()),
    ]
}

fn add_guidance(brief: &mut Brief, module: &dyn Module, unit: &Unit, settings: &Settings) {
    let location = module.test_location(unit);
    let state =
        location.existing.as_ref().map_or("a new file".to_owned(), |it| counted(it.tests().count(), "test", "tests"));
    brief.add("Write the tests in", [format!("{} ({state})", location.file)]);
    let others = module.tests().iter().filter(|(file, it)| *file != location.file && it.name.starts_with(&unit.name));
    brief.add("Its other tests are in", others.map(|(file, _)| file));
    // The others say what the build could do, and not what its tests do.
    let is_of_style =
        |(name, _): &(&&str, &String)| !["integration", "architecture", "layers", "properties"].contains(name);
    let facts = module
        .conventions()
        .facts
        .iter()
        .filter(is_of_style)
        .map(|(name, fact)| format!("{}: {fact}", name.replace('_', " ")));
    brief.add("The project's style", facts);
    brief.add(
        "Libraries that the build lacks",
        module.needs().iter().filter(|it| it.is_required && it.found.is_none()).map(|it| &it.remedy),
    );
    let own =
        location.existing.iter().flat_map(|it| &it.members).filter(|it| matches!(it.role, Role::Field | Role::Helper));
    brief.add("Fields and helpers of that file", own.map(first_line));
    let is_support = |file: &&TestFile| file.tests().next().is_none();
    let support = module.tests().iter().map(|(_, file)| file).filter(is_support).chain(module.test_support());
    let signatures = |file: &TestFile| {
        let all: Vec<&str> = file.members.iter().filter_map(|it| it.signature.as_deref()).collect();
        let all = if file.members.iter().any(|it| it.name == "main") { Vec::new() } else { all };
        (!all.is_empty()).then(|| format!("{}: {}", file.name, all.join("; ")))
    };
    brief.add("Helpers of the project's tests", support.filter_map(signatures));
    let rules = expectations(unit, &settings.config.requirements).into_iter();
    let rules = rules.filter(|it| it.source != antigen_events::ExpectationSource::DocComment);
    brief.add("Requirements and constraints", rules.map(|it| it.text));
}

fn first_line(member: &Member) -> String {
    let code = member.code.text.rsplit("*/").next().unwrap_or_default();
    let head = if member.role == Role::Field { code } else { code.split(['{']).next().unwrap_or_default() };
    head.split(":\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns what keeps the file from being committed.
fn add_troubles(
    brief: &mut Brief,
    name: &str,
    module: &dyn Module,
    unit: &Unit,
    measurement: &Measurement,
    settings: &Settings,
) -> Option<String> {
    let Some((_, file)) = module.tests().iter().find(|(file, _)| file == name) else {
        return Some(format!("{name} is not among the tests that the build runs."));
    };
    let class = format!("{}.{}", file.package, file.name);
    let is_own = |test: &TestName| {
        [name, class.trim_start_matches('.')].contains(&test.class.split('$').next().unwrap_or_default())
    };
    let (own, others): (Vec<&TestNote>, Vec<&TestNote>) = measurement.set_aside.iter().partition(|it| is_own(&it.test));
    let said = expectations(unit, &settings.config.requirements);
    let source = |note: &TestNote| {
        let member = file.test_titled(&note.test.method).filter(|_| !measurement.blocked.contains(&note.test))?;
        said.iter().find(|it| it.evidence_in(member).is_some_and(|(evidence, _)| evidence == Evidence::Stated))
    };
    let suspects = own.iter().filter_map(|note| Some(format!("{note}\nIt expects what {}.", source(note)?)));
    brief.add("Suspected bugs of the code", suspects);
    brief.add("Tests that fail", own.iter().filter(|note| source(note).is_none()));
    brief.add("Tests of other files that fail", others);
    let support: Vec<&TestFile> = module.tests().iter().map(|(_, file)| file).chain(module.test_support()).collect();
    let mut flaws = lint::flaws(file, &support);
    flaws.extend(
        measurement.flaws.iter().filter(|it| is_own(&it.test) && !flaws.contains(it)).cloned().collect::<Vec<_>>(),
    );
    brief.add("Tests with flaws", &flaws);
    match (own.len(), flaws.len()) {
        (0, 0) => None,
        (0, count) => Some(format!("Tests with flaws: {count}.")),
        (count, _) => Some(format!("Tests that fail: {count}.")),
    }
}

fn add_gaps(brief: &mut Brief, unit: &Unit, file: &MeasuredFile) {
    let source: Vec<&str> = unit.source.lines().collect();
    let method_at = |line: u32| unit.methods.iter().rfind(|it| it.lines.range().contains(&line));
    let at = |line: u32| {
        let method = method_at(line);
        let code = source.get((line as usize).wrapping_sub(1)).map_or("", |it| it.trim());
        format!("line {line}{}: {code}", method.map(|it| format!(" in {}", it.name)).unwrap_or_default())
    };
    // A method that no test calls is one gap, however long it is.
    let untested: Vec<_> = unit
        .methods
        .iter()
        .filter(|method| {
            let lines = file.part(|line| method.lines.range().contains(&line)).figures().lines;
            lines.total > 0 && lines.covered == 0
        })
        .collect();
    let is_listed = |line: u32| untested.iter().all(|it| !it.lines.range().contains(&line));
    let described =
        |it: &&antigen_events::unit::Method| format!("lines {} to {}: {}", it.lines.first, it.lines.last, it.signature);
    brief.add("Methods that no test runs", untested.iter().filter(|it| !it.is_trivial).map(described));
    let runs =
        file.lines.chunk_by(|one, next| one.covered == next.covered && method_at(one.line) == method_at(next.line));
    let of_run = |run: &[CoveredLine]| match run {
        [first, .., last] => format!("{}\nand all up to line {}", at(first.line), last.line),
        _ => at(run[0].line),
    };
    brief.add("Uncovered lines", runs.filter(|run| !run[0].covered && is_listed(run[0].line)).map(of_run));
    let partial = file.lines.iter().filter(|it| it.covered && it.branches.share() < 1.0);
    brief.add(
        "Uncovered branches",
        partial.map(|it| format!("{}\n{} of {} are taken", at(it.line), it.branches.covered, it.branches.total)),
    );
    for (title, verdict) in
        [("Surviving mutants", MutantVerdict::Survived), ("Mutants with no verdict", MutantVerdict::Inconclusive)]
    {
        let mutants: Vec<_> = file.mutants.iter().filter(|it| it.verdict == verdict).collect();
        let of_line = |same: &[&antigen_events::Mutant]| {
            let changes = same
                .iter()
                .map(|it| if verdict == MutantVerdict::Survived { it.description.clone() } else { it.to_string() });
            [at(same[0].line)].into_iter().chain(changes).collect::<Vec<_>>().join("\n")
        };
        brief.add(title, mutants.chunk_by(|one, other| one.line == other.line).map(of_line));
    }
}
