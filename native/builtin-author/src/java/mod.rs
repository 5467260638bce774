//! Writes what exploring learned as JUnit 5, RestAssured and AssertJ source.

mod assertions;
mod claims;
mod credentials;
mod fixtures;
mod naming;
mod requests;
mod source;
mod syntax;
mod test_method;

use std::collections::{BTreeMap, BTreeSet};

use antigen_engine::{Result, Suite};
use antigen_openapi::{Operation, Spec};

use crate::BuiltinSettings;
use crate::call::{Call, Expr, OperationId};
use crate::expect::{Catalog, Detail, Rule, views};
use crate::explore::Knowledge;
use crate::scenario::Scenario;
use crate::words;
use assertions::SchemaMethods;
use source::{Method, Sources};
use syntax::Scope;

struct Writer<'a> {
    settings: &'a BuiltinSettings,
    spec: &'a Spec,
    known: &'a Knowledge,
    catalog: Catalog<'a>,
    schemas: SchemaMethods,
    /// The method of `ApiFixtures` for each call that is set-up to some test.
    steps: BTreeMap<OperationId, String>,
    /// The method of `Bodies` for each body that is sent from more than one place.
    bodies: BTreeMap<OperationId, String>,
}

/// Also gives each scenario the name of its test, by which feedback refers to it.
pub fn write(settings: &BuiltinSettings, known: &mut Knowledge) -> Result<Suite> {
    name_tests(&settings.spec, &mut known.scenarios);
    let observed: Vec<&Scenario> = known.scenarios.iter().filter(|scenario| scenario.finding.is_none()).collect();
    let catalog = Catalog::new(&settings.spec, &observed, settings.live);
    let (spec, schemas, steps, bodies) = (&*settings.spec, BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let mut writer = Writer { settings, spec, known, catalog, schemas, steps, bodies };
    let mut sources = Sources::new(settings, known.scenarios.iter().any(|scenario| scenario.call.guard.is_some()))?;
    writer.name_shared_calls();
    for (name, role, methods) in
        [("Schemas", "schemas", writer.schema_methods()), ("Bodies", "bodies", writer.body_methods())]
    {
        if !methods.is_empty() {
            sources.add_class(name, role, methods)?;
        }
    }
    sources.add_class("ApiFixtures", "fixtures", writer.fixture_methods())?;
    let mut classes: BTreeMap<&str, Vec<Method>> = BTreeMap::new();
    for (scenario, views) in known.scenarios.iter().zip(views(settings, known)) {
        classes.entry(&scenario.name.0).or_default().push(writer.test(scenario, &views));
    }
    classes.into_iter().try_for_each(|(name, tests)| sources.add_class(name, "tests", tests))?;
    Ok(sources.suite)
}

/// What the name of the class with an operation's tests begins with: `User`.
pub fn resource_of(operation: &Operation) -> String {
    syntax::pascal_case(&syntax::camel_case(&words::resource(operation)))
}

pub fn name_tests(spec: &Spec, scenarios: &mut [Scenario]) {
    // Keyed without case, since two files may not differ by that alone.
    let mut classes: BTreeMap<String, (String, Scope)> = BTreeMap::new();
    for scenario in scenarios {
        let operation = &spec.operations[scenario.call.operation];
        let resource = resource_of(operation);
        let (class, scope) = classes.entry(resource.to_lowercase()).or_insert_with(|| (resource, Scope::of_methods()));
        let behaviour = naming::behaviour(&naming::command(operation), &scenario.purpose);
        scenario.name = (format!("{class}ApiTest"), claim_for(scope, &behaviour, operation));
    }
}

fn claim_for(scope: &mut Scope, phrase: &str, operation: &Operation) -> String {
    let choices: Vec<String> = naming::distinctions(operation).iter().map(|tail| format!("{phrase} {tail}")).collect();
    scope.claim(&choices.iter().map(String::as_str).collect::<Vec<_>>())
}

impl<'a> Writer<'a> {
    fn operation(&self, id: OperationId) -> &'a Operation {
        &self.spec.operations[id]
    }

    fn name_shared_calls(&mut self) {
        let (recipes, scenarios) = (&self.known.recipes, &self.known.scenarios);
        let steps: BTreeSet<OperationId> =
            scenarios.iter().flat_map(|scenario| recipes.set_up(&scenario.call)).collect();
        let mut scope = Scope::of_methods();
        scenarios.iter().for_each(|scenario| scope.reserve(&scenario.name.1));
        let mut senders: BTreeMap<OperationId, usize> = steps.iter().map(|&id| (id, 1)).collect();
        for id in steps {
            self.steps.insert(id, claim_for(&mut scope, &naming::command(self.operation(id)), self.operation(id)));
        }
        let senders_of_valid_body = scenarios.iter().filter(|scenario| self.starts_from_valid_body(scenario));
        senders_of_valid_body.for_each(|scenario| *senders.entry(scenario.call.operation).or_default() += 1);
        let mut scope = Scope::of_methods();
        for (id, _) in senders.into_iter().filter(|(_, count)| *count > 1) {
            if matches!(&recipes.call(id).body, Some(Expr::Object(members)) if !members.is_empty()) {
                let phrase = format!("to {}", naming::command(self.operation(id)));
                self.bodies.insert(id, claim_for(&mut scope, &phrase, self.operation(id)));
            }
        }
    }

    fn starts_from_valid_body(&self, scenario: &Scenario) -> bool {
        let recipe = self.known.recipes.reached.get(&scenario.call.operation);
        recipe.is_some_and(|recipe| !scenario.changes.is_empty() || recipe.call.body == scenario.call.body)
    }

    fn schema_methods(&mut self) -> Vec<Method> {
        let runs = self
            .known
            .scenarios
            .iter()
            .filter(|scenario| scenario.finding.is_none())
            .flat_map(|scenario| scenario.runs.first());
        let answers = runs.flat_map(|run| &run.exchanges).map(|exchange| (exchange.operation, exchange.status));
        let mut schemas = self.catalog.schemas(answers.collect::<BTreeSet<_>>().into_iter());
        let asserts = |rule: &Rule| !rule.types.is_empty() || !rule.optional;
        schemas.retain(|_, checks| checks.iter().any(|check| asserts(&check.rule)));
        let mut scope = Scope::of_methods();
        for name in schemas.keys() {
            let full = name.split('\0').next().unwrap_or_default();
            let short = full.rsplit('.').next().unwrap_or_default();
            self.schemas.insert(name.clone(), scope.claim(&[short, full, &format!("{short} schema")]));
        }
        let method = |(name, checks): (&String, &Vec<_>)| {
            let name = &self.schemas[name];
            let variable = Scope::of_variables().claim(&[&naming::last_word(name), "json"]);
            let lines = assertions::checks(&variable, checks, &self.schemas);
            Method { signature: format!("static void {name}(Json {variable})"), lines, ..Method::default() }
        };
        let mut methods: Vec<Method> = schemas.iter().map(method).collect();
        methods.sort_by(|one, other| one.signature.cmp(&other.signature));
        methods
    }

    /// The calls whose replies a step takes as arguments, in the order in which they are made.
    fn arguments(&self, call: &Call) -> Vec<OperationId> {
        let clean_up = self.known.recipes.clean_ups.get(&call.operation);
        let links: Vec<_> = call.links().into_iter().chain(clean_up.into_iter().flat_map(Call::links)).collect();
        let set_up = self.known.recipes.set_up(call).into_iter();
        set_up.filter(|earlier| links.iter().any(|link| link.operation == *earlier)).collect()
    }

    /// Names the variable for a call's reply after what it holds.
    fn claim_variable(&self, scope: &mut Scope, call: &Call, status: u16) -> String {
        let operation = self.operation(call.operation);
        let common = self.catalog.common((call.operation, status));
        let schema =
            common.checks.first().filter(|check| check.path.is_root()).and_then(|check| match &check.rule.detail {
                Some(Detail::Schema(name)) => self.schemas.get(name).filter(|name| words::split(name).len() == 1),
                _ => None,
            });
        let (thing, collection) = (naming::thing(operation), naming::collection(operation));
        let is_plural = words::singular(&collection) != collection && !words::ends_in_parameter(&operation.path);
        let (noun, state) = match operation.method.as_str() {
            _ if status >= 300 => ("error", "refusal"),
            _ if self.known.recipes.is_login(call.operation) => ("session", "login"),
            "GET" if is_plural => (collection.as_str(), "listing"),
            "GET" => (schema.unwrap_or(&thing).as_str(), "fetched"),
            "DELETE" => ("deleted", "reply"),
            _ if self.known.recipes.atlas.only_reads(call.operation) => ("found", "reply"),
            "POST" if is_plural => (thing.as_str(), "created"),
            _ => (schema.unwrap_or(&thing).as_str(), "updated"),
        };
        scope.claim(&[noun, state, &format!("{state} {noun}")])
    }
}
