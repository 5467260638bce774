//! Writes the question about one unit.

use std::collections::BTreeMap;

use antigen_base::{Result, files};
use antigen_candidates::Candidates;
use antigen_events::unit::{Method, Technique};
use antigen_events::{ExpectationSource, MeasuredFile, Mutant, MutantVerdict};
use antigen_runner::units::Description;
use antigen_syntax::{Expectation, expectations};
use serde_json::json;

use super::UnitAuthor;
use super::context::Context;
use super::topic::Topic;
use crate::question::NOTHING_TO_ADD;
use crate::templates::render;
use crate::{Backend, Prompt, Question};

const MAX_ITEMS: usize = 60;
const MAX_REJECTIONS: usize = 10;

pub struct QuestionWriter<'a> {
    author: &'a UnitAuthor<'a>,
    target: usize,
    described: BTreeMap<String, Description>,
}

impl<'a> QuestionWriter<'a> {
    pub async fn new(author: &'a UnitAuthor<'a>, target: usize) -> Result<Self> {
        let unit = &author.task.targets[target];
        let names =
            unit.methods.iter().flat_map(|it| &it.names).chain(unit.dependencies.iter().map(|it| &it.type_name));
        let found = names.filter_map(|name| author.catalog.find(name, unit));
        let mut types: Vec<String> =
            found.map(|(holder, outline)| format!("{}.{}", holder.package, outline.name)).collect();
        types.sort();
        types.dedup();
        Ok(Self { author, target, described: author.task.module.describe(&types).await? })
    }

    pub fn question(&self, topic: &Topic, candidates: &Candidates) -> Result<Question> {
        let UnitAuthor { task, catalog, backend, rejections, progress, .. } = self.author;
        let (unit, test_location, conventions) =
            (&task.targets[self.target], candidates.test_location(self.target), task.module.conventions());
        let context = Context { unit, topic, catalog, described: &self.described };
        let (class, is_agent) = (candidates.class(self.target), matches!(backend, Backend::Agent(_)));
        let technique = unit.strategy.as_ref().map_or(Technique::Example, |it| it.technique);
        let gaps = topic.gaps.as_ref().filter(|gaps| gaps.figures().lines.covered > 0);
        // Once a method is partly covered, its gaps are more useful to the model than its list of cases.
        let is_unrun = |method: &&&Method| {
            gaps.is_none_or(|it| it.part(|line| method.lines.range().contains(&line)).figures().lines.covered == 0)
        };
        let cases = |method: &&Method| {
            let all: Vec<&str> = method.cases.iter().map(|it| it.description.as_str()).collect();
            (!all.is_empty()).then(|| format!("{}: {}", method.name, all.join("; ")))
        };
        let cases: Vec<String> = topic.methods.iter().filter(is_unrun).filter_map(cases).take(MAX_ITEMS).collect();
        // A test that was rejected only because it adds nothing needs no repair.
        let mut rejections: Vec<_> = rejections.iter().filter(|it| it.target == self.target).collect();
        rejections.sort_by_key(|it| it.code.is_none());
        rejections.truncate(MAX_REJECTIONS);
        let is_first = progress[self.target].rounds == 0;
        let is_own = |it: &Expectation| is_first || it.method.is_none_or(|method| topic.methods.contains(&method));
        let mut methods: Vec<&str> =
            topic.methods.iter().filter(|it| !it.is_private).map(|it| it.name.as_str()).collect();
        methods.dedup();
        let rules: Vec<String> = expectations(unit, task.requirements)
            .into_iter()
            .filter(|it| it.source != ExpectationSource::DocComment && is_own(it))
            .map(|it| it.text)
            .take(MAX_ITEMS)
            .collect();
        // An agent writes in a folder of its own, even where the tests lie at the project's top.
        let folder = if test_location.root.is_empty() { "tests" } else { &test_location.root };
        let file = test_location.file[test_location.root.len()..].trim_start_matches('/');
        let holder = if test_location.language.is_jvm() { "class" } else { "file" };
        let body = |is_whole| {
            json!({
                "technique": technique.name(),
                "advice": advice(technique),
                "subject": unit.name,
                "methods": methods,
                "faulty": topic.faulty,
                "checks_docs": self.author.checks_docs(self.target, candidates),
                "class": if test_location.language.is_jvm() { &test_location.class } else { &test_location.file },
                "file": format!("{folder}/{file}"),
                "holder": holder,
                "is_agent": is_agent,
                "language": unit.language,
                "code": context.code(is_whole),
                "types": context.types(),
                "test_class": class.as_ref().map(|class| context.test_class(class, is_whole)),
                "lists": [("Requirements and constraints", json!(rules)), ("Cases", json!(cases)), ("Uncovered", json!(gaps.map(uncovered))), ("Mutants that survive", json!(gaps.map(survivors)))],
                "rejections": rejections.iter().map(|it| json!({"note": it.note.to_string(), "code": it.code})).collect::<Vec<_>>(),
            })
        };
        let prefix = |example: Option<&String>| json!({"habits": conventions.facts, "example": example, "holder": holder, "is_agent": is_agent, "nothing": NOTHING_TO_ADD});
        let prompt = |example, is_whole| -> Result<Prompt> {
            Ok(Prompt {
                prefix: render("unit-prefix.md", &prefix(example))?,
                body: render("unit-class.md", &body(is_whole))?,
            })
        };
        let whole = prompt(conventions.example.as_ref(), is_first)?;
        let seed = class.clone().filter(|_| is_agent).map(|class| (file.to_owned(), class.source));
        Ok(Question {
            wants_text: false,
            title: Some(unit.name.clone()),
            name: format!("{}{}", unit.name.replace(|it: char| !it.is_ascii_alphanumeric(), ""), self.target),
            key: files::digest(format!("{} {} {}", backend.id(), progress[self.target].rounds, whole.whole())),
            lean_prompt: Some(prompt(None, false)?),
            prompt: whole,
            files: seed.into_iter().collect(),
            report: None,
            language: test_location.language,
            other_languages: Vec::new(),
            folder: Some(folder.to_owned()),
        })
    }
}

fn advice(technique: Technique) -> &'static str {
    match technique {
        Technique::Example => "",
        Technique::MockBased => "Mock its dependencies, and verify what it hands them.",
        Technique::PropertyBased => "State what holds for all inputs, and give each boundary an example.",
        Technique::Contract => "Run the same checks against each implementation.",
        Technique::Architecture => "Check what may depend on what.",
        Technique::Integration => "Go through the framework in memory, with no port, and mock its dependencies.",
    }
}

fn uncovered(gaps: &MeasuredFile) -> Vec<String> {
    let lines: Vec<String> = gaps.lines.iter().filter(|it| !it.covered).map(|it| it.line.to_string()).collect();
    let partial = gaps.lines.iter().filter(|it| it.covered && it.branches.share() < 1.0);
    let partial = partial.map(|it| {
        format!("line {}: {} of {} branches", it.line, it.branches.total - it.branches.covered, it.branches.total)
    });
    (!lines.is_empty())
        .then(|| format!("lines {}", lines.join(", ")))
        .into_iter()
        .chain(partial)
        .take(MAX_ITEMS)
        .collect()
}

fn survivors(gaps: &MeasuredFile) -> Vec<String> {
    let alive = gaps.mutants.iter().filter(|it| it.verdict == MutantVerdict::Survived);
    let alive: Vec<_> = alive.collect();
    let of_line = |same: &[&Mutant]| {
        let changes: Vec<&str> = same.iter().map(|it| it.description.as_str()).collect();
        format!("line {}: {}", same[0].line, changes.join("; "))
    };
    alive.chunk_by(|one, other| one.line == other.line).map(of_line).take(MAX_ITEMS).collect()
}
