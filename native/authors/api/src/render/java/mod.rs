//! JUnit 5, RestAssured and AssertJ.

mod assertions;
mod literals;
mod terms;

use std::collections::BTreeSet;

use antigen_base::{Suite, pattern};
use antigen_runner::{Application, SuiteFramework};

use super::imports::{free_names, lookup, names_in};
use super::layout::{Code, Layout};
use super::templates::Templates;
use super::{Renderer, indented, is_blank, lines_of, reads, room};
use crate::BuiltinSettings;
use crate::suite::Conventions;
use crate::suite::model::{Edit, Function, Kind, Sender, Statement, SuiteModel, Term, Test};
use crate::suite::names::{Scope, Spelling};

const INDENT: &str = "    ";
const KEYWORDS: &str = "abstract assert boolean break byte case catch char class const continue default do double else \
    enum extends false final finally float for goto if implements import instanceof int interface long native new null \
    package private protected public return short static strictfp super switch synchronized this throw throws transient \
    true try var void volatile while yield";
const METHODS_OF_OBJECT: &str = "clone equals finalize getClass hashCode notify notifyAll toString wait";
const TYPES: &str = include_str!("../../../templates/java/types.txt");
const STATIC_MEMBERS: &str = include_str!("../../../templates/java/static-members.txt");

macro_rules! template {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../templates/java/", $name)))
    };
}

const BASE: (&str, &str) = template!("ApiTestBase.java");
/// Tests import the static methods of these.
const LIBRARIES: [(&str, &str); 3] =
    [template!("ApiAssertions.java"), template!("JsonBody.java"), template!("RandomData.java")];

pub struct Java<'a> {
    settings: &'a BuiltinSettings,
    reserved: BTreeSet<String>,
}

/// Statements as Java has them: the assertions about one response are one.
enum Piece<'s> {
    Single(&'s Statement),
    Chain(&'s str, Vec<Code>),
    /// A request and the assertions about its response, and whether a blank line stands between them.
    Fluent(&'s str, &'s Term, Vec<Code>, bool),
}

impl<'a> Java<'a> {
    pub fn new(settings: &'a BuiltinSettings) -> Self {
        let words = KEYWORDS.split_whitespace().chain(METHODS_OF_OBJECT.split(' '));
        let helpers = LIBRARIES.iter().chain([&BASE]).flat_map(|(_, template)| methods_of(template));
        Self { settings, reserved: words.chain(helpers).map(str::to_owned).chain(names_in(STATIC_MEMBERS)).collect() }
    }

    fn block(&self, statements: &[Statement], depth: usize) -> Vec<String> {
        let layout = Layout::of_java(room(&self.settings.style, depth));
        let line = |code: Code| layout.lines(&code.before(";"));
        let is_json = |term: &Term| {
            statements.iter().any(
                |it| matches!((it, term), (Statement::Let(Kind::Json, own, _), Term::Variable(name)) if own == name),
            )
        };
        let chain =
            |start: Code, links: &[Code]| Code::Chain([start].into_iter().chain(links.iter().cloned()).collect());
        let of_reply = |reply: &str, links: &[Code]| line(chain(format!("{reply}.then()").into(), links));
        lines_of(&pieces(statements), |piece, is_read| match piece {
            Piece::Chain(reply, links) => of_reply(reply, links),
            Piece::Fluent(reply, request, links, is_set_apart) => {
                let as_one = line(chain(terms::value(request).then("then", []), links));
                if as_one.len() == 1 && !is_read(reply) && !links.iter().any(|it| reads(&it.flat(), reply)) {
                    return as_one;
                }
                let gap = Vec::from_iter(is_set_apart.then(String::new));
                [line(terms::value(request).after(&format!("Response {reply} = "))), gap, of_reply(reply, links)]
                    .concat()
            }
            Piece::Single(statement) => match statement {
                Statement::Blank => vec![String::new()],
                Statement::Let(kind, name, value) if is_read(name) => {
                    line(terms::value(value).after(&format!("{} {name} = ", type_of(*kind))))
                }
                Statement::Let(_, _, value) | Statement::Do(value) => line(terms::value(value)),
                Statement::Return(value) => line(terms::value(value).after("return ")),
                Statement::Edit(body, edit) => line(terms::edited(body.as_str().into(), edit)),
                Statement::Assert(subject, predicate) => line(assertions::alone(subject, predicate, is_json(subject))),
                Statement::DeleteAfterTest(request) => {
                    let (specification, address) = terms::request(request);
                    let is_plain = specification.flat() == "api()" && matches!(request.sender, Sender::CurrentUser);
                    line(Code::call("deleteAfterTest", (!is_plain).then_some(specification).into_iter().chain(address)))
                }
                Statement::AssumeAbsent(request) => {
                    let (specification, address) = terms::request(request);
                    line(Code::call("assumeAbsent", [specification.then("get", address)]))
                }
                Statement::RetryIfChanged(reads) => {
                    let inner = indented(self.block(reads, depth + 1), INDENT);
                    [vec!["retryIfChanged(() -> {".to_owned()], inner, vec!["});".to_owned()]].concat()
                }
            },
        })
    }

    fn method(&self, annotations: Vec<String>, signature: Code, statements: &[Statement]) -> String {
        let body = indented(self.block(statements, 2), INDENT);
        let head = Layout::of_java(room(&self.settings.style, 1)).lines(&signature.before(" {"));
        indented([annotations, head, body, vec!["}".to_owned()]].concat(), INDENT).join("\n")
    }

    fn function(&self, name: &str, function: &Function) -> String {
        let parameters: Vec<String> =
            function.parameters.iter().map(|(kind, name)| format!("{} {name}", type_of(*kind))).collect();
        let start = format!("{} {name}", function.result.map_or("void", type_of));
        let signature = Code::call(&start, parameters.into_iter().map(Code::from));
        self.method(
            Vec::from_iter(function.runs_before_each_test.then(|| "@BeforeEach".to_owned())),
            signature,
            &function.statements,
        )
    }

    fn test(&self, test: &Test) -> String {
        let layout = Layout::of_java(room(&self.settings.style, 1));
        let disabled = test.bug.iter().flat_map(|bug| {
            let whole = Code::call("@Disabled", [terms::quoted(bug)]);
            layout.lines(&if layout.fits(&whole.flat()) {
                whole
            } else {
                Code::call("@Disabled", [terms::long_text(bug)])
            })
        });
        let alone = test.runs_alone.then(|| "@ResourceLock(Resources.GLOBAL)".to_owned());
        let annotations = ["@Test".to_owned()].into_iter().chain(disabled).chain(alone).collect();
        let assumption =
            test.needs_disposable_server.then(|| Statement::Do(Term::Client("assumeDisposableServer", Vec::new())));
        let statements: Vec<Statement> = assumption.into_iter().chain(test.statements.iter().cloned()).collect();
        self.method(annotations, format!("void {}()", test.name).into(), &statements)
    }
}

impl Conventions for Java<'_> {
    fn scope(&self) -> Scope {
        Scope::new(str::to_owned, self.reserved.clone())
    }

    fn test_spelling(&self) -> Spelling {
        str::to_owned
    }

    fn has_overloads(&self) -> bool {
        true
    }

    fn can_change_in_place(&self, _: &[Edit]) -> bool {
        true
    }
}

impl Renderer for Java<'_> {
    fn string(&self, text: &str) -> String {
        literals::string(text)
    }

    fn files(&self, model: &SuiteModel) -> Suite {
        let class = |head: &str, members: Vec<String>| {
            format!("{head} {{\n{}\n}}\n", members.join("\n\n")).replace("{\n\n}", "{\n}")
        };
        let mut suite = Suite::default();
        for (file, tests) in &model.tests {
            let head = format!("@Tag(\"api\")\nclass {} extends ApiSteps", file.trim_end_matches(".java"));
            suite.files.insert(file.clone(), class(&head, tests.iter().map(|it| self.test(it)).collect()));
        }
        let head = "/** The set-up that tests share. Each step makes data of its own. */\nabstract class ApiSteps extends RequestBodies";
        let steps = model.steps.iter().map(|it| self.function(&it.name, it));
        suite.files.insert("ApiSteps.java".to_owned(), class(head, steps.collect()));
        let head = "/** Valid request bodies that several tests start from. */\nabstract class RequestBodies extends ApiTestBase";
        let bodies = model.bodies.iter().map(|it| self.function(&terms::body_method(&it.name), it));
        suite.files.insert("RequestBodies.java".to_owned(), class(head, bodies.collect()));
        suite
    }

    fn helpers(&self, templates: &Templates<'_>) -> Vec<(&'static str, &'static str)> {
        let (style, [assertions, body, data]) = (&self.settings.style, LIBRARIES);
        let optional = [
            (template!("SampleFile.java"), templates.uses_files() || templates.uses_any("toMultipart")),
            (
                template!("JsonSchemaMatcher.java"),
                matches!(style.framework, SuiteFramework::JUnit { has_schema_validator: false, .. }),
            ),
            (template!("TestApplication.java"), matches!(style.application, Some(Application::SpringBoot { .. }))),
        ];
        let needed = optional.into_iter().filter_map(|(file, is_needed)| is_needed.then_some(file));
        [BASE, assertions, body, data].into_iter().chain(needed).collect()
    }

    fn with_imports(&self, mut suite: Suite) -> Suite {
        let package = &self.settings.package;
        let statics = |file: &str| {
            let names = suite.files.get(file).into_iter().flat_map(|source| methods_of_kind(source, "static "));
            format!(
                "{package}.{} {}\n",
                file.trim_end_matches(".java"),
                names.map(|it| format!("{it}(")).collect::<Vec<_>>().join(" ")
            )
        };
        let table: String =
            LIBRARIES.iter().map(|(file, _)| statics(file)).chain([STATIC_MEMBERS.to_owned()]).collect();
        for (file, source) in &mut suite.files {
            let (names, class) = (free_names(source), format!("{package}.{}", file.trim_end_matches(".java")));
            let members = lookup(&table, &names).into_iter().filter(|(holder, _)| *holder != class);
            let groups: [BTreeSet<String>; 2] = [
                members.map(|(holder, name)| format!("import static {holder}.{name}")).collect(),
                lookup(TYPES, &names).into_iter().map(|(package, name)| format!("import {package}.{name}")).collect(),
            ];
            let group = |group: &BTreeSet<String>| group.iter().map(|it| format!("{it};\n")).collect::<String>() + "\n";
            let imports: String = groups.iter().filter(|it| !it.is_empty()).map(group).collect();
            *source = format!("package {package};\n\n{imports}{source}");
        }
        suite
    }
}

fn pieces(statements: &[Statement]) -> Vec<Piece<'_>> {
    let mut pieces: Vec<Piece> = Vec::new();
    for run in statements.chunk_by(|one, next| matches!((one, next), (Statement::Assert(..), Statement::Assert(..)))) {
        let mut others = Vec::new();
        for statement in run {
            let link =
                if let Statement::Assert(subject, it) = statement { assertions::chained(subject, it) } else { None };
            let Some((reply, links)) = link else {
                others.push(Piece::Single(statement));
                continue;
            };
            let is_set_apart = matches!(pieces.last(), Some(Piece::Single(it)) if is_blank(it));
            let last = pieces.len().saturating_sub(1 + usize::from(is_set_apart));
            match pieces.get_mut(last) {
                Some(Piece::Chain(own, all) | Piece::Fluent(own, _, all, _)) if *own == reply && !is_set_apart => {
                    all.extend(links)
                }
                Some(Piece::Single(Statement::Let(_, name, request @ Term::Request(_)))) if name == reply => {
                    let fluent = Piece::Fluent(reply, request, links, is_set_apart);
                    pieces.splice(last.., [fluent]);
                }
                _ => pieces.push(Piece::Chain(reply, links)),
            }
        }
        pieces.extend(others);
    }
    pieces
}

fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Response => "Response",
        Kind::Body => "JsonBody",
        Kind::Json => "JsonPath",
        Kind::List => "List<Object>",
        Kind::Scalar => "var",
        Kind::User => "ApiUser",
    }
}

fn methods_of(source: &str) -> impl Iterator<Item = &str> {
    methods_of_kind(source, "").chain(methods_of_kind(source, "static "))
}

/// Those that are not private, and start with this modifier.
fn methods_of_kind<'s>(source: &'s str, modifier: &'static str) -> impl Iterator<Item = &'s str> {
    let declarations = pattern!(r"(?m)^    (static )?[\w.<>]+ (\w+)\(").captures_iter(source);
    declarations
        .filter(move |it| it.get(1).map_or("", |it| it.as_str()) == modifier)
        .filter_map(|it| Some(it.get(2)?.as_str()))
}
