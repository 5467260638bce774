//! What a model is shown of the built-in author's suite: how to call its helpers, and what it has tested.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::{Suite, pattern};
use antigen_openapi::Operation;
use antigen_openapi::words;
use antigen_runner::SuiteStyle;
use antigen_syntax::{Member, Role, SuiteFile};
use serde_json::{Value, json};

/// These are the same for every API. A suite has those of its language.
const TOOLS: [&str; 7] = ["ApiTestBase", "ApiAssertions", "JsonBody", "RandomData", "client", "checks", "data"];
/// These grow with the spec.
const STEPS: [&str; 2] = ["ApiSteps", "steps"];
const BODIES: [&str; 2] = ["RequestBodies", "bodies"];
const MAX_EXAMPLE_BYTES: usize = 1100;
const MAX_NAMED_TESTS: usize = 60;

#[derive(Default)]
pub struct Draft {
    style: SuiteStyle,
    /// By the file's name.
    files: BTreeMap<String, SuiteFile>,
    schemas: BTreeSet<String>,
}

impl Draft {
    pub fn of(suite: &Suite, style: &SuiteStyle) -> Self {
        let read = |(name, source): (&String, &String)| {
            Some((name.clone(), SuiteFile::read(name, source).into_iter().next()?))
        };
        let schema = |file: &String| Some(file.strip_prefix("schemas/")?.strip_suffix(".json")?.to_owned());
        Self {
            style: style.clone(),
            files: suite.files.iter().filter_map(read).collect(),
            schemas: suite.files.keys().filter_map(schema).collect(),
        }
    }

    pub fn tools(&self) -> Value {
        // These checks need the folder of schemas.
        let usable = TOOLS.iter().filter(|name| **name != "checks" || !self.schemas.is_empty());
        usable.filter_map(|name| self.signatures(name, |it| it.role == Role::Helper || it.name == "api")).collect()
    }

    pub fn facts(&self, resource: &str, operations: &[&Operation]) -> Value {
        let paths: BTreeSet<String> = operations.iter().map(|it| without_names(&it.template())).collect();
        let is_about = |test: &&Member| test.code.literals.iter().any(|it| paths.contains(&without_names(it)));
        let tests_of = |resource: &str| {
            let name = self.style.test_file(resource, "Api");
            let files = self.files.iter().filter(move |(file, _)| file.eq_ignore_ascii_case(&name));
            files.flat_map(|(_, file)| file.tests()).filter(|test| is_about(test) && !test.is_disabled())
        };
        let resources: BTreeSet<String> = operations.iter().map(|operation| words::resource_name(operation)).collect();
        let steps = STEPS.iter().filter_map(|name| self.helper_file(name)).flat_map(|it| &it.members).filter(is_about);
        let users: Vec<&Member> = resources.iter().flat_map(|resource| tests_of(resource)).chain(steps).collect();
        let is_used = |helper: &Member| users.iter().any(|user| user.code.names.contains(&helper.name));
        let mut helpers: Vec<String> =
            STEPS.iter().chain(&BODIES).filter_map(|it| self.signatures(it, is_used)).collect();
        let schemas = self.schemas.iter().filter(|name| users.iter().any(|user| user.code.literals.contains(name)));
        let schemas: Vec<&str> = schemas.map(String::as_str).collect();
        helpers.extend((!schemas.is_empty()).then(|| format!("Schemas, by name: {}", schemas.join(", "))));
        let examples = tests_of(resource).filter(|test| test.code.text.len() <= MAX_EXAMPLE_BYTES);
        let checks = |test: &&Member| pattern!(r"assert|expect|\.then\(\)|\.body\(").find_iter(&test.code.text).count();
        json!({
            "helpers": helpers,
            "tests": tests_of(resource).take(MAX_NAMED_TESTS).map(|test| test.name.as_str()).collect::<Value>(),
            "example": examples.max_by_key(checks).map(|test| &test.code.text),
        })
    }

    fn helper_file(&self, name: &str) -> Option<&SuiteFile> {
        self.files.get(&format!("{name}.{}", self.style.language().extension()))
    }

    fn signatures(&self, name: &str, is_wanted: impl Fn(&Member) -> bool) -> Option<String> {
        let members = self.helper_file(name)?.members.iter().filter(|member| is_wanted(member));
        let signatures: Vec<&str> =
            members.filter_map(|it| it.signature.as_deref()).map(|it| it.trim_start_matches("protected ")).collect();
        // These skip the test, or are called for it.
        let unwanted = pattern!(r"; (async |void )?(assume\w+|clean_?[uU]p)\([^;}]*[^;} ]");
        (!signatures.is_empty())
            .then(|| unwanted.replace_all(&format!("{name}: {}", signatures.join("; ")), "").into_owned())
    }
}

/// A path, whatever fills its parameters.
fn without_names(path: &str) -> String {
    pattern!(r#"^f"|\$?\{[^}]*\}"#).replace_all(path, "").into_owned()
}
