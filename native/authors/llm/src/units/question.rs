//! Puts the question about one topic.

use std::collections::BTreeMap;

use antigen_base::{Result, files};
use antigen_candidates::Candidates;
use antigen_events::unit::Technique;
use antigen_events::{ExpectationSource, MeasuredFile, MutantVerdict};
use antigen_runner::units::Description;
use antigen_syntax::{Expectation, expectations};
use serde_json::json;

use super::UnitAuthor;
use super::context::Context;
use super::topic::Topic;
use crate::backend::NOTHING_TO_ADD;
use crate::prompt::render;
use crate::{Backend, Prompt, Question};

const MAX_ITEMS: usize = 20;
const MAX_REJECTIONS: usize = 5;

pub struct Asker<'a> {
    author: &'a UnitAuthor<'a>,
    target: usize,
    described: BTreeMap<String, Description>,
}

impl<'a> Asker<'a> {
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
        // Once some of it runs, the gaps say more than the cases do.
        let cases: Vec<&str> = topic
            .methods()
            .filter(|_| gaps.is_none())
            .flat_map(|it| &it.cases)
            .map(|it| it.description.as_str())
            .take(MAX_ITEMS)
            .collect();
        let rejections =
            rejections.iter().filter(|it| it.target == self.target && it.topic == topic.name).take(MAX_REJECTIONS);
        let is_own = |it: &Expectation| it.method.is_none_or(|method| topic.methods().any(|own| own == method));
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
        let body = json!({
            "technique": technique.name(),
            "advice": advice(technique),
            "subject": topic.method.map_or("the rest of the code below".to_owned(), |it| format!("`{}`", it.name)),
            "class": if test_location.language.is_jvm() { &test_location.class } else { &test_location.file },
            "file": format!("{folder}/{file}"),
            "holder": holder,
            "is_agent": is_agent,
            "language": unit.language,
            "code": context.code(),
            "types": context.types(),
            "test_class": class.as_ref().map(|class| context.test_class(class)),
            "lists": [("Requirements and constraints", json!(rules)), ("Cases", json!(cases)), ("Uncovered", json!(gaps.map(uncovered))), ("Mutants that survive", json!(gaps.map(survivors)))],
            "rejections": rejections.map(|it| json!({"note": it.note.to_string(), "code": it.code})).collect::<Vec<_>>(),
        });
        let prefix = |example: Option<&String>| json!({"habits": conventions.facts, "example": example, "holder": holder, "is_agent": is_agent, "nothing": NOTHING_TO_ADD});
        let prompt = |example| -> Result<Prompt> {
            Ok(Prompt { prefix: render("unit-prefix.md", &prefix(example))?, body: render("unit-method.md", &body)? })
        };
        let whole = prompt(conventions.example.as_ref())?;
        let seed = class.filter(|_| is_agent).map(|class| (file.to_owned(), class.source));
        Ok(Question {
            wants_text: false,
            title: Some(topic.title(unit)),
            name: format!(
                "{}{}{}",
                unit.name.replace(|it: char| !it.is_ascii_alphanumeric(), ""),
                self.target,
                topic.name
            ),
            key: files::digest(format!("{} {} {}", backend.id(), progress[self.target].rounds, whole.whole())),
            lean_prompt: conventions.example.as_ref().map(|_| prompt(None)).transpose()?,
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
    alive.map(|it| format!("line {}: {}", it.line, it.description)).take(MAX_ITEMS).collect()
}
