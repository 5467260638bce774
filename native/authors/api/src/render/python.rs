//! pytest, with httpx or requests.

use std::collections::{BTreeMap, BTreeSet};

use antigen_base::{Suite, pattern};
use antigen_openapi::JsonType;
use antigen_runner::{Application, SuiteFramework};
use serde_json::Value;

use super::imports::{free_names, lookup, names_in};
use super::layout::{Code, Layout};
use super::templates::Templates;
use super::{Renderer, grouped, indented, lines_of, room, script_string};
use crate::BuiltinSettings;
use crate::scenario::Status;
use crate::suite::Conventions;
use crate::suite::model::{Encoding, Function, Kind, Predicate, Request, Sender, Statement, SuiteModel, Term, Test};
use crate::suite::names::{Scope, Spelling, snake_case};
use crate::value::Key;

const INDENT: &str = "    ";
/// The keywords, the built-in functions that are commonly hidden by a variable, and the names that tests use.
const TAKEN: &str = "and as assert async await break class continue def del elif else except finally for from global if \
    import in is lambda nonlocal not or pass raise return try while with yield all any dict filter format id input int len \
    list object range set str type api bodies it pytest pytestmark reads";
const STANDARD_LIBRARY: &str = include_str!("../../templates/python/imports.txt");
const PACKAGES: &str = "httpx httpx.\njsonschema Draft7Validator FormatChecker\npytest pytest.\nreferencing Registry\n\
    referencing.jsonschema DRAFT7\nrequests requests.\n";
const BLANKS: &str = r#"(None, "", [], {})"#;

macro_rules! template {
    ($name:literal) => {
        ($name, include_str!(concat!("../../templates/python/", $name)))
    };
}

const HELPERS: [(&str, &str); 5] = [
    template!("__init__.py"),
    template!("conftest.py"),
    template!("client.py"),
    template!("checks.py"),
    template!("data.py"),
];

pub struct Python<'a> {
    settings: &'a BuiltinSettings,
    reserved: BTreeSet<String>,
}

impl<'a> Python<'a> {
    pub fn new(settings: &'a BuiltinSettings) -> Self {
        let own = TAKEN.split_whitespace().chain(HELPERS.iter().flat_map(|(_, template)| definitions(template)));
        let imported = names_in(STANDARD_LIBRARY).chain(names_in(PACKAGES));
        Self { settings, reserved: own.map(str::to_owned).chain(imported).collect() }
    }

    fn block(&self, statements: &[Statement], depth: usize) -> Vec<String> {
        let layout = Layout::of_script(room(&self.settings.style, depth), INDENT);
        lines_of(statements, |statement, is_read| match statement {
            Statement::Blank => vec![String::new()],
            Statement::Let(_, name, term) if is_read(name) => layout.lines(&value(term).after(&format!("{name} = "))),
            Statement::Let(_, _, term) | Statement::Do(term) => layout.lines(&value(term)),
            Statement::Return(term) => layout.lines(&value(term).after("return ")),
            Statement::Edit(body, (keys, new)) => layout.lines(&match new {
                Some(new) => value(new).after(&format!("{body}{} = ", subscripts(keys))),
                None => format!("del {body}{}", subscripts(keys)).into(),
            }),
            Statement::Assert(subject, predicate) => assertion(subject, predicate, layout),
            Statement::DeleteAfterTest(it) => layout.lines(&Code::call("api.delete_after_test", arguments_of(it))),
            Statement::AssumeAbsent(it) => layout.lines(&Code::call("api.assume_absent", arguments_of(it))),
            Statement::RetryIfChanged(reads) => {
                let inner = indented(self.block(reads, depth + 1), INDENT);
                [
                    vec!["def reads() -> None:".to_owned()],
                    inner,
                    vec![String::new(), "retry_if_changed(reads)".to_owned()],
                ]
                .concat()
            }
        })
    }

    fn function(&self, first: Option<&str>, function: &Function) -> String {
        let parameters = function.parameters.iter().map(|(kind, name)| format!("{name}: {}", type_of(*kind)).into());
        let head = Code::call(&format!("def {}", function.name), first.map(Code::from).into_iter().chain(parameters));
        let head = head.before(&format!(" -> {}:", function.result.map_or("None", type_of)));
        let body =
            Some(self.block(&function.statements, 1)).filter(|it| !it.is_empty()).unwrap_or(vec!["pass".to_owned()]);
        [self.top_level().lines(&head), indented(body, INDENT)].concat().join("\n")
    }

    fn test(&self, test: &Test) -> String {
        let assumption =
            test.needs_disposable_server.then(|| Statement::Do(Term::Client("assumeDisposableServer", Vec::new())));
        let statements = assumption.into_iter().chain(test.statements.iter().cloned()).collect();
        let skip = |bug: &String| Code::call("@pytest.mark.skip", [long_text(bug).after("reason=")]);
        let marks: String =
            test.bug.iter().flat_map(|bug| self.top_level().lines(&skip(bug))).map(|it| it + "\n").collect();
        marks
            + &self.function(Some("api: Api"), &Function { name: test.name.clone(), statements, ..Function::default() })
    }

    fn top_level(&self) -> Layout {
        Layout::of_script(room(&self.settings.style, 0), INDENT)
    }

    /// Sorted as isort does: whole modules first, and of the names constants, then classes, then functions.
    fn import_lines(&self, found: Vec<(&str, &str)>) -> String {
        let (whole, parts): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|(module, name)| module == name && *name != "datetime");
        let mut by_module: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        parts.into_iter().for_each(|(module, name)| by_module.entry(module).or_default().push(name));
        let mut lines: Vec<String> = whole.into_iter().map(|(module, _)| format!("import {module}")).collect();
        for (module, mut names) in by_module {
            names.sort_by_key(|name| (name.contains(char::is_lowercase), !name.starts_with(char::is_uppercase), *name));
            let flat = format!("from {module} import {}", names.join(", "));
            let spread: String = names.iter().map(|name| format!("{INDENT}{name},\n")).collect();
            lines.push(if self.top_level().fits(&flat) { flat } else { format!("from {module} import (\n{spread})") });
        }
        lines.join("\n")
    }
}

impl Conventions for Python<'_> {
    fn scope(&self) -> Scope {
        // pytest would run a step whose name starts with `test`.
        let spelling: Spelling =
            |name| if name.starts_with("test") { format!("do_{}", snake_case(name)) } else { snake_case(name) };
        Scope::new(spelling, self.reserved.clone())
    }

    fn test_spelling(&self) -> Spelling {
        |name| format!("test_{}", snake_case(name))
    }
}

impl Renderer for Python<'_> {
    fn string(&self, text: &str) -> String {
        quoted(text).flat()
    }

    fn files(&self, model: &SuiteModel) -> Suite {
        let file =
            |head: &str, functions: Vec<String>| [vec![head.to_owned()], functions].concat().join("\n\n\n") + "\n";
        let tests = model.tests.iter().map(|(name, tests)| {
            (name.as_str(), file("pytestmark = pytest.mark.api", tests.iter().map(|it| self.test(it)).collect()))
        });
        let steps = model.steps.iter().map(|it| self.function(Some("api: Api"), it)).collect();
        let bodies = model.bodies.iter().map(|it| self.function(None, it)).collect();
        let shared = [
            ("steps.py", file(r#""""The set-up that tests share. Each step makes data of its own.""""#, steps)),
            ("bodies.py", file(r#""""Valid request bodies that several tests start from.""""#, bodies)),
        ];
        tests.chain(shared).collect()
    }

    fn helpers(&self, _: &Templates<'_>) -> Vec<(&'static str, &'static str)> {
        let starts_it = matches!(self.settings.style.application, Some(Application::Command { .. }));
        HELPERS.into_iter().chain(starts_it.then_some(template!("application.py"))).collect()
    }

    fn with_imports(&self, mut suite: Suite) -> Suite {
        let is_library =
            |file: &&String| !file.starts_with("test_") && !["conftest.py", "bodies.py"].contains(&file.as_str());
        let exports = |file: &String| {
            format!(".{} {}\n", file.trim_end_matches(".py"), Vec::from_iter(definitions(&suite.files[file])).join(" "))
        };
        let own: String =
            suite.files.keys().filter(is_library).map(exports).chain([". bodies.\n".to_owned()]).collect();
        let uses_requests = self.settings.style.framework == SuiteFramework::Pytest { uses_requests: true };
        let packages = format!("{PACKAGES}{} Response", if uses_requests { "requests" } else { "httpx" });
        let steps = suite.files.get("steps.py").cloned().unwrap_or_default();
        for (file, source) in suite.files.iter_mut().filter(|(file, _)| *file != "__init__.py") {
            let mut names = free_names(source);
            // A helper's own variable may have the name of a step.
            let is_helper = HELPERS.iter().any(|(name, _)| name == file) && file != "conftest.py";
            definitions(source)
                .chain(definitions(&steps).filter(|_| is_helper))
                .for_each(|name| _ = names.remove(name));
            let groups = [STANDARD_LIBRARY, &packages, &own].map(|table| self.import_lines(lookup(table, &names)));
            let doc_end = if source.starts_with("\"\"\"") { source.find('\n').unwrap_or(0) } else { 0 };
            let (doc, rest) = (&source[..doc_end], source[doc_end..].trim());
            let head: Vec<&str> =
                [doc].into_iter().chain(groups.iter().map(String::as_str)).filter(|it| !it.is_empty()).collect();
            let gap = if pattern!("^(def|class|@)").is_match(rest) { "\n\n\n" } else { "\n\n" };
            *source = format!("{}{gap}{rest}", head.join("\n\n")).trim().to_owned() + "\n";
        }
        suite
    }
}

fn definitions(source: &str) -> impl Iterator<Item = &str> {
    let found = pattern!(r"(?m)^(?:(?:def|class) ([a-zA-Z]\w*)|([A-Z]\w*) = )").captures_iter(source);
    found.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()))
}

fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Response => "Response",
        Kind::Body => "dict[str, Any]",
        Kind::User => "User",
        Kind::Json | Kind::List | Kind::Scalar => "Any",
    }
}

/// A path stays whole, so that a search finds it.
fn long_text(text: &str) -> Code {
    if text.starts_with('/') { quoted(text) } else { Code::sum(Code::pieces_of(text, |piece| quoted(piece).flat())) }
}

fn quoted(text: &str) -> Code {
    let escape = |letter: char| match letter as u32 {
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    script_string(text, escape).into()
}

fn key(key: &Key) -> Code {
    key.as_name().map_or("0".into(), quoted)
}

fn subscripts(keys: &[Key]) -> String {
    keys.iter().map(|it| format!("[{}]", key(it).flat())).collect()
}

fn optional(holder: String, keys: &[Key]) -> String {
    let step = |(holder, is_first): (String, bool), it: &Key| {
        let holder = if is_first || it.as_name().is_none() { holder } else { format!("({holder} or {{}})") };
        (it.as_name().map_or(format!("{holder}[0]"), |name| format!("{holder}.get({})", quoted(name).flat())), false)
    };
    keys.iter().fold((holder, true), step).0
}

fn dictionary<'t>(members: impl Iterator<Item = (&'t str, Code)>) -> impl Iterator<Item = Code> {
    members.map(|(name, it)| it.after(&format!("{}: ", quoted(name).flat())))
}

fn value(term: &Term) -> Code {
    let all = |terms: &[Term]| terms.iter().map(value).collect::<Vec<_>>();
    match term {
        Term::Literal(Value::Null) => "None".into(),
        Term::Literal(Value::Bool(truth)) => if *truth { "True" } else { "False" }.into(),
        Term::Literal(Value::Number(number)) => number.to_string().into(),
        Term::Literal(other) => long_text(&crate::value::plain_text(other)),
        Term::Setting(setting) => Code::call("setting", [quoted(&setting.variable)]).unbroken(),
        Term::File(file) => format!("SAMPLE_{}", file.extension.to_uppercase()).into(),
        Term::CurrentETag => "CURRENT_ETAG".into(),
        Term::Variable(name) => name.as_str().into(),
        Term::Body(reply, _) => format!("{reply}.json()").into(),
        Term::Sent(reply) => format!("sent({reply})").into(),
        Term::Text(reply) => format!("{reply}.text").into(),
        Term::Header(reply, name) => format!("{reply}.headers[{}]", quoted(name).flat()).into(),
        Term::PathValue(reply, name) => format!("path_value({reply}, {})", quoted(name).flat()).into(),
        Term::PathOf(reply) => format!("path_of({reply})").into(),
        Term::Field(holder, keys) => value(holder).before(&subscripts(keys)),
        Term::OptionalField(holder, keys) => match &**holder {
            Term::Header(reply, name) => optional(format!("{reply}.headers"), &[Key::name(name)]).into(),
            _ => optional(value(holder).flat(), keys).into(),
        },
        Term::Each(holder, list, keys) if keys.is_empty() => value(holder).before(&subscripts(list)),
        Term::Each(holder, list, keys) => {
            let each = format!("it{} for it in {}{}", subscripts(keys), value(holder).flat(), subscripts(list));
            Code::list([each.into()]).without_last_comma()
        }
        Term::Keys(keys) => Code::list(keys.iter().map(key)).unbroken(),
        Term::Concat(parts) => Code::sum(all(parts)),
        Term::AsText(inner) => Code::call("str", [value(inner)]),
        Term::AsInteger(inner) => Code::call("int", [value(inner)]),
        Term::AsNumber(inner) => Code::call("json.loads", [value(inner)]),
        Term::AsJsonText(inner) => Code::call("to_json", [value(inner)]),
        Term::Rest(inner, in_upper_case) => value(inner).before(if *in_upper_case { "[1:].upper()" } else { "[1:]" }),
        Term::Object(members) => {
            Code::object(dictionary(members.iter().map(|(name, it)| (name.as_str(), value(it)))), false)
        }
        Term::List(items) => Code::list(all(items)),
        Term::Copies(count, item) => Code::list([value(item)]).before(&format!(" * {count}")),
        Term::Joined(separator, items) => {
            Code::call("joined", [quoted(&separator.to_string())].into_iter().chain(all(items)))
        }
        Term::Changed(body, edits) if edits.is_empty() => value(body),
        Term::Changed(body, edits) => {
            let changed = edits.iter().filter_map(|(keys, new)| Some((keys[0].as_name()?, value(new.as_ref()?))));
            Code::object([value(body).after("**")].into_iter().chain(dictionary(changed)), false)
        }
        Term::Helper(name, arguments) => Code::call(&snake_case(name), all(arguments)),
        Term::Client(name, arguments) => Code::call(&format!("api.{}", snake_case(name)), all(arguments)),
        Term::Step(name, arguments) => Code::call(name, ["api".into()].into_iter().chain(all(arguments))),
        Term::SharedBody(name, arguments) => Code::call(&format!("bodies.{name}"), all(arguments)),
        Term::Request(request) => match request.method.as_str() {
            "GET" | "POST" | "PUT" | "PATCH" | "DELETE" => {
                Code::call(&format!("api.{}", request.method.to_lowercase()), arguments_of(request))
            }
            method => Code::call("api.request", [quoted(method)].into_iter().chain(arguments_of(request))),
        },
        Term::Lambda(parameter, body) => {
            value(body).after(&parameter.as_ref().map_or("lambda: ".to_owned(), |name| format!("lambda {name}: ")))
        }
    }
}

fn arguments_of(request: &Request) -> Vec<Code> {
    let mut arguments: Vec<Code> =
        [&request.address].into_iter().chain(request.path.iter().map(|(_, it)| it)).map(value).collect();
    let mut add = |name: &str, it: Code| arguments.push(it.after(&format!("{name}=")));
    let one_or_all = |values: Vec<&Term>| {
        if let [only] = values[..] { value(only) } else { Code::list(values.into_iter().map(value)) }
    };
    let query: Vec<Code> =
        dictionary(grouped(&request.query).into_iter().map(|(name, it)| (name, one_or_all(it)))).collect();
    match &request.more_query {
        Some(more) if query.is_empty() => add("params", more.as_str().into()),
        None if query.is_empty() => {}
        more => {
            add("params", Code::object(query.into_iter().chain(more.iter().map(|it| format!("**{it}").into())), false))
        }
    }
    let label = request.content.iter().filter_map(|it| Some(("Content-Type", quoted(it.label()?))));
    let headers: Vec<Code> =
        dictionary(request.headers.iter().map(|(name, it)| (name.as_str(), value(it))).chain(label)).collect();
    if !headers.is_empty() {
        add("headers", Code::object(headers, false));
    }
    if let Some(content) = &request.content {
        let body = value(&content.value);
        match (&content.encoding, &content.value) {
            (Encoding::Json, _) => add("json", body),
            (Encoding::Form, _) => add("data", body),
            (Encoding::Multipart(json_parts), _) => {
                add("data", body);
                add("multipart", Code::list(json_parts.iter().map(|it| quoted(it))));
            }
            (Encoding::Xml, _) => add("content", Code::call("to_xml", [body]).before(".encode()")),
            (Encoding::Raw, Term::File(_)) => add("content", body.before(".content")),
            (Encoding::Raw, Term::List(_) | Term::Copies(..)) => add("content", Code::call("to_json", [body])),
            (Encoding::Raw, _) => add("content", Code::call("str", [body]).before(".encode()")),
        }
    }
    match &request.sender {
        Sender::CurrentUser => {}
        Sender::Nobody => add("user", "User()".into()),
        Sender::Other(user) => add("user", value(user)),
    }
    arguments
}

fn assertion(subject: &Term, predicate: &Predicate, layout: Layout) -> Vec<String> {
    let (actual, all) = (value(subject), |terms: &[Term]| terms.iter().map(value).collect::<Vec<_>>());
    let plain = |condition: Code| layout.lines(&condition.after("assert "));
    let helper =
        |name: &str, others: Vec<Code>| layout.lines(&Code::call(name, [actual.clone()].into_iter().chain(others)));
    let compare = |left: Code, operator: &str, right: Code| {
        let (one, other) = (left.flat(), format!("{operator} {}", right.flat()));
        let inner =
            [vec![format!("{INDENT}{one} {other}")], vec![format!("{INDENT}{one}"), format!("{INDENT}{other}")]];
        let wrapped = inner.into_iter().find(|lines| lines.iter().all(|line| layout.fits(line)));
        match wrapped.filter(|_| !layout.fits(&format!("assert {one} {other}")) && !matches!(right, Code::Group(_))) {
            Some(lines) => [vec!["assert (".to_owned()], lines, vec![")".to_owned()]].concat(),
            None => plain(Code::join([left, format!(" {operator} ").into(), right])),
        }
    };
    match predicate {
        Predicate::HasStatus(status) => {
            let (reply, code) = (actual.flat(), format!("{}.status_code", actual.flat()));
            let condition = match status {
                Status::Exactly(status) => format!("{code} == {status}"),
                Status::Success => format!("200 <= {code} < 300"),
                Status::Refusal => format!("400 <= {code} < 500"),
                Status::NoServerError => format!("{code} < 500"),
            };
            vec![format!("assert {condition}, {reply}.text")]
        }
        Predicate::MatchesSchema(name) => match subject {
            Term::Body(reply, true) => {
                layout.lines(&Code::call("assert_schema", [reply.as_str().into(), quoted(name)]))
            }
            _ => helper("assert_valid", vec![quoted(name)]),
        },
        Predicate::Equals(expected @ Term::Literal(Value::Bool(_) | Value::Null)) => {
            compare(actual, "is", value(expected))
        }
        Predicate::Equals(expected) | Predicate::EqualsDecimal(expected) => compare(actual, "==", value(expected)),
        Predicate::IsEquivalent(expected, ignored) => helper(
            "assert_equivalent",
            [value(expected)].into_iter().chain(ignored.iter().map(|it| quoted(it))).collect(),
        ),
        Predicate::EndsWith(ending) => plain(Code::join([actual, Code::call(".endswith", [value(ending)])])),
        Predicate::Mentions(word) | Predicate::HasKey(word) => compare(quoted(word), "in", actual),
        Predicate::LacksKey(name) => compare(quoted(name), "not in", actual),
        Predicate::HasSize(size) => compare(Code::call("len", [actual]), "==", size.to_string().into()),
        Predicate::IsFilled(Some(JsonType::String | JsonType::Array | JsonType::Object)) => plain(actual),
        Predicate::IsFilled(_) => compare(actual, "not in", BLANKS.into()),
        Predicate::IsNotNull => compare(actual, "is not", "None".into()),
        Predicate::IsBlank => compare(actual, "in", BLANKS.into()),
        Predicate::IsAtLeast(least) => compare(actual, ">=", least.to_string().into()),
        Predicate::IsRecent(reply) => helper("assert_recent", vec![reply.as_str().into()]),
        Predicate::IsDistinct => helper("assert_distinct", Vec::new()),
        Predicate::HasOneFilled => match subject {
            Term::Each(holder, list, keys) => {
                let each = format!(
                    "{} for it in {}{}",
                    optional("it".to_owned(), keys),
                    value(holder).flat(),
                    subscripts(list)
                );
                plain(format!("any({each})").into())
            }
            _ => plain(Code::call("any", [actual])),
        },
        Predicate::Contains(items) => {
            all(items).into_iter().flat_map(|item| compare(item, "in", actual.clone())).collect()
        }
        Predicate::ContainsOnly(item) => compare(Code::call("set", [actual]), "==", Code::object([value(item)], false)),
        Predicate::Lacks(item) => compare(value(item), "not in", actual),
        Predicate::HasInOrder(items) => helper("assert_in_order", vec![Code::list(all(items))]),
        Predicate::ConsistsOf(parts) => {
            compare(actual, "==", Code::list(all(parts).into_iter().map(|it| it.after("*"))))
        }
    }
}
