//! Writes one scenario as a test: its set-up, the call, and what must hold afterwards.

use antigen_api_client::failure_field;
use antigen_openapi::{Operation, Shape};
use serde_json::Value;

use super::Writer;
use super::assertions::{self, select};
use super::body::Body;
use super::claims::{Renderer, path};
use super::fixtures::SIGN_UP_AND_LOG_IN;
use super::requests::{Variables, expecting, unless_taken};
use super::source::Method;
use super::syntax::{Code, Scope};
use crate::call::{Actor, Call, Part};
use crate::expect::{Entry, Expectation, Path, Step, ValueCheck, View};
use crate::paging::cursors;
use crate::run::Exchange;
use crate::scenario::{Purpose, Scenario, Status};
use crate::value::{Key, last_name, value_at};

struct Test<'w, 'a> {
    writer: &'w Writer<'a>,
    scenario: &'w Scenario,
    views: &'w [View<'w>],
    scope: Scope,
    variables: Variables<'w>,
    /// The variable for the reply at each position of the run.
    replies: Vec<String>,
    body: Body,
}

impl Writer<'_> {
    pub(super) fn test(&self, scenario: &Scenario, views: &[View<'_>]) -> Method {
        let (scope, variables, replies, body) = (Scope::of_variables(), self.variables(), Vec::new(), Body::default());
        let mut test = Test { writer: self, scenario, views, scope, variables, replies, body };
        test.add(self.precautions(&self.calls_of(scenario)));
        test.set_up();
        if scenario.call.actor == Actor::Stranger {
            test.add(self.become_stranger(true));
        }
        test.act(&scenario.call, scenario.follow_up.is_none());
        scenario.follow_up.iter().for_each(|follow_up| test.act(&follow_up.call, true));
        Method::test(&scenario.name.1, scenario.finding.as_ref(), test.body.lines())
    }
}

impl<'w, 'a> Test<'w, 'a> {
    fn set_up(&mut self) {
        let (writer, templates) = (self.writer, &self.writer.known.templates);
        let set_up = templates.set_up(&self.scenario.call);
        let calls = set_up
            .iter()
            .map(|&id| templates.call(id))
            .chain([&self.scenario.call])
            .chain(self.scenario.follow_up.iter().map(|it| &it.call));
        let links: Vec<_> = calls.flat_map(Call::links).collect();
        let session = writer.session_steps().filter(|steps| set_up.starts_with(steps));
        let session = session.filter(|[_, login]| links.iter().all(|link| link.operation != *login));
        for &id in &set_up {
            let template = &templates.reached[&id];
            if session.is_some_and(|[_, login]| login == id) {
                self.replies.push(String::new());
                continue;
            }
            let code = match session {
                Some([sign_up, _]) if sign_up == id => Code::call(SIGN_UP_AND_LOG_IN, []),
                _ => writer.step_call(id, &templates.changes_in_set_up(&self.scenario.call, id), &self.variables),
            };
            self.declare(&template.call, template.sample.status, code);
        }
    }

    fn declare(&mut self, call: &Call, status: u16, code: Code) -> String {
        let variable = self.writer.claim_variable(&mut self.scope, call, status);
        self.variables.by_operation.entry(call.operation).or_insert_with(|| variable.clone());
        self.replies.push(variable.clone());
        self.body.declare("Reply", &variable, code);
        variable
    }

    fn add(&mut self, lines: Vec<String>) {
        self.body.add(lines);
    }

    fn act(&mut self, call: &Call, is_last: bool) {
        let (writer, scenario, position) = (self.writer, self.scenario, self.replies.len());
        let (operation, is_main) = (writer.operation(call.operation), std::ptr::eq(call, &scenario.call));
        let exchanges: Vec<&Exchange> =
            scenario.runs.iter().filter_map(|run| Some(&**run.exchanges.get(position)?)).collect();
        let finding = scenario.finding.as_ref().filter(|_| is_last);
        let seen = exchanges.first().map_or(0, |exchange| exchange.status);
        let (status, shown) = match finding.map(|finding| finding.right) {
            None => (Status::of(operation, seen), seen),
            Some(right @ Status::Exactly(status)) => (right, status),
            Some(right @ Status::Success) => (right, operation.success_status()),
            Some(right) => (right, 400),
        };
        let is_json = match writer.settings.live {
            true => finding.is_some() || exchanges.iter().all(|exchange| exchange.is_labelled_json()),
            false => seen == 204 || writer.catalog.shape((call.operation, seen)).json_type().is_some(),
        };
        let request = self.variables.request(operation, call, self.body(call, is_main));
        let request =
            expecting(exchanges.iter().take(1).fold(request, |it, seen| unless_taken(it, seen)), status, is_json);
        let refusal = exchanges
            .first()
            .filter(|it| it.is_refusal_in_body() && finding.is_none())
            .and_then(|it| failure_field(it.reply.as_ref()?));
        self.add(vec![String::new()]);
        let reply = self.declare(call, shown, request);
        if let Some(exchange) = exchanges.first().filter(|_| (200..300).contains(&shown) && refusal.is_none()) {
            let mut own = self.variables.clone();
            own.by_operation.insert(call.operation, reply.clone());
            self.add(writer.consequences(exchange, call, &own));
        }
        let values: Option<Vec<&Value>> = exchanges.iter().map(|exchange| exchange.reply.as_ref()).collect();
        let mut lines = match values {
            _ if scenario.finding.is_some() => {
                let checks = finding.map_or(&[][..], |finding| &finding.checks);
                [
                    assertions::checks(&reply, checks, &writer.schemas),
                    self.claims(position, &mut Expectation::default()),
                ]
                .concat()
            }
            Some(values) => {
                let mut expectation = writer.catalog.particular((call.operation, seen), &values);
                let claims = self.claims(position, &mut expectation);
                [assertions::expectation(&reply, &expectation, &writer.schemas), claims].concat()
            }
            None if exchanges.iter().any(|exchange| exchange.text.is_empty()) => Vec::new(),
            None => vec![format!("assertThat({reply}.text()).isNotEmpty();")],
        };
        if let Some((name, value)) = refusal {
            let field = assertions::assert_that(&reply, &Path::of(&[Key::name(name)]));
            let says_so = match value {
                Value::Bool(_) | Value::Number(_) => field.then("isEqualTo", [Code::literal(value)]),
                _ => field.then("isNotEmpty", []),
            };
            lines.splice(..0, says_so.statement(""));
        }
        if is_main && scenario.purpose == Purpose::Succeeds && finding.is_none() {
            lines.extend(promised_headers(operation, &exchanges).flat_map(|name| {
                let header = Code::Atom(reply.clone()).then("header", [Code::string(name)]);
                Code::call("assertThat", [header]).then("isNotEmpty", []).statement("")
            }));
        }
        if is_main && scenario.purpose == Purpose::Pages && finding.is_none() {
            for keys in self.next_page_fields(&exchanges) {
                lines.extend(assertions::assert_that(&reply, &Path::of(&keys)).then("isNotEmpty", []).statement(""));
            }
        }
        // A refusal for another reason would have the same status.
        if let Purpose::Rejects(invalid_input) = &scenario.purpose
            && let name = last_name(&invalid_input.change.keys)
            && finding.is_none()
            && exchanges.iter().all(|exchange| exchange.text.contains(name))
        {
            lines.extend(
                Code::call(&format!("assertThat({reply}.text()).contains"), [Code::string(name)]).statement(""),
            );
        }
        self.add(if is_main && !lines.is_empty() { [vec![String::new()], lines].concat() } else { lines });
    }

    /// The fields that lead on from a page of one entry. The test has made two, so there is a next page on any server.
    fn next_page_fields(&self, pages: &[&Exchange]) -> Vec<Vec<Key>> {
        let maker = self.scenario.call.again.map(|maker| self.writer.known.templates.call(maker));
        let makes_two = maker.is_some_and(|it| it.body.iter().any(|body| !body.is_repeatable()));
        let locations =
            pages.first().filter(|_| makes_two).map(|page| cursors(self.writer.spec, page)).unwrap_or_default();
        let is_filled = |keys: &Vec<Key>| {
            pages.iter().all(|it| value_at(it.part(Part::Reply), keys).is_some_and(|it| !it.is_null() && it != ""))
        };
        locations
            .into_iter()
            .filter_map(|(part, keys)| (part == Part::Reply).then_some(keys))
            .filter(is_filled)
            .collect()
    }

    fn body(&self, call: &Call, is_main: bool) -> Option<Code> {
        if !is_main || !self.writer.starts_from_valid_body(self.scenario) {
            return call.body.as_ref().map(|body| self.variables.value(body));
        }
        self.writer.changed_body(call.operation, &self.scenario.changes, &self.variables)
    }

    /// Also takes out of the reply's `expectation` what the claims make needless.
    fn claims(&mut self, position: usize, expectation: &mut Expectation) -> Vec<String> {
        let mut lines = Vec::new();
        for view in self.views.iter().filter(|view| view.position == position) {
            match &view.entry {
                Some(entry) => lines.extend(self.entry_claims(view, entry, expectation)),
                None => {
                    drop_implied(expectation, &view.claims);
                    lines.extend(self.renderer(&self.replies[position], position).claims(&view.claims));
                }
            }
        }
        lines
    }

    fn renderer<'s>(&'s self, variable: &'s str, position: usize) -> Renderer<'s> {
        Renderer { variable, reply: &self.replies[position], replies: &self.replies }
    }

    fn entry_claims(&mut self, view: &View<'_>, entry: &Entry, of_list: &mut Expectation) -> Vec<String> {
        let (writer, exchange) = (self.writer, &self.scenario.runs[0].exchanges[view.position]);
        let elements = Path::of(&entry.list).then(Step::Elements);
        let step_into =
            |shape: Shape<'a>, step: &Step| if let Step::Key(key) = step { shape.member(key) } else { shape.items() };
        let shape = elements.0.iter().fold(writer.catalog.shape((exchange.operation, exchange.status)), step_into);
        let mut expectation = of_list.hand_over(&elements, &writer.catalog.expect(&view.values, shape, None));
        drop_implied(&mut expectation, &view.claims);
        // The list's own test checks the entry's fields.
        if matches!(self.scenario.purpose, Purpose::Filters { .. }) {
            expectation = Expectation::default();
        }
        let listed = self.scope.claim(&["listed", "entry"]);
        let renderer = self.renderer(&listed, view.position);
        let lines =
            [assertions::expectation(&listed, &expectation, &writer.schemas), renderer.claims(&view.claims)].concat();
        let identity = [path(&entry.keys), renderer.expected(&entry.identity)]
            .into_iter()
            .skip(usize::from(entry.keys.is_empty()));
        let find = select(Code::Atom(self.replies[view.position].clone()), &elements).then("find", identity);
        if lines.is_empty() {
            return Code::call("assertThat", [find]).then("isPresent", []).statement("");
        }
        [find.statement(&format!("Json {listed} = ")), lines].concat()
    }
}

/// Those of the spec's headers that the server does send.
fn promised_headers<'o>(operation: &'o Operation, exchanges: &[&Exchange]) -> impl Iterator<Item = &'o String> {
    let declared =
        exchanges.first().and_then(|it| operation.response(it.status)).into_iter().flat_map(|it| &it.headers);
    let is_sent = |name: &&String| {
        exchanges.iter().all(|it| it.headers[name.to_lowercase()].as_str().is_some_and(|it| !it.is_empty()))
    };
    // One that leads to another page is there only while the list is long.
    declared.filter(is_sent).filter(|name| !crate::words::mentions(name, "link next content"))
}

/// A field whose value is named is there, and is not empty.
fn drop_implied(expectation: &mut Expectation, claims: &[ValueCheck]) {
    let is_named =
        |path: &Path| claims.iter().any(|it| matches!(it, ValueCheck::Equals(keys, _) if Path::of(keys) == *path));
    expectation.demands.retain(|(_, path)| !is_named(path));
}
