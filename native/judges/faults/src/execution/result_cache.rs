//! The outcomes of earlier runs. One is reused until its test, a file that the tests read, or the shape of a reply
//! changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::SystemTime;

use antigen_base::{Result, files};
use antigen_runner::{Input, Runner};
use serde::{Deserialize, Serialize};

use super::{TestCase, TestOutcome, TestResult};
use crate::body::{Fault, Outline};
use crate::json::{Node, Value};
use crate::plan::Plan;
use crate::traffic::{Recording, media_type};

/// A cache: one of another version is ignored.
const VERSION: u32 = 2;
/// A larger file is known by its length and time.
const MAX_DIGESTED_BYTES: u64 = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
struct File {
    version: u32,
    /// Each with its state. They hold for all tests, since a library may read a file once and keep it.
    inputs: Vec<(Input, String)>,
    /// By the test's id.
    tests: BTreeMap<String, Entry>,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// A digest of all that the outcomes depend on.
    key: String,
    #[serde(rename = "findings")]
    outcomes: HashMap<String, TestOutcome>,
}

pub struct ResultCache {
    /// By test case. `None` for one whose runs depend on more than is known.
    entries: Vec<Option<Entry>>,
    /// Of the tests that are no part of this run.
    others: BTreeMap<String, Entry>,
    /// Those of the earlier runs.
    inputs: Vec<Input>,
    opened: SystemTime,
}

impl ResultCache {
    /// With no `file`, nothing is recalled.
    pub fn open(
        file: Option<&Path>,
        runner: &dyn Runner,
        recording: &Recording,
        plan: &Plan,
        test_cases: &[TestCase],
    ) -> Self {
        let stored = file.and_then(|file| serde_json::from_slice::<File>(&std::fs::read(file).ok()?).ok());
        let is_current = |stored: &File| {
            stored.version == VERSION && stored.inputs.iter().all(|(input, state)| state_of(input) == *state)
        };
        let File { tests: mut others, inputs, .. } = stored.filter(is_current).unwrap_or_default();
        let tests: Vec<_> = test_cases.iter().map(|test_case| &recording.nodes[test_case.node].test).collect();
        let mut shapes: HashMap<usize, String> = HashMap::new();
        let has_side_effects = recording.has_side_effects();
        let entry = |(test_case, fingerprint): (&TestCase, Option<String>)| {
            let earlier = others.remove(test_case.id());
            let fingerprint = fingerprint.filter(|_| !test_case.is_live && !has_side_effects)?;
            let shape =
                |exchange| shapes.entry(exchange).or_insert_with(|| shape_of(exchange, recording, plan)).clone();
            let mut replies: Vec<String> = test_case.exchanges().into_iter().map(shape).collect();
            // How often a test polls is a matter of chance.
            replies.dedup();
            let key =
                files::digest(format!("{} {fingerprint} {:?} {replies:?}", env!("CARGO_PKG_VERSION"), test_case.ids));
            Some(earlier.filter(|earlier| earlier.key == key).unwrap_or(Entry { key, outcomes: HashMap::new() }))
        };
        let entries = test_cases.iter().zip(runner.fingerprints(&tests)).map(entry).collect();
        Self {
            entries,
            others,
            inputs: inputs.into_iter().map(|(input, _)| input).collect(),
            opened: SystemTime::now(),
        }
    }

    pub fn recall(&self, test_case: usize, fault: &Fault) -> Option<TestOutcome> {
        let outcomes = &self.entries[test_case].as_ref()?.outcomes;
        if outcomes.is_empty() { None } else { outcomes.get(&name_of(fault)).cloned() }
    }

    pub fn save(
        &mut self,
        file: &Path,
        runner: &dyn Runner,
        plan: &Plan,
        test_cases: &[TestCase],
        test_results: &[Vec<TestResult>],
    ) -> Result<()> {
        for (planned, results) in plan.faults.iter().zip(test_results) {
            for TestResult { test_case, outcome, .. } in results.iter().filter(|it| !it.is_reused) {
                if let (Some(entry), TestOutcome::Caught(_) | TestOutcome::Missed) =
                    (&mut self.entries[*test_case], outcome)
                {
                    entry.outcomes.insert(name_of(&planned.fault), outcome.clone());
                }
            }
        }
        let fit = test_cases.iter().zip(&self.entries).filter(|(test_case, _)| test_case.unfit().is_none());
        let own = fit.filter_map(|(test_case, entry)| Some((test_case.id(), entry.as_ref()?)));
        let tests: BTreeMap<&str, &Entry> =
            self.others.iter().map(|(id, entry)| (id.as_str(), entry)).chain(own).collect();
        let tests = serde_json::to_string(&tests).unwrap_or_default();
        let inputs: BTreeSet<Input> = self.inputs.iter().cloned().chain(runner.inputs()).collect();
        let state = |input: &Input| {
            let modified =
                input.path.metadata().ok().filter(|it| input.is_read && it.is_file()).and_then(|it| it.modified().ok());
            // The tests may have seen a file that was edited during the run in either state.
            let is_edited = modified.is_some_and(|time| (self.opened..=SystemTime::now()).contains(&time));
            if is_edited { "edited".to_owned() } else { state_of(input) }
        };
        let inputs = serde_json::to_string(&inputs.iter().map(|it| (it, state(it))).collect::<Vec<_>>());
        // A file whose name is no text cannot be stored, and then the cache is not read again.
        let inputs = inputs.unwrap_or_default();
        files::write(file, format!(r#"{{"version":{VERSION},"inputs":{inputs},"tests":{tests}}}"#))
    }
}

fn state_of(Input { path, is_read }: &Input) -> String {
    match path.metadata() {
        Err(_) => "absent".to_owned(),
        Ok(found) if *is_read && found.is_dir() => {
            let names = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name());
            files::digest(format!("{:?}", names.collect::<BTreeSet<_>>()))
        }
        Ok(found) if *is_read && found.is_file() && found.len() <= MAX_DIGESTED_BYTES => {
            files::digest(std::fs::read(path).unwrap_or_default())
        }
        Ok(found) if *is_read && found.is_file() => format!("{} {:?}", found.len(), found.modified().ok()),
        Ok(found) if found.is_file() && found.len() == 0 => "empty".to_owned(),
        Ok(_) => "present".to_owned(),
    }
}

/// The spec and the invariants decide which value a fault puts in.
fn name_of(fault: &Fault) -> String {
    files::digest(format!("{} {:?} {:?}", fault.id(), fault.contract(), fault.violation))[..32].to_owned()
}

fn shape_of(exchange: usize, recording: &Recording, plan: &Plan) -> String {
    let (reply, class) = (&recording.exchanges[exchange].reply, &plan.catalog.classes[exchange]);
    let outline = class.as_ref().and_then(|class| plan.catalog.outlines.get(class));
    let body = reply
        .json()
        .map_or_else(|| reply.body.is_empty().to_string(), |body| shape(&body.root, outline.map(|it| &**it)));
    files::digest(format!("{class:?} {} {} {body}", reply.status, media_type(&reply.headers)))
}

/// Keys, types and what is empty. Of a list, whether it has none, one or more, and each shape among its elements.
fn shape(node: &Node, outline: Option<&Outline>) -> String {
    match &node.value {
        Value::Object(members) => {
            let member = |it: &crate::json::Member| {
                let step = outline.map_or_else(|| it.key.clone(), |outline| format!("{:?}", outline.step_to(&it.key)));
                (step, shape(&it.node, outline.and_then(|outline| outline.member(&it.key))))
            };
            format!(
                "{{{}}}",
                members
                    .iter()
                    .map(member)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .map(|(key, it)| format!("{key}:{it},"))
                    .collect::<String>()
            )
        }
        Value::Array(elements) => {
            let shapes: BTreeSet<String> =
                elements.iter().map(|it| shape(it, outline.and_then(Outline::elements))).collect();
            format!("[{}{}]", elements.len().min(2), shapes.into_iter().collect::<String>())
        }
        Value::String(text) if text.is_empty() => "e".to_owned(),
        Value::String(_) => "s".to_owned(),
        Value::Number => "n".to_owned(),
        Value::Boolean => "b".to_owned(),
        Value::Null => "0".to_owned(),
    }
}
