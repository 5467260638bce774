//! Vitest or Jest, with `fetch`.

use std::collections::BTreeSet;

use antigen_base::{Suite, pattern};
use antigen_openapi::JsonType;
use antigen_openapi::words::split;
use antigen_runner::{Application, SuiteFramework};
use indexmap::IndexMap;
use serde_json::Value;

use super::imports::{free_names, lookup, names_in};
use super::layout::{Code, Layout};
use super::templates::Templates;
use super::{Renderer, grouped, indented, lines_of, room, script_string};
use crate::BuiltinSettings;
use crate::scenario::Status;
use crate::suite::Conventions;
use crate::suite::model::{Encoding, Function, Kind, Predicate, Request, Sender, Statement, SuiteModel, Term, Test};
use crate::suite::names::{Scope, Spelling};
use crate::value::Key;

const INDENT: &str = "  ";
/// The reserved words, and the names that tests use.
const TAKEN: &str = "arguments await break case catch class const continue debugger default delete do else enum eval export \
    extends false finally for function if implements import in instanceof interface let new null package private protected \
    public return static super switch this throw true try typeof undefined var void while with yield bodies expect it test";
const LIBRARIES: &str = include_str!("../../templates/typescript/imports.txt");
/// How a name is written in an import, where that is more than the name.
const SPECIFIERS: [(&str, &str); 5] = [
    ("AddressInfo", "type AddressInfo"),
    ("ApiResponse", "type ApiResponse"),
    ("Json", "type Json"),
    ("jestTest", "test as jestTest"),
    ("sleep", "setTimeout as sleep"),
];
const BLANKS: &str = r#"[undefined, null, "", [], {}]"#;

macro_rules! template {
    ($name:literal) => {
        ($name, include_str!(concat!("../../templates/typescript/", $name)))
    };
}

const HELPERS: [(&str, &str); 4] =
    [template!("client.ts"), template!("checks.ts"), template!("data.ts"), template!("setup.ts")];

pub struct TypeScript<'a> {
    settings: &'a BuiltinSettings,
    reserved: BTreeSet<String>,
    is_jest: bool,
}

impl<'a> TypeScript<'a> {
    pub fn new(settings: &'a BuiltinSettings) -> Self {
        let own = TAKEN.split_whitespace().chain(HELPERS.iter().flat_map(|(_, template)| exports(template)));
        let reserved = own.map(str::to_owned).chain(names_in(LIBRARIES)).collect();
        Self { settings, reserved, is_jest: matches!(settings.style.framework, SuiteFramework::Jest { .. }) }
    }

    fn layout(&self, depth: usize) -> Layout {
        Layout::of_script(room(&self.settings.style, depth), INDENT)
    }

    fn block(&self, statements: &[Statement], depth: usize) -> Vec<String> {
        let line = |code: Code| self.layout(depth).lines(&code.before(";"));
        lines_of(statements, |statement, is_read| match statement {
            Statement::Blank => vec![String::new()],
            Statement::Let(_, name, term) if is_read(name) => line(value(term).after(&format!("const {name} = "))),
            Statement::Let(_, _, term) | Statement::Do(term) => line(value(term)),
            Statement::Return(term) => line(promise(term).after("return ")),
            Statement::Edit(body, (keys, new)) => line(match new {
                Some(new) => value(new).after(&format!("{body}{} = ", members(keys, ""))),
                None => format!("delete {body}{}", members(keys, "")).into(),
            }),
            Statement::Assert(subject, it) => self.assertions(subject, it).into_iter().flat_map(line).collect(),
            Statement::DeleteAfterTest(it) => line(Code::call("api.deleteAfterTest", arguments_of(it))),
            Statement::AssumeAbsent(it) => line(Code::call("await api.assumeAbsent", arguments_of(it))),
            Statement::RetryIfChanged(reads) => {
                let inner = indented(self.block(reads, depth + 1), INDENT);
                [vec!["await retryIfChanged(async () => {".to_owned()], inner, vec!["});".to_owned()]].concat()
            }
        })
    }

    fn function(&self, function: &Function, is_async: bool) -> String {
        let parameters = function.parameters.iter().map(|(kind, name)| format!("{name}: {}", type_of(*kind)).into());
        let result = function.result.map_or("void", type_of);
        let (word, result) = if is_async { ("async ", format!("Promise<{result}>")) } else { ("", result.to_owned()) };
        let head = Code::call(&format!("export {word}function {}", function.name), parameters)
            .before(&format!(": {result} {{"));
        [self.layout(0).lines(&head), indented(self.block(&function.statements, 1), INDENT), vec!["}".to_owned()]]
            .concat()
            .join("\n")
    }

    fn test(&self, test: &Test) -> String {
        let comment = test
            .bug
            .as_ref()
            .map(|bug| format!("// {}", bug.replace(|it: char| it.is_control() || !it.is_ascii(), " ")));
        let start = match (&test.bug, test.needs_disposable_server) {
            (Some(_), _) => "test.skip",
            (_, true) => "test.skipIf(!IS_DISPOSABLE)",
            _ => "test",
        };
        let head = format!("{start}({}, async () => {{", quoted(&test.name).flat());
        let body = indented(self.block(&test.statements, 1), INDENT);
        comment.into_iter().chain([head]).chain(body).chain(["});".to_owned()]).collect::<Vec<_>>().join("\n")
    }

    fn assertions(&self, subject: &Term, predicate: &Predicate) -> Vec<Code> {
        let (actual, all) = (value(subject), |terms: &[Term]| terms.iter().map(value).collect::<Vec<_>>());
        let expect = |actual: Code, matcher: &str, arguments: Vec<Code>| {
            Code::join([Code::call("expect", [actual]), Code::call(&format!(".{matcher}"), arguments)])
        };
        let helper = |name: &str, others: Vec<Code>| Code::call(name, [actual.clone()].into_iter().chain(others));
        let number = |number: usize| vec![Code::from(number.to_string())];
        let single = match predicate {
            Predicate::HasStatus(status) => {
                // Vitest shows a second argument with the failure, and Jest refuses one.
                let message = if self.is_jest { String::new() } else { format!(", {}.text", actual.flat()) };
                let check = |matcher, status| {
                    expect(format!("{}.status{message}", actual.flat()).into(), matcher, number(status))
                };
                return match status {
                    Status::Exactly(status) => vec![check("toBe", usize::from(*status))],
                    Status::Success => vec![check("toBeLessThan", 300)],
                    Status::Refusal => vec![check("toBeGreaterThanOrEqual", 400), check("toBeLessThan", 500)],
                    Status::NoServerError => vec![check("toBeLessThan", 500)],
                };
            }
            Predicate::Contains(items) => {
                return all(items).into_iter().map(|item| expect(actual.clone(), "toContain", vec![item])).collect();
            }
            Predicate::MatchesSchema(name) => match subject {
                Term::Body(reply, true) => Code::call("expectSchema", [reply.as_str().into(), quoted(name)]),
                _ => helper("expectValid", vec![quoted(name)]),
            },
            Predicate::Equals(expected @ Term::Literal(_)) | Predicate::EqualsDecimal(expected) => {
                expect(actual, "toBe", vec![value(expected)])
            }
            Predicate::Equals(expected) => expect(actual, "toEqual", vec![value(expected)]),
            Predicate::IsEquivalent(expected, ignored) => helper(
                "expectEquivalent",
                [value(expected)].into_iter().chain(ignored.iter().map(|it| quoted(it))).collect(),
            ),
            Predicate::EndsWith(ending) => {
                expect(Code::join([actual, Code::call("?.endsWith", [value(ending)])]), "toBe", vec!["true".into()])
            }
            Predicate::Mentions(word) => expect(actual, "toContain", vec![quoted(word)]),
            Predicate::HasSize(size) => expect(actual, "toHaveLength", number(*size)),
            Predicate::IsFilled(Some(JsonType::String)) => expect(actual, "toBeTruthy", Vec::new()),
            Predicate::IsFilled(Some(JsonType::Array)) => {
                expect(actual.before(".length"), "toBeGreaterThan", number(0))
            }
            Predicate::IsFilled(_) => expect(BLANKS.into(), "not.toContainEqual", vec![actual]),
            Predicate::IsNotNull => expect(actual, "toEqual", vec!["expect.anything()".into()]),
            Predicate::IsBlank => expect(BLANKS.into(), "toContainEqual", vec![actual]),
            Predicate::HasKey(name) => expect(Code::call("Object.keys", [actual]), "toContain", vec![quoted(name)]),
            Predicate::LacksKey(name) => {
                expect(Code::call("Object.keys", [actual]), "not.toContain", vec![quoted(name)])
            }
            Predicate::IsAtLeast(least) => expect(actual, "toBeGreaterThanOrEqual", vec![least.to_string().into()]),
            Predicate::IsRecent(reply) => helper("expectRecent", vec![reply.as_str().into()]),
            Predicate::IsDistinct => helper("expectDistinct", Vec::new()),
            Predicate::HasOneFilled => {
                let is_filled = ".some((it: Json) => Object.keys(it ?? {}).length > 0)";
                expect(actual.before(is_filled), "toBe", vec!["true".into()])
            }
            Predicate::ContainsOnly(item) => expect(
                Code::call("new Set", [actual]),
                "toEqual",
                vec![Code::call("new Set", [Code::list([value(item)])])],
            ),
            Predicate::Lacks(item) => expect(actual, "not.toContain", vec![value(item)]),
            Predicate::HasInOrder(items) => helper("expectInOrder", vec![Code::list(all(items))]),
            Predicate::ConsistsOf(parts) => {
                expect(actual, "toEqual", vec![Code::list(all(parts).into_iter().map(|it| it.after("...")))])
            }
        };
        vec![single]
    }

    fn import_lines(&self, found: Vec<(&str, &str)>) -> String {
        let mut by_module: IndexMap<&str, Vec<&str>> = IndexMap::new();
        found.into_iter().for_each(|(module, name)| by_module.entry(module).or_default().push(name));
        let line = |(module, mut names): (&str, Vec<&str>)| {
            names.sort_by_key(|name| name.to_lowercase());
            let specifier =
                |name: &&str| Code::from(SPECIFIERS.iter().find(|(own, _)| own == name).map_or(*name, |it| it.1));
            let what = if names == ["bodies"] {
                "* as bodies".into()
            } else {
                Code::object(names.iter().map(specifier), true)
            };
            self.layout(0).lines(&what.after("import ").before(&format!(" from \"{module}\";"))).join("\n") + "\n"
        };
        by_module.into_iter().map(line).collect()
    }
}

impl Conventions for TypeScript<'_> {
    fn scope(&self) -> Scope {
        Scope::new(str::to_owned, self.reserved.clone())
    }

    fn test_spelling(&self) -> Spelling {
        |name| split(name).join(" ")
    }
}

impl Renderer for TypeScript<'_> {
    fn string(&self, text: &str) -> String {
        quoted(text).flat()
    }

    fn files(&self, model: &SuiteModel) -> Suite {
        let file = |pieces: Vec<String>| pieces.join("\n\n") + "\n";
        let tests = model
            .tests
            .iter()
            .map(|(name, tests)| (name.as_str(), file(tests.iter().map(|it| self.test(it)).collect())));
        let shared = [
            ("steps.ts", "// The set-up that tests share. Each step makes data of its own.", &model.steps, true),
            ("bodies.ts", "// Valid request bodies that several tests start from.", &model.bodies, false),
        ];
        let shared = shared.into_iter().filter(|it| !it.2.is_empty()).map(|(name, head, functions, is_async)| {
            (
                name,
                file(
                    [head.to_owned()]
                        .into_iter()
                        .chain(functions.iter().map(|it| self.function(it, is_async)))
                        .collect(),
                ),
            )
        });
        tests.chain(shared).collect()
    }

    fn helpers(&self, _: &Templates<'_>) -> Vec<(&'static str, &'static str)> {
        let config = if self.is_jest { template!("jest.config.cjs") } else { template!("vitest.config.ts") };
        let starts_it = matches!(self.settings.style.application, Some(Application::Command { .. }));
        HELPERS.into_iter().chain([config]).chain(starts_it.then_some(template!("global-setup.ts"))).collect()
    }

    fn with_imports(&self, mut suite: Suite) -> Suite {
        let has_modules = matches!(
            self.settings.style.framework,
            SuiteFramework::Vitest { has_modules: true } | SuiteFramework::Jest { has_modules: true, .. }
        );
        let table_of = |(file, source): (&String, &String)| {
            let names =
                if file == "bodies.ts" { "bodies.".to_owned() } else { Vec::from_iter(exports(source)).join(" ") };
            format!("./{}{} {names}\n", file.trim_end_matches(".ts"), if has_modules { ".js" } else { "" })
        };
        let own: String = suite.files.iter().map(table_of).collect();
        let runner = if self.is_jest { "@jest/globals" } else { "vitest" };
        // Jest has no `test.skipIf`, so the client adds it.
        let test = if own.contains(" test ") { "jestTest" } else { "test" };
        let table = format!("{LIBRARIES}{runner} afterEach( beforeEach( expect {test}\n{own}");
        let steps: String = ["steps.ts", "data.ts"].iter().filter_map(|file| suite.files.get(*file).cloned()).collect();
        for (file, source) in suite.files.iter_mut().filter(|(file, _)| file.ends_with(".ts")) {
            let mut names = free_names(source);
            // A helper's own variable or key may have the name of a step or of a random value.
            let is_helper = HELPERS.iter().any(|(name, _)| name == file) && file != "setup.ts";
            exports(source).chain(exports(&steps).filter(|_| is_helper)).for_each(|name| _ = names.remove(name));
            // In the runner's settings, `test` is a key.
            names.retain(|name| *name != "test" || !source.contains("defineConfig("));
            let imports = self.import_lines(lookup(&table, &names));
            let head_end = pattern!(r"^(//.*\n)+\n").find(source).map_or(0, |head| head.end());
            source.insert_str(head_end, &if imports.is_empty() { imports } else { imports + "\n" });
        }
        suite
    }
}

fn exports(source: &str) -> impl Iterator<Item = &str> {
    let found = pattern!(r"(?m)^export (?:async )?(?:function|class|const|type|interface) (\w+)").captures_iter(source);
    found.filter_map(|it| Some(it.get(1)?.as_str()))
}

fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Response => "ApiResponse",
        Kind::User => "User",
        Kind::Body | Kind::Json | Kind::List | Kind::Scalar => "Json",
    }
}

/// A path stays whole, so that a search finds it.
fn long_text(text: &str) -> Code {
    if text.starts_with('/') { quoted(text) } else { Code::sum(Code::pieces_of(text, |piece| quoted(piece).flat())) }
}

fn quoted(text: &str) -> Code {
    script_string(text, |letter| letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect())
        .into()
}

fn is_plain(name: &str) -> bool {
    pattern!(r"^[A-Za-z_$][A-Za-z0-9_$]*$").is_match(name)
}

/// `guard` is `?.` where a holder may be missing.
fn members(keys: &[Key], guard: &str) -> String {
    let step = |key: &Key| match key.as_name() {
        Some(name) if is_plain(name) => format!("{}{name}", if guard.is_empty() { "." } else { guard }),
        Some(name) => format!("{guard}[{}]", quoted(name).flat()),
        None => format!("{guard}[0]"),
    };
    keys.iter().map(step).collect()
}

fn property(name: &str, value: Code) -> Code {
    match name {
        // Written plainly, it would set the object's prototype.
        "__proto__" => value.after("[\"__proto__\"]: "),
        _ if is_plain(name) && value == name.into() => value,
        _ if is_plain(name) => value.after(&format!("{name}: ")),
        _ => value.after(&format!("{}: ", quoted(name).flat())),
    }
}

fn value(term: &Term) -> Code {
    match term {
        Term::Step(..) | Term::Request(_) | Term::Helper("readPages", _) => promise(term).after("await "),
        _ => promise(term),
    }
}

/// The term without its `await`.
fn promise(term: &Term) -> Code {
    let all = |terms: &[Term]| terms.iter().map(value).collect::<Vec<_>>();
    match term {
        Term::Literal(Value::String(text)) => long_text(text),
        Term::Literal(other) => other.to_string().into(),
        Term::Setting(setting) => Code::call("setting", [quoted(&setting.variable)]).unbroken(),
        Term::File(file) => format!("SAMPLE_{}", file.extension.to_uppercase()).into(),
        Term::CurrentETag => "CURRENT_ETAG".into(),
        Term::Variable(name) => name.as_str().into(),
        Term::Body(reply, _) => format!("{reply}.body").into(),
        Term::Sent(reply) => format!("{reply}.sent").into(),
        Term::Text(reply) => format!("{reply}.text").into(),
        Term::Header(reply, name) => format!("{reply}.headers.get({})", quoted(name).flat()).into(),
        Term::PathValue(reply, name) => format!("{reply}.request.values{}", members(&[Key::name(name)], "")).into(),
        Term::PathOf(reply) => format!("{reply}.request.path").into(),
        Term::Field(holder, keys) => value(holder).before(&members(keys, "")),
        Term::OptionalField(holder, keys) => value(holder).before(&members(keys, "?.")),
        Term::Each(holder, list, keys) if keys.is_empty() => value(holder).before(&members(list, "")),
        Term::Each(holder, list, keys) => {
            let each = Code::call(".map", [format!("(it: Json) => it{}", members(keys, "")).into()]);
            Code::join([value(holder).before(&members(list, "")), each])
        }
        Term::Keys(keys) => Code::list(keys.iter().map(|key| key.as_name().map_or("0".into(), quoted))).unbroken(),
        Term::Concat(parts) => Code::sum(all(parts)),
        Term::AsText(inner) => Code::call("String", [value(inner)]),
        Term::AsInteger(inner) | Term::AsNumber(inner) => Code::call("Number", [value(inner)]),
        Term::AsJsonText(inner) => Code::call("JSON.stringify", [value(inner)]),
        Term::Rest(inner, in_upper_case) => {
            value(inner).before(if *in_upper_case { ".slice(1).toUpperCase()" } else { ".slice(1)" })
        }
        Term::Object(members) => Code::object(members.iter().map(|(name, it)| property(name, value(it))), true),
        Term::List(items) => Code::list(all(items)),
        Term::Copies(count, item) => Code::call(&format!("Array({count}).fill"), [value(item)]),
        Term::Joined(separator, items) => {
            Code::call("joined", [quoted(&separator.to_string())].into_iter().chain(all(items)))
        }
        Term::Changed(body, edits) if edits.is_empty() => value(body),
        Term::Changed(body, edits) => {
            let changed =
                edits.iter().filter_map(|(keys, new)| Some(property(keys[0].as_name()?, value(new.as_ref()?))));
            Code::object([value(body).after("...")].into_iter().chain(changed), true)
        }
        Term::Helper(name, arguments) => Code::call(name, all(arguments)),
        Term::Client(name, arguments) => Code::call(&format!("api.{name}"), all(arguments)),
        Term::Step(name, arguments) => Code::call(name, all(arguments)),
        Term::SharedBody(name, arguments) => Code::call(&format!("bodies.{name}"), all(arguments)),
        Term::Request(request) => match request.method.as_str() {
            "GET" | "POST" | "PUT" | "PATCH" | "DELETE" => {
                Code::call(&format!("api.{}", request.method.to_lowercase()), arguments_of(request))
            }
            method => Code::call("api.request", [quoted(method)].into_iter().chain(arguments_of(request))),
        },
        Term::Lambda(parameter, body) => match (parameter, &**body) {
            (None, Term::Step(name, arguments)) if arguments.is_empty() => name.as_str().into(),
            (_, Term::Request(request)) if matches!(request.sender, Sender::Other(_)) => {
                promise(body).after(&format!("async ({}) => ", parameter.as_deref().unwrap_or_default()))
            }
            _ => promise(body).after(&format!("({}) => ", parameter.as_deref().unwrap_or_default())),
        },
    }
}

fn arguments_of(request: &Request) -> Vec<Code> {
    let mut options = Vec::new();
    let mut add = |name: &str, members: Vec<Code>| {
        options.extend((!members.is_empty()).then(|| property(name, Code::object(members, true))));
    };
    add("path", request.path.iter().map(|(name, it)| property(name, value(it))).collect());
    let one_or_all = |values: Vec<&Term>| {
        if let [only] = values[..] { value(only) } else { Code::list(values.into_iter().map(value)) }
    };
    let query = grouped(&request.query).into_iter().map(|(name, it)| property(name, one_or_all(it)));
    add("query", query.chain(request.more_query.iter().map(|more| format!("...{more}").into())).collect());
    let label = request.content.iter().filter_map(|it| Some(property("Content-Type", quoted(it.label()?))));
    add("headers", request.headers.iter().map(|(name, it)| property(name, value(it))).chain(label).collect());
    if let Some(content) = &request.content {
        let body = value(&content.value);
        options.push(match (&content.encoding, &content.value) {
            (Encoding::Json, _) => property("json", body),
            (Encoding::Form | Encoding::Multipart(_), _) => property("form", body),
            (Encoding::Xml, _) => property("body", Code::call("toXml", [body])),
            (Encoding::Raw, Term::File(_)) => property("body", body),
            (Encoding::Raw, Term::List(_) | Term::Copies(..)) => property("body", Code::call("JSON.stringify", [body])),
            (Encoding::Raw, _) => property("body", Code::call("String", [body])),
        });
        if let Encoding::Multipart(json_parts) = &content.encoding {
            options.push(property("multipart", Code::list(json_parts.iter().map(|it| quoted(it)))));
        }
    }
    options.extend(match &request.sender {
        Sender::CurrentUser => None,
        Sender::Nobody => Some(property("user", "new User()".into())),
        Sender::Other(user) => Some(property("user", value(user))),
    });
    [value(&request.address)].into_iter().chain((!options.is_empty()).then(|| Code::object(options, true))).collect()
}
