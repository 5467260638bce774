//! Turns what exploring learned into tests, steps and schemas. Nothing here knows a language's syntax.

mod assertions;
mod checked;
mod claims;
mod credentials;
pub mod model;
pub mod names;
mod plan_test;
mod requests;
mod scenario_test;
mod schemas;
mod steps;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use antigen_base::Layout;
use antigen_openapi::{Operation, Spec};

use crate::behaviour::{TestPlan, Topic};
use crate::call::{Call, Expr, OperationId, SetUpCall};
use crate::claims::views;
use crate::expect::{Catalog, Detail};
use crate::explore::Knowledge;
use crate::run::Exchange;
use crate::scenario::{Bug, Purpose, Scenario, TestId};
use crate::value::last_name;
use crate::{BuiltinSettings, naming, words};
use checked::Checked;
use model::{Edit, Statement, SuiteModel, Test};
use names::Scope;
use requests::Block;
use schemas::Schemas;

/// What the shape of a suite takes from its language.
pub trait Conventions {
    /// Spells the names of functions and variables, and knows those that are taken.
    fn scope(&self) -> Scope;

    /// A test's name, from one in camelCase.
    fn test_spelling(&self) -> names::Spelling;

    /// Whether two functions may share a name.
    fn has_overloads(&self) -> bool {
        false
    }

    /// Whether one expression can give a body with these edits.
    fn can_change_in_place(&self, edits: &[Edit]) -> bool {
        edits.iter().all(|(keys, value)| keys.len() == 1 && value.is_some())
    }
}

struct Builder<'a> {
    settings: &'a BuiltinSettings,
    conventions: &'a dyn Conventions,
    spec: &'a Spec,
    known: &'a Knowledge,
    catalog: Catalog<'a>,
    schemas: RefCell<Schemas>,
    /// The names that a variable may have.
    variables: Scope,
    /// The step for each call that is set-up to some test.
    steps: BTreeMap<OperationId, String>,
    /// The function for each body that is sent from more than one place.
    bodies: BTreeMap<OperationId, String>,
    /// The second form of each step that some test gives a body of its own.
    steps_with_body: BTreeMap<OperationId, String>,
    /// The step that gives each user's credentials.
    users: Vec<String>,
    token_header: String,
    /// The operations that the server redirects to their path with or without a slash.
    redirected: BTreeSet<OperationId>,
}

/// Also gives each scenario the name of its test, by which feedback refers to it.
pub fn build(settings: &BuiltinSettings, known: &mut Knowledge, conventions: &dyn Conventions) -> SuiteModel {
    name_tests(settings, known, conventions);
    let catalog = Catalog::new(&settings.spec, typical_exchanges(known), settings.live);
    let answers = typical_exchanges(known).map(|(_, exchange)| (exchange.operation, exchange.status));
    let schemas = Schemas::of(catalog.schemas(answers.collect::<BTreeSet<_>>().into_iter())).into();
    let samples = known.templates.reached.values().map(|it| &*it.sample).chain(typical_exchanges(known).map(|it| it.1));
    let mut builder = Builder {
        settings,
        conventions,
        spec: &settings.spec,
        known,
        catalog,
        schemas,
        variables: conventions.scope(),
        steps: BTreeMap::new(),
        bodies: BTreeMap::new(),
        steps_with_body: BTreeMap::new(),
        users: Vec::new(),
        token_header: crate::explore::token_header(&known.templates, &settings.api.auth.main).unwrap_or_default(),
        redirected: samples.filter(|it| it.was_redirected).map(|it| it.operation).collect(),
    };
    builder.name_shared_calls();
    let (steps, bodies) = (builder.step_functions(), builder.body_functions());
    let (mut all, mut checked) = (Vec::new(), Checked::by(&known.scenarios));
    for (scenario, views) in known.scenarios.iter().zip(views(settings, known)) {
        all.push((&scenario.name, scenario.call.operation, builder.scenario_test(scenario, &views, &mut checked)));
    }
    all.extend(known.plans.iter().map(|plan| (&plan.name, plan.operation, builder.plan_test(plan, &mut checked))));
    all.sort_by_key(|(_, operation, _)| *operation);
    let mut tests: BTreeMap<String, Vec<Test>> = BTreeMap::new();
    for (id, _, test) in all.into_iter().filter(|(id, ..)| !id.is_left_to_people) {
        tests.entry(id.file.clone()).or_default().push(test);
    }
    let has_waits = typical_exchanges(known).any(|(_, exchange)| exchange.status == 202);
    SuiteModel { tests, steps, bodies, schemas: builder.schemas.into_inner().into_used(), has_waits }
}

/// The exchanges that show what replies look like, each with the number of its run.
fn typical_exchanges(known: &Knowledge) -> impl Iterator<Item = (usize, &Exchange)> {
    let runs = known.scenarios.iter().filter(|it| it.finding.is_none()).flat_map(|it| it.runs.iter().enumerate());
    let of_scenarios = runs.flat_map(|(round, run)| run.exchanges.iter().map(move |it| (round, &**it)));
    let of_plans = known.plans.iter().flat_map(|plan| {
        let is_whole = plan.finding.is_none() && plan.topic != Topic::ChosenFields;
        plan.runs.iter().enumerate().flat_map(move |(round, run)| {
            let steps = plan.steps.iter().zip(&run.exchanges);
            let single = steps.filter(move |(step, _)| step.is_set_up || is_whole && step.walk.is_none());
            let pages = run.exchanges.iter().filter(move |_| is_whole && plan.topic == Topic::FullEntry);
            single.map(|(_, it)| it).chain(pages.flat_map(|it| &it.pages)).map(move |it| (round, &**it))
        })
    });
    of_scenarios.chain(of_plans)
}

pub fn name_tests(settings: &BuiltinSettings, known: &mut Knowledge, conventions: &dyn Conventions) {
    let BuiltinSettings { spec, style, output, package, .. } = settings;
    let layout = Layout {
        project: Default::default(),
        output: output.clone(),
        package: package.clone(),
        work: Default::default(),
    };
    let empty = conventions.scope().spelled(conventions.test_spelling());
    // Keyed without case, since two files may not differ by that alone.
    let mut files: BTreeMap<String, (String, Scope)> = BTreeMap::new();
    let mut name = |operation: &Operation, behaviour: &str| {
        let resource = words::resource_name(operation);
        let (resource, scope) = files.entry(resource.to_lowercase()).or_insert_with(|| (resource, empty.clone()));
        let (usual, member) = (style.test_file(resource, "Api"), claim_for(scope, behaviour, operation));
        let older = style.older_files.get(&usual);
        let file = if older.is_some() { style.test_file(&format!("More{resource}"), "Api") } else { usual };
        let is_left_to_people = older.is_some_and(|tests| tests.contains(&member));
        TestId { name: antigen_runner::test_name(&layout, &file, &member), file, is_left_to_people }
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

impl<'a> Builder<'a> {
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

    fn test(&self, id: &TestId, bug: Option<&Bug>, calls: &[&Call], all: Vec<Statement>) -> Test {
        // The proof that a thing is the test's own may be among its claims too.
        let is_new = |(at, it): &(usize, &Statement)| !matches!(it, Statement::Assert(..)) || !all[..*at].contains(it);
        let statements = all.iter().enumerate().filter(is_new).map(|(_, it)| it.clone()).collect();
        Test {
            name: id.name.method.clone(),
            bug: bug.map(|bug| bug.summary.clone()),
            needs_disposable_server: calls.iter().any(|call| self.needs_disposable_server(call)),
            runs_alone: calls.iter().any(|call| call.runs_alone),
            statements,
        }
    }

    /// Whether a word tells a refusal of that field from the refusals of the others.
    fn tells_refusals_apart(&self, name: &str, status: u16) -> bool {
        let of_other_field =
            |it: &&Scenario| matches!(&it.purpose, Purpose::Rejects(input) if last_name(&input.change.keys) != name);
        let refusals = self
            .known
            .scenarios
            .iter()
            .filter(of_other_field)
            .filter_map(|it| it.runs.first()?.exchanges.get(it.position()));
        let mut others = refusals.filter(|it| it.status == status).peekable();
        others.peek().is_none() || others.any(|it| !it.text.contains(name))
    }

    fn block(&self) -> Block {
        Block::new(self.variables.clone())
    }

    /// A name of Antigen's own choice, which is never taken.
    fn spell(&self, name: &str) -> String {
        self.variables.spell(name)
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
        let mut with_body: BTreeSet<OperationId> =
            planned().filter(has_own_body).map(|step| step.call.operation).collect();
        let with_fields = scenarios.iter().flat_map(|scenario| templates.earlier_fields(&scenario.call));
        with_body.extend(with_fields.map(|field| field.operation));
        let mut scope = self.conventions.scope();
        let own = [credentials::USE_CREDENTIALS, credentials::USE_STRANGERS_CREDENTIALS, steps::SIGN_UP_AND_LOG_IN];
        own.iter().for_each(|name| scope.reserve(&self.spell(name)));
        let names = scenarios.iter().map(|it| &it.name).chain(self.known.plans.iter().map(|it| &it.name));
        names.for_each(|id| scope.reserve(&id.name.method));
        let names = self.known.accounts.iter().map(|account| account.name(&self.settings.api.auth));
        self.users = names.map(|name| scope.claim(&[&name, &format!("{name} user")])).collect();
        self.users.iter().for_each(|user| scope.reserve(&self.log_in_as(user)));
        let mut senders: BTreeMap<OperationId, usize> = steps.iter().map(|&id| (id, 1)).collect();
        for id in steps {
            self.steps.insert(id, claim_for(&mut scope, &naming::command(self.operation(id)), self.operation(id)));
        }
        for id in with_body.into_iter().filter(|id| self.steps.contains_key(id)) {
            let plain = &self.steps[&id];
            let name =
                if self.conventions.has_overloads() { plain.clone() } else { scope.claim(&[&format!("{plain} from")]) };
            self.steps_with_body.insert(id, name);
            *senders.entry(id).or_default() += 1;
        }
        // Where functions are values, a variable would hide a step of its name.
        if !self.conventions.has_overloads() {
            self.variables = scope.inner();
        }
        let senders_of_valid_body = scenarios.iter().filter(|scenario| self.starts_from_valid_body(scenario));
        senders_of_valid_body.for_each(|scenario| *senders.entry(scenario.call.operation).or_default() += 1);
        let starts_from_it =
            planned().filter(|step| step.changes.as_ref().is_some_and(|it| !step.is_set_up || !it.is_empty()));
        starts_from_it.for_each(|step| *senders.entry(step.call.operation).or_default() += 1);
        let mut scope = self.conventions.scope();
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

    /// The calls whose replies a step takes as arguments, in the order in which they are made.
    fn arguments(&self, call: &Call) -> Vec<SetUpCall> {
        let clean_up = self.known.templates.clean_ups.get(&call.operation);
        let links: Vec<_> = call.links().into_iter().chain(clean_up.into_iter().flat_map(Call::links)).collect();
        let set_up = self.known.templates.set_up_calls(call).into_iter();
        set_up.filter(|earlier| links.iter().any(|link| link.source() == *earlier)).collect()
    }

    /// The same, for a step that is given its body.
    fn arguments_beside_body(&self, id: OperationId) -> Vec<SetUpCall> {
        let call = self.known.templates.call(id);
        self.arguments(&Call { body: None, after: self.known.templates.set_up(call), ..call.clone() })
    }

    /// Names the variable for a call's reply after what it holds.
    fn claim_variable(&self, block: &mut Block, call: &Call, status: u16) -> String {
        let operation = self.operation(call.operation);
        let common = self.catalog.common((call.operation, status));
        let schema =
            common.checks.first().filter(|check| check.path.is_root()).and_then(|check| match &check.rule.detail {
                Some(Detail::Schema(name)) => {
                    self.schemas.borrow().name_of(name).filter(|name| words::split(name).len() == 1).cloned()
                }
                _ => None,
            });
        let (thing, collection) = (naming::thing(operation), naming::collection(operation));
        let is_plural = words::singular(&collection) != collection && !words::ends_in_parameter(&operation.path);
        let (noun, state) = match operation.usual_method.as_str() {
            _ if status >= 300 => ("error", "refusal"),
            _ if self.known.templates.is_login(call.operation) => ("session", "login"),
            "GET" if is_plural => (collection.as_str(), "listing"),
            "GET" => (schema.as_ref().unwrap_or(&thing).as_str(), "fetched"),
            "DELETE" => ("deleted", "reply"),
            _ if self.known.templates.operation_index.only_reads(call.operation) => ("found", "reply"),
            "POST" if is_plural => (thing.as_str(), "created"),
            _ => (schema.as_ref().unwrap_or(&thing).as_str(), "updated"),
        };
        block.scope.claim(&[noun, state, &format!("{state} {noun}")])
    }
}
