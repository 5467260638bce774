//! Writes one scenario as a test: its set-up, the call, and what must hold afterwards.

use antigen_openapi::{Location, Shape};
use indexmap::IndexMap;
use serde_json::Value;

use super::Writer;
use super::assertions::{self, assert_that, select};
use super::fixtures::SIGN_UP_AND_LOG_IN;
use super::requests::{Variables, part_of};
use super::source::Method;
use super::syntax::{Code, Scope, string};
use crate::call::{Call, Exchange, Part, plain_text};
use crate::expect::{Entry, Expectation, Path, Relation, Step, entry_of, relations};
use crate::scenario::{Purpose, Scenario};
use crate::words;

struct Test<'w, 'a> {
    writer: &'w Writer<'a>,
    scenario: &'w Scenario,
    scope: Scope,
    variables: Variables,
    /// The variable for the reply in each place of the run.
    replies: Vec<String>,
    /// Each statement, with the variable that it declares if a later one needs it.
    statements: Vec<Statement>,
}

enum Statement {
    Lines(Vec<String>),
    Call { variable: String, code: Code },
}

impl Writer<'_> {
    pub(super) fn test(&self, scenario: &Scenario) -> Method {
        let (scope, variables) = (Scope::of_variables(), Variables::default());
        let mut test = Test { writer: self, scenario, scope, variables, replies: Vec::new(), statements: Vec::new() };
        test.set_up();
        test.act(&scenario.call, scenario.follow_up.is_none());
        if let Some(follow_up) = &scenario.follow_up {
            test.act(follow_up, true);
        }
        let disabled = scenario.finding.iter().map(|finding| format!("@Disabled({})", string(&finding.summary)));
        let annotations = ["@Test".to_owned()].into_iter().chain(disabled).collect();
        Method { annotations, signature: format!("void {}()", scenario.name.1), lines: test.lines() }
    }
}

impl<'w, 'a> Test<'w, 'a> {
    fn set_up(&mut self) {
        let (writer, recipes) = (self.writer, &self.writer.known.recipes);
        let set_up = recipes.set_up(&self.scenario.call);
        let calls =
            set_up.iter().map(|&id| recipes.call(id)).chain([&self.scenario.call]).chain(&self.scenario.follow_up);
        let links: Vec<_> = calls.flat_map(Call::links).collect();
        let session = writer.session_steps().filter(|steps| set_up.starts_with(steps));
        let session = session.filter(|[_, login]| links.iter().all(|link| link.operation != *login));
        for &id in &set_up {
            let recipe = &recipes.reached[&id];
            if session.is_some_and(|[_, login]| login == id) {
                self.replies.push(String::new());
                continue;
            }
            let code = match session {
                Some([sign_up, _]) if sign_up == id => Code::call(SIGN_UP_AND_LOG_IN, []),
                _ => Code::call(
                    &writer.steps[&id],
                    writer.arguments(&recipe.call).into_iter().map(|id| self.variables.name(id)),
                ),
            };
            self.declare(&recipe.call, recipe.sample.status, code);
        }
    }

    fn declare(&mut self, call: &Call, status: u16, code: Code) -> String {
        let variable = self.writer.claim_variable(&mut self.scope, call, status);
        self.variables.0.entry(call.operation).or_insert_with(|| variable.clone());
        self.replies.push(variable.clone());
        self.statements.push(Statement::Call { variable: variable.clone(), code });
        variable
    }

    fn add(&mut self, lines: Vec<String>) {
        self.statements.push(Statement::Lines(lines));
    }

    fn act(&mut self, call: &Call, is_last: bool) {
        let (writer, scenario, place) = (self.writer, self.scenario, self.replies.len());
        let exchanges: Vec<&Exchange> = scenario.runs.iter().filter_map(|run| run.exchanges.get(place)).collect();
        let seen = exchanges.first().map_or(0, |exchange| exchange.status);
        let status = scenario.finding.as_ref().filter(|_| is_last).map_or(seen, |finding| finding.right_status);
        let mut body = writer.valid_body(call.operation, &self.variables);
        if let Purpose::Rejects(breach) = &scenario.purpose {
            body = body.map(|body| match &breach.value {
                Some(value) => body.then("with", [Code::string(&breach.key), self.variables.value(value)]),
                None => body.then("without", [Code::string(&breach.key)]),
            });
        }
        let request = self.variables.request(writer.operation(call.operation), call, body);
        self.add(vec![String::new()]);
        let reply = self.declare(call, status, request.then("expect", [Code::Atom(status.to_string())]));
        if (200..300).contains(&status) {
            self.add(writer.consequences(call.operation, &self.variables));
        }
        if scenario.finding.is_some() {
            return;
        }
        let values: Option<Vec<&Value>> = exchanges.iter().map(|exchange| exchange.reply.as_ref()).collect();
        let mut lines = match values {
            Some(values) => self.assertions(call, place, status, &values),
            None if status >= 300 || exchanges.iter().any(|exchange| exchange.text.is_empty()) => Vec::new(),
            None => vec![format!("assertThat({reply}.text()).isNotEmpty();")],
        };
        // A refusal for another reason would have the same status.
        if let Purpose::Rejects(breach) = &scenario.purpose
            && exchanges.iter().all(|exchange| exchange.text.contains(&breach.key))
        {
            lines.extend(
                Code::call(&format!("assertThat({reply}.text()).contains"), [Code::string(&breach.key)]).statement(""),
            );
        }
        let is_main_call = std::ptr::eq(call, &scenario.call);
        self.add(if is_main_call && !lines.is_empty() { [vec![String::new()], lines].concat() } else { lines });
    }

    fn assertions(&mut self, call: &Call, place: usize, status: u16, values: &[&Value]) -> Vec<String> {
        let (writer, runs, reply) = (self.writer, &self.scenario.runs, self.replies[place].clone());
        let mut expectation = writer.catalog.particular((call.operation, status), values);
        let shape = writer.catalog.shape((call.operation, status));
        let names_values = writer.settings.live && status < 300 && self.scenario.strikes == 0;
        let rest = match self.own_entry(call, place).filter(|_| names_values) {
            Some(entry) => self.entry_assertions(call, place, &entry, &shape, &mut expectation),
            None if names_values => self.spell(&reply, &relations(runs, place, call, values, Some(&shape))),
            None => Vec::new(),
        };
        [assertions::expectation(&reply, &expectation, &writer.schemas), rest].concat()
    }

    /// None also where the entry would drop off the page as runs of the suite pile data up.
    fn own_entry(&self, call: &Call, place: usize) -> Option<Entry<'w>> {
        let (maker, runs) = (call.lists?, &self.scenario.runs);
        let entry =
            entry_of(runs, place, runs.first()?.exchanges.iter().position(|exchange| exchange.operation == maker)?)?;
        let operation = self.writer.operation(call.operation);
        let mut parameters = operation.parameters.iter().filter(|parameter| parameter.location == Location::Query);
        let is_paged = operation.body.is_some()
            || parameters.any(|parameter| words::mentions(&parameter.name, "page limit size offset cursor"));
        (entry.leads || !is_paged || self.writer.known.recipes.clean_ups.contains_key(&maker)).then_some(entry)
    }

    fn entry_assertions(
        &mut self,
        call: &Call,
        place: usize,
        entry: &Entry<'_>,
        shape: &Shape<'a>,
        of_list: &mut Expectation,
    ) -> Vec<String> {
        let Relation::Repeats { keys, place: maker, part, source } = &entry.identity else { return Vec::new() };
        let step_into =
            |shape: Shape<'a>, step: &Step| if let Step::Key(key) = step { shape.member(key) } else { shape.items() };
        let shape = entry.elements.0.iter().fold(shape.clone(), step_into);
        let expectation =
            of_list.hand_over(&entry.elements, &self.writer.catalog.expect(&entry.values, shape.clone(), None));
        let mut relations = relations(&self.scenario.runs, place, call, &entry.values, Some(&shape));
        relations.retain(|relation| relation.keys() != keys);
        let listed = self.scope.claim(&["listed", "entry"]);
        let lines =
            [assertions::expectation(&listed, &expectation, &self.writer.schemas), self.spell(&listed, &relations)]
                .concat();
        let identity = [
            Code::string(&Path::of(keys).to_string()),
            part_of(Code::Atom(self.replies[*maker].clone()), *part, source),
        ];
        let identity = identity.into_iter().skip(usize::from(keys.is_empty()));
        let find = select(Code::Atom(self.replies[place].clone()), &entry.elements).then("find", identity);
        if lines.is_empty() {
            return Code::call("assertThat", [find]).then("isPresent", []).statement("");
        }
        [find.statement(&format!("Json {listed} = ")), lines].concat()
    }

    fn spell(&self, variable: &str, relations: &[Relation]) -> Vec<String> {
        let mut agreements: IndexMap<String, Vec<Code>> = IndexMap::new();
        let mut lines = Vec::new();
        for relation in relations {
            let path = Path::of(relation.keys());
            let expected = match relation {
                Relation::Repeats { place, .. } if self.replies[*place].is_empty() => continue,
                Relation::Repeats { keys, place, part, source } => {
                    let reply = Code::Atom(self.replies[*place].clone());
                    if keys == source && *part == Part::Sent && !keys.is_empty() {
                        agreements
                            .entry(part_of(reply, *part, &[]).flat())
                            .or_default()
                            .push(Code::string(&path.to_string()));
                        continue;
                    }
                    part_of(reply, *part, source)
                }
                Relation::Is { value, .. }
                    if self.writer.settings.secrets.mask(&plain_text(value)) != plain_text(value) =>
                {
                    continue;
                }
                Relation::Is { value, .. } => Code::literal(value),
            };
            lines.extend(assert_that(variable, &path).then("isEqualTo", [expected]).statement(""));
        }
        for (source, paths) in agreements {
            let arguments = [Code::Atom(source)].into_iter().chain(paths);
            lines.extend(Code::call(&format!("assertThat({variable}).agreesWith"), arguments).statement(""));
        }
        lines
    }

    /// Declares only the variables that are used.
    fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for statement in self.statements.iter().rev() {
            let added = match statement {
                Statement::Lines(added) => added.clone(),
                Statement::Call { variable, code } if lines.iter().any(|line| super::syntax::uses(line, variable)) => {
                    code.statement(&format!("Reply {variable} = "))
                }
                Statement::Call { code, .. } => code.statement(""),
            };
            lines.splice(..0, added);
        }
        lines.into_iter().skip_while(String::is_empty).collect()
    }
}
