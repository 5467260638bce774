//! Writes what exploring learned as JUnit 5, RestAssured and AssertJ source.

mod assertions;
mod body;
mod claims;
mod credentials;
mod fixtures;
mod plan_method;
mod requests;
mod source;
mod syntax;
mod test_method;

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::{Result, Suite};
use antigen_openapi::{Operation, Spec, is_xml};

use crate::behaviour::{TestPlan, Topic};
use crate::call::{Call, Expr, OperationId};
use crate::expect::{Catalog, Detail, Rule, views};
use crate::explore::Knowledge;
use crate::run::Exchange;
use crate::samples::{SAMPLE_FILES, TEXT};
use crate::scenario::Scenario;
use crate::{BuiltinSettings, naming, words};
use assertions::SchemaMethods;
use plan_method::Checked;
use requests::Variables;
use source::{Helpers, Method, Sources};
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
    /// The steps that some test gives a body of its own.
    steps_with_body: BTreeSet<OperationId>,
    /// The method of `ApiFixtures` that gives each user's credentials.
    users: Vec<String>,
    token_header: String,
}

/// Also gives each scenario the name of its test, by which feedback refers to it.
pub fn write(settings: &BuiltinSettings, known: &mut Knowledge) -> Result<Suite> {
    name_tests(&settings.spec, known);
    let catalog = Catalog::new(&settings.spec, typical_exchanges(known), settings.live);
    let (spec, (schemas, steps, bodies, steps_with_body, users)) = (&*settings.spec, Default::default());
    let token_header = crate::explore::token_header(&known.templates, &settings.api.auth.main).unwrap_or_default();
    let mut writer =
        Writer { settings, spec, known, catalog, schemas, steps, bodies, steps_with_body, users, token_header };
    let calls = || writer.all_calls().into_iter();
    let helpers = Helpers {
        has_lock: calls().any(|call| call.runs_alone),
        has_disposable: calls().any(|call| writer.needs_disposable_server(call)),
        has_xml: calls().any(|call| writer.operation(call.operation).body.iter().any(|it| is_xml(&it.media_type))),
        has_patches: calls()
            .flat_map(|call| &writer.operation(call.operation).body)
            .any(|it| crate::request::patch::is_json_patch(&it.media_type)),
        has_etags: calls().any(Call::asks_for_etag),
        has_waits: typical_exchanges(known).any(|(_, exchange)| exchange.status == 202),
        files: (SAMPLE_FILES.iter())
            .filter(|file| {
                *file != TEXT && calls().flat_map(|call| &call.body).any(|body| body.holds(&Expr::File(file)))
            })
            .collect(),
    };
    let mut sources = Sources::new(settings, helpers)?;
    writer.name_shared_calls();
    for (name, role, methods) in
        [("Schemas", "schemas", writer.schema_methods()), ("Bodies", "bodies", writer.body_methods())]
    {
        if !methods.is_empty() {
            sources.add_class(name, role, methods)?;
        }
    }
    sources.add_class("ApiFixtures", "fixtures", writer.fixture_methods())?;
    let (mut tests, mut checked) = (Vec::new(), Checked::default());
    for (scenario, views) in known.scenarios.iter().zip(views(settings, known)) {
        tests.push((&scenario.name.0, scenario.call.operation, writer.test(scenario, &views)));
        let runs = scenario.runs.iter().filter(|_| scenario.finding.is_none());
        runs.flat_map(|run| &run.exchanges).for_each(|exchange| _ = checked.add(exchange));
    }
    tests.extend(known.plans.iter().map(|plan| (&plan.name.0, plan.operation, writer.plan_test(plan, &mut checked))));
    tests.sort_by_key(|(_, operation, _)| *operation);
    let mut classes: BTreeMap<&str, Vec<Method>> = BTreeMap::new();
    tests.into_iter().for_each(|(class, _, test)| classes.entry(class).or_default().push(test));
    classes.into_iter().try_for_each(|(name, tests)| sources.add_class(name, "tests", tests))?;
    Ok(sources.suite)
}

/// The exchanges that show what replies look like, each with the number of its run.
fn typical_exchanges(known: &Knowledge) -> impl Iterator<Item = (usize, &Exchange)> {
    let runs = known.scenarios.iter().filter(|it| it.finding.is_none()).flat_map(|it| it.runs.iter().enumerate());
    let of_scenarios = runs.flat_map(|(round, run)| run.exchanges.iter().map(move |it| (round, &**it)));
    let of_plans = known.plans.iter().flat_map(|plan| {
        let is_whole = plan.finding.is_none() && plan.topic != Topic::ChosenFields;
        plan.runs.iter().enumerate().flat_map(move |(round, run)| {
            let steps = plan.steps.iter().zip(&run.exchanges);
            steps
                .filter(move |(step, _)| step.is_set_up || is_whole && step.walk.is_none())
                .map(move |(_, it)| (round, &**it))
        })
    });
    of_scenarios.chain(of_plans)
}

pub fn name_tests(spec: &Spec, known: &mut Knowledge) {
    // Keyed without case, since two files may not differ by that alone.
    let mut classes: BTreeMap<String, (String, Scope)> = BTreeMap::new();
    let mut name = |operation: &Operation, behaviour: &str| {
        let resource = words::resource_name(operation);
        let (class, scope) = classes.entry(resource.to_lowercase()).or_insert_with(|| (resource, Scope::of_methods()));
        (format!("{class}ApiTest"), claim_for(scope, behaviour, operation))
    };
    for scenario in &mut known.scenarios {
        let operation = &spec.operations[scenario.call.operation];
        scenario.name = name(operation, &naming::behaviour(&naming::command(operation), &scenario.purpose));
    }
    for plan in &mut known.plans {
        plan.name = name(&spec.operations[plan.operation], &plan.title);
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

    /// All that a test sends, with its set-up and its clean-up.
    fn calls_of(&self, scenario: &'a Scenario) -> Vec<&'a Call> {
        let templates = &self.known.templates;
        let set_up = templates.set_up(&scenario.call).into_iter().map(|step| templates.call(step));
        let own = [&scenario.call].into_iter().chain(scenario.follow_up.iter().map(|follow_up| &follow_up.call));
        let with_clean_up = |call: &'a Call| [call].into_iter().chain(templates.clean_ups.get(&call.operation));
        set_up.chain(own).flat_map(with_clean_up).collect()
    }

    fn calls_of_plan(&self, plan: &'a TestPlan) -> Vec<&'a Call> {
        let calls = plan.steps.iter().map(|step| &step.call);
        calls.flat_map(|call| [call].into_iter().chain(self.known.templates.clean_ups.get(&call.operation))).collect()
    }

    fn all_calls(&self) -> Vec<&'a Call> {
        let of_plans = self.known.plans.iter().flat_map(|plan| self.calls_of_plan(plan));
        self.known.scenarios.iter().flat_map(|scenario| self.calls_of(scenario)).chain(of_plans).collect()
    }

    /// The first lines of a test that makes these calls.
    fn precautions(&self, calls: &[&Call]) -> Vec<String> {
        let disposable =
            calls.iter().any(|call| self.needs_disposable_server(call)).then_some("assumeDisposableServer();");
        let alone = calls.iter().any(|call| call.runs_alone).then_some("runAlone();");
        disposable.into_iter().chain(alone).map(str::to_owned).collect()
    }

    fn variables(&self) -> Variables<'_> {
        Variables { users: &self.users, token_header: &self.token_header, ..Variables::default() }
    }

    /// `allow` speaks of the operation, wherever it runs. `disposable` speaks of one server.
    fn needs_disposable_server(&self, call: &Call) -> bool {
        let operation = self.operation(call.operation);
        call.is_permitted && !self.settings.api.allowed.matches(&operation.method, &operation.path)
    }

    fn name_shared_calls(&mut self) {
        let (templates, scenarios) = (&self.known.templates, &self.known.scenarios);
        let planned = || self.known.plans.iter().flat_map(|plan| &plan.steps);
        let mut steps: BTreeSet<OperationId> =
            scenarios.iter().flat_map(|scenario| templates.set_up(&scenario.call)).collect();
        steps.extend(planned().filter(|step| step.is_set_up).map(|step| step.call.operation));
        let has_own_body = |step: &&crate::behaviour::Step| step.is_set_up && step.changes != Some(Vec::new());
        self.steps_with_body = planned().filter(has_own_body).map(|step| step.call.operation).collect();
        let with_fields = scenarios.iter().flat_map(|scenario| templates.earlier_fields(&scenario.call));
        self.steps_with_body.extend(with_fields.map(|field| field.operation));
        let mut scope = Scope::of_methods();
        let names = scenarios.iter().map(|it| &it.name).chain(self.known.plans.iter().map(|it| &it.name));
        names.for_each(|(_, method)| scope.reserve(method));
        let names = self.known.accounts.iter().map(|account| account.name(&self.settings.api.auth));
        self.users = names.map(|name| scope.claim(&[&name, &format!("{name} user")])).collect();
        self.users.iter().for_each(|user| scope.reserve(&credentials::method_of(user)));
        let mut senders: BTreeMap<OperationId, usize> = steps.iter().map(|&id| (id, 1)).collect();
        for id in steps {
            self.steps.insert(id, claim_for(&mut scope, &naming::command(self.operation(id)), self.operation(id)));
        }
        self.steps_with_body.iter().for_each(|&id| *senders.entry(id).or_default() += 1);
        let senders_of_valid_body = scenarios.iter().filter(|scenario| self.starts_from_valid_body(scenario));
        senders_of_valid_body.for_each(|scenario| *senders.entry(scenario.call.operation).or_default() += 1);
        let starts_from_it =
            planned().filter(|step| step.changes.as_ref().is_some_and(|it| !step.is_set_up || !it.is_empty()));
        starts_from_it.for_each(|step| *senders.entry(step.call.operation).or_default() += 1);
        let mut scope = Scope::of_methods();
        for (id, _) in senders.into_iter().filter(|(_, count)| *count > 1) {
            if matches!(&templates.call(id).body, Some(Expr::Object(members)) if !members.is_empty()) {
                let phrase = format!("to {}", naming::command(self.operation(id)));
                self.bodies.insert(id, claim_for(&mut scope, &phrase, self.operation(id)));
            }
        }
    }

    fn starts_from_valid_body(&self, scenario: &Scenario) -> bool {
        let template = self.known.templates.reached.get(&scenario.call.operation);
        template.is_some_and(|template| !scenario.changes.is_empty() || template.call.body == scenario.call.body)
    }

    fn schema_methods(&mut self) -> Vec<Method> {
        let answers = typical_exchanges(self.known).map(|(_, exchange)| (exchange.operation, exchange.status));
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
        let clean_up = self.known.templates.clean_ups.get(&call.operation);
        let links: Vec<_> = call.links().into_iter().chain(clean_up.into_iter().flat_map(Call::links)).collect();
        let set_up = self.known.templates.set_up(call).into_iter();
        set_up.filter(|earlier| links.iter().any(|link| link.operation == *earlier)).collect()
    }

    /// The same, for a step that is given its body.
    fn arguments_beside_body(&self, id: OperationId) -> Vec<OperationId> {
        let call = self.known.templates.call(id);
        self.arguments(&Call { body: None, after: self.known.templates.set_up(call), ..call.clone() })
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
            _ if self.known.templates.is_login(call.operation) => ("session", "login"),
            "GET" if is_plural => (collection.as_str(), "listing"),
            "GET" => (schema.unwrap_or(&thing).as_str(), "fetched"),
            "DELETE" => ("deleted", "reply"),
            _ if self.known.templates.operation_index.only_reads(call.operation) => ("found", "reply"),
            "POST" if is_plural => (thing.as_str(), "created"),
            _ => (schema.unwrap_or(&thing).as_str(), "updated"),
        };
        scope.claim(&[noun, state, &format!("{state} {noun}")])
    }
}
