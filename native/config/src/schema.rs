//! Every key of antigen.yml. The readers accept these and no others, and the JSON Schema is made from them.

use Shape::{Any, Choice, Flag, List, Named, Number, Section, Text};
use antigen_events::unit::Technique;
use serde_json::{Map, Value, json};

use crate::spelling::{letters, nearest};
use crate::{AuthorName, SuiteLanguage};

/// Where the keys live that people most often put at the wrong level.
const NESTED_KEYS: [(&str, &[&str]); 7] = [
    ("timeouts", &names(&TIMEOUTS)),
    ("validation", &names(&VALIDATION)),
    ("claude", &names(&CLAUDE)),
    ("auth", &names(&AUTH)),
    ("server", &names(&SERVER)),
    ("llm", &names(&LLM)),
    ("unit", &names(&UNIT)),
];

pub const PERMISSION_MODES: [&str; 6] = ["dontAsk", "acceptEdits", "bypassPermissions", "auto", "manual", "plan"];

pub const FORMAT_VERSION: u32 = 1;

/// Its name, what it holds, and what an editor shows for it.
pub struct Key(&'static str, Shape, &'static str);

enum Shape {
    Any,
    Text,
    Number,
    Flag,
    Choice(fn() -> Vec<&'static str>),
    Section(&'static [Key]),
    /// A list. A single item may be written without one.
    List(&'static Shape),
    /// A map whose keys are the user's own.
    Named(&'static Shape),
}

const TEXTS: Shape = List(&Text);
const PAIRS: Shape = Named(&Text);

pub const TOP: [Key; 27] = [
    Key("version", Number, "The version of this format"),
    Key("spec", Text, "The OpenAPI file, or its URL"),
    Key("language", Choice(|| SuiteLanguage::ALL.map(SuiteLanguage::as_str).into()), "The language of the API suite"),
    Key("outputDir", Text, "The suite's folder below that of the tests, and its package"),
    Key("maxRetries", Number, "Attempts in all"),
    Key("requirements", TEXTS, "Sentences that a model must cover"),
    Key("promptTemplate", Text, "A file with your own prompt"),
    Key("timeouts", Section(&TIMEOUTS), "Limits such as 30s or 5m"),
    Key("validation", Section(&VALIDATION), "The goal of API tests"),
    Key("author", Choice(|| AuthorName::ALL.map(AuthorName::as_str).into()), "Who writes the tests"),
    Key("baseUrl", Text, "Where the API is"),
    Key("server", Section(&SERVER), "How Antigen starts the API"),
    Key("auth", Section(&AUTH), "Credentials and users"),
    Key("values", Named(&Any), "Values that cannot be guessed, by name or by operation"),
    Key("rateLimit", Text, "The most requests to send, such as 5/s"),
    Key("exclude", TEXTS, "Operations never to call, such as DELETE /admin/*"),
    Key("allow", TEXTS, "Operations that may be called although they change what the run did not make"),
    Key("disposable", Flag, "The server, and all else that the tests talk to, may be wrecked"),
    Key("sandbox", Section(&SANDBOX), "What replays, mutants and a model's tests may reach besides"),
    Key("waive", List(&Section(&WAIVER)), "Faults and findings that the team accepts"),
    Key("invariants", Named(&Named(&Any)), "Rules about replies, by path and method"),
    Key("llm", Section(&LLM), "The model's API, and any model's budget"),
    Key("claude", Section(&CLAUDE), "Claude Code as the author"),
    Key("codex", Section(&AGENT), "Codex as the author"),
    Key("geminiCli", Section(&AGENT), "Gemini CLI as the author"),
    Key("command", TEXTS, "Any other agent as the author"),
    Key("unit", Section(&UNIT), "Unit tests"),
];
pub const TIMEOUTS: [Key; 4] = [
    Key("llm", Text, "For an author, on one resource"),
    Key("build", Text, "For asking the build tool, and compiling"),
    Key("test", Text, "For one run of the suite"),
    Key("metatest", Text, "For all faults or mutants"),
];
pub const SANDBOX: [Key; 2] =
    [Key("write", TEXTS, "More files and folders to write to"), Key("connect", TEXTS, "More host:port to connect to")];
pub const VALIDATION: [Key; 8] = [
    Key("enabled", Flag, "Whether faults are injected at all"),
    Key("faultDetectionThreshold", Number, "The share of faults to catch: 0.9 or 90%"),
    Key("operationsThreshold", Number, "The share of operations to reach with a 2xx"),
    Key("behaviourThreshold", Number, "The share of behaviour faults to catch"),
    Key("liveFallback", Flag, "Judge a test that cannot be replayed against the server"),
    Key("faults", TEXTS, "The faults that count towards the rate"),
    Key("heldOut", Flag, "Inject the other faults too"),
    Key("failOnFindings", Flag, "Exit with 1 if a finding is not waived"),
];
pub const SERVER: [Key; 7] = [
    Key("springBootApplication", Text, "The class of a Spring Boot application, which the tests start too"),
    Key("mainClass", Text, "A class of the project's main code"),
    Key("command", Any, "A shell line, or a list of words"),
    Key("args", Any, "Its arguments"),
    Key("env", Named(&Any), "Its extra variables"),
    Key("readyPath", Text, "Awaited until its status is below 500"),
    Key("timeout", Text, "How long to wait"),
];
pub const AUTH: [Key; 9] = {
    let [headers, basic, bearer, api_key, cookies, login, oauth2] = USER;
    let users = Key("users", Named(&Section(&USER)), "Several users, by name");
    [
        headers,
        basic,
        bearer,
        api_key,
        cookies,
        login,
        oauth2,
        users,
        Key("file", Text, "An auth file of Web Fuzzing Commons"),
    ]
};
pub const USER: [Key; 7] = [
    Key("headers", PAIRS, "Headers for every request"),
    Key("basic", Section(&BASIC), "HTTP Basic"),
    Key("bearer", Text, "A token"),
    Key("apiKey", Section(&API_KEY), "A key in a header, the query or a cookie"),
    Key("cookies", PAIRS, "Cookies for every request"),
    Key("login", Section(&LOGIN), "A request that gives a token or cookies"),
    Key("oauth2", Section(&OAUTH2), "The client credentials grant"),
];
pub const BASIC: [Key; 2] = [Key("user", Text, "The name"), Key("password", Text, "Best read from a variable")];
pub const API_KEY: [Key; 3] = [
    Key("name", Text, "Such as X-Api-Key"),
    Key("in", Choice(|| vec!["header", "query", "cookie"]), "Where it is sent"),
    Key("value", Text, "Best read from a variable"),
];
pub const LOGIN: [Key; 10] = [
    Key("path", Text, "Follows the base URL, or is a whole URL"),
    Key("method", Text, "POST by default"),
    Key("headers", PAIRS, "Of the request"),
    Key("body", Any, "Sent as JSON"),
    Key("form", PAIRS, "Sent as a form"),
    Key("token", Text, "Where the reply holds the token"),
    Key("tokenHeader", Text, "The reply's header that holds the token"),
    Key("cookies", Flag, "Send back the reply's cookies, and no token"),
    Key("header", Text, "The header that the token is sent in"),
    Key("prefix", Text, "What stands before the token"),
];
pub const OAUTH2: [Key; 5] = [
    Key("tokenUrl", Text, "Where tokens are given out"),
    Key("clientId", Text, "The client"),
    Key("clientSecret", Text, "Best read from a variable"),
    Key("scope", Any, "The scopes to ask for"),
    Key("audience", Text, "The audience to ask for"),
];
pub const WAIVER: [Key; 6] = [
    Key("operation", Text, "A glob such as GET /users/*"),
    Key("field", Text, "A glob; by default all"),
    Key("fault", Text, "One kind; by default all"),
    Key("finding", Text, "One kind of finding, or *; the waiver is then for findings"),
    Key("cause", Text, "A glob over a finding's cause; by default all"),
    Key("reason", Text, "Why the team accepts it"),
];
pub const LLM: [Key; 11] = [
    Key("protocol", Choice(|| AuthorName::PROTOCOLS.map(AuthorName::as_str).into()), "The API that the model speaks"),
    Key("apiKey", Text, "Best read from a variable"),
    Key("baseUrl", Text, "By default the provider's"),
    Key("model", Text, "The model's name"),
    Key("temperature", Number, "From 0 to 2"),
    Key("timeout", Text, "For one request"),
    Key("headers", PAIRS, "For every request"),
    Key("maxOutputTokens", Number, "For one reply"),
    Key("price", Section(&PRICE), "In dollars for a million tokens"),
    Key("budget", Section(&BUDGET), "When to ask no more"),
    Key("draft", Flag, "Whether the built-in author writes first"),
];
pub const PRICE: [Key; 3] = [
    Key("input", Number, "Of what is sent"),
    Key("cachedInput", Number, "Of what the provider has cached"),
    Key("output", Number, "Of replies"),
];
pub const BUDGET: [Key; 2] = [Key("usd", Number, "In dollars"), Key("tokens", Number, "In tokens")];
pub const AGENT: [Key; 2] = [Key("path", Text, "The program"), Key("model", Text, "By default the agent's own")];
pub const CLAUDE: [Key; 6] = [
    Key("allowedTools", TEXTS, "More of Claude Code's rules"),
    Key("permissionMode", Choice(|| PERMISSION_MODES.into()), "How Claude Code asks"),
    Key("useDangerousSkip", Flag, "Pass --dangerously-skip-permissions"),
    Key("model", Text, "By default Claude Code's own"),
    Key("path", Text, "The program"),
    Key("isolateSettings", Flag, "Leave out your own settings, hooks and MCP servers"),
];
pub const UNIT: [Key; 14] = [
    Key("threshold", Number, "The percentage of each file's lines to cover"),
    Key("methodThreshold", Number, "The percentage of each method's lines to cover"),
    Key("mutationThreshold", Number, "The percentage of mutants to kill"),
    Key("loop", Number, "A model's rounds in all"),
    Key("staleRounds", Number, "Give a file up after so many rounds with little gain"),
    Key("minGain", Number, "The points that a round must gain"),
    Key("skipTrivial", Flag, "Leave out plain getters and setters"),
    Key("tier", Choice(|| vec!["light", "standard", "thorough"]), "How hard to judge"),
    Key("technique", Choice(|| Technique::ALL.map(Technique::name).into()), "Instead of the one that suits each file"),
    Key("knowledgeBase", Text, "A folder of tests whose style to follow"),
    Key("exclude", TEXTS, "Globs over files and classes"),
    Key("changed", Text, "What a bare --changed compares with"),
    Key("interactive", Flag, "Ask before each file is written"),
    Key("dryRun", Flag, "Build nothing and write nothing"),
];

pub const fn names<const N: usize>(keys: &[Key; N]) -> [&'static str; N] {
    let (mut names, mut index) = ([""; N], 0);
    while index < N {
        names[index] = keys[index].0;
        index += 1;
    }
    names
}

pub fn json_schema() -> Value {
    let mut schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "antigen.yml"});
    schema.as_object_mut().into_iter().for_each(|it| it.extend(Section(&TOP).schema()));
    schema
}

impl Shape {
    /// As lenient as the readers: a value may be left empty, or come from a variable.
    fn schema(&self) -> Map<String, Value> {
        let variable = json!({"type": "string", "pattern": r"\$\{env:"});
        let property = |Key(name, shape, about): &Key| {
            let mut schema = shape.schema();
            schema.insert("description".to_owned(), json!(about));
            ((*name).to_owned(), Value::Object(schema))
        };
        let schema = match self {
            Any => json!({}),
            Text => json!({"type": ["string", "number", "boolean", "null"]}),
            Number => json!({"type": ["number", "string", "null"]}),
            Flag => json!({"anyOf": [{"type": ["boolean", "null"]}, variable]}),
            Choice(names) => json!({"anyOf": [{"enum": names()}, {"type": "null"}, variable]}),
            Section(keys) => {
                let properties: Map<String, Value> = keys.iter().map(property).collect();
                json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
            }
            List(item) => json!({"anyOf": [{"type": "array", "items": item.schema()}, item.schema()]}),
            Named(value) => json!({"type": ["object", "null"], "additionalProperties": value.schema()}),
        };
        schema.as_object().cloned().unwrap_or_default()
    }
}

pub fn advice_on_key(key: &str, known: &[&str]) -> String {
    if key.contains([':', '=']) {
        return "Write `key: value`, with a space after the colon.".to_owned();
    }
    let letters = letters(key);
    let is_among = |keys: &[&str]| keys.iter().any(|name| self::letters(name) == letters);
    let near = nearest(key, known);
    // `timeout` is a key of `server`, and at the top it is far more often a slip for `timeouts`.
    if near.is_none_or(|name| strsim::damerau_levenshtein(&self::letters(name), &letters) > 1) {
        if is_among(&names(&TOP)) {
            return "It is a top-level key: remove its indentation.".to_owned();
        }
        // Inside a section, a key of that section is likelier meant than one of another.
        let may_be_misplaced = near.is_none() || known == names(&TOP);
        if let Some((parent, _)) = NESTED_KEYS.iter().find(|(_, keys)| may_be_misplaced && is_among(keys)) {
            return format!("It belongs under `{parent}:`, indented.");
        }
    }
    match near {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("The keys here are {}.", known.join(", ")),
    }
}
