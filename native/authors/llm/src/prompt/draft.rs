//! What a model is shown of the built-in author's suite: how to call its helpers, and what it has tested.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::Suite;
use antigen_openapi::Operation;
use antigen_openapi::words;
use antigen_syntax::{Class, Member};
use serde_json::{Value, json};

/// These are the same for every API.
const TOOLS: [&str; 7] = ["ApiClient", "Request", "Reply", "Json", "JsonAssert", "Fields", "TestData"];
/// These grow with the spec.
const SHARED: [&str; 3] = ["ApiFixtures", "Bodies", "Schemas"];
const MAX_EXAMPLE_BYTES: usize = 1100;
const MAX_NAMED_TESTS: usize = 60;

#[derive(Default)]
pub struct Draft(BTreeMap<String, Class>);

impl Draft {
    pub fn of(suite: &Suite) -> Self {
        Self(
            suite
                .files
                .values()
                .flat_map(|source| Class::parse(source))
                .map(|class| (class.name.clone(), class))
                .collect(),
        )
    }

    pub fn tools(&self) -> Value {
        TOOLS.iter().filter_map(|name| self.methods(name, |_| true)).collect()
    }

    pub fn facts(&self, resource: &str, operations: &[&Operation]) -> Value {
        let is_about = |test: &&Member| operations.iter().any(|it| test.code.literals.contains(&it.template()));
        let tests_of = |resource: &str| {
            let class = self.0.values().find(|class| class.name.eq_ignore_ascii_case(&format!("{resource}ApiTest")));
            class
                .into_iter()
                .flat_map(Class::tests)
                .filter(|test| is_about(test) && !test.code.names.contains("Disabled"))
        };
        let resources: BTreeSet<String> = operations.iter().map(|operation| words::resource_name(operation)).collect();
        let fixtures = self.0.get(SHARED[0]).into_iter().flat_map(|class| &class.members).filter(is_about);
        let users = resources.iter().flat_map(|resource| tests_of(resource)).chain(fixtures);
        let used: BTreeSet<&String> = users.flat_map(|member| &member.code.names).collect();
        let examples = tests_of(resource).filter(|test| test.code.text.len() <= MAX_EXAMPLE_BYTES);
        json!({
            "helpers": SHARED.iter().filter_map(|name| self.methods(name, |it| used.contains(&it.name))).collect::<Value>(),
            "tests": tests_of(resource).take(MAX_NAMED_TESTS).map(|test| test.name.as_str()).collect::<Value>(),
            "example": examples.max_by_key(|test| test.code.text.matches(".expect(").count() + test.code.text.matches("assertThat").count()).map(|test| &test.code.text),
        })
    }

    /// A method that returns its own class is shown without that type.
    fn methods(&self, class: &str, is_wanted: impl Fn(&Member) -> bool) -> Option<String> {
        let members = self.0.get(class)?.members.iter().filter(|member| is_wanted(member));
        let signatures = members.filter_map(|member| member.signature.as_deref());
        let own_type = format!("{class} ");
        let short: Vec<&str> = signatures.map(|it| it.strip_prefix(&own_type).unwrap_or(it)).collect();
        (!short.is_empty()).then(|| format!("{class}: {}", short.join("; ")))
    }
}
