//! Fills the templates of the helper files. A helper that no test uses is left out.

use std::collections::BTreeSet;
use std::sync::Arc;

use antigen_api_client::{ACCEPT, RateLimiter, Setting};
use antigen_base::{Error, Result, Suite, pattern};
use antigen_runner::{Application, SuiteFramework};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Value, context};

use super::Renderer;
use super::layout::{Code, Layout};
use crate::BuiltinSettings;
use crate::call::UNUSED_IDS;
use crate::samples::{SAMPLE_FILES, SampleFile};
use crate::suite::model::SuiteModel;

const UUID: &str = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const DATE: &str = r"\d{4}-\d\d-\d\d";
const DATE_TIME: &str = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)";
const UNFINISHED: &str = "pending|queued|accepted|running|processing|in.?progress|creating|provisioning";

pub struct Templates<'a> {
    settings: &'a BuiltinSettings,
    environment: Environment<'static>,
    values: Value,
    words: Arc<BTreeSet<String>>,
}

impl<'a> Templates<'a> {
    /// `own` holds the tests, the steps and the bodies.
    pub fn new(settings: &'a BuiltinSettings, renderer: &dyn Renderer, model: &SuiteModel, own: &Suite) -> Self {
        let (style, api, string) = (&settings.style, &settings.api, |text: &str| renderer.string(text));
        let sources = || own.files.values().chain(style.others.files.values());
        let code = sources().flat_map(|source| pattern!(r#""(?:[^"\\\n]|\\.)*"|\w+"#).find_iter(source));
        let words: Arc<BTreeSet<String>> = Arc::new(code.map(|word| plain(word.as_str())).collect());
        let uses = |name: &str| words.contains(&plain(name));
        let setting = |it: Setting| context! {property => string(&it.property), variable => string(&it.variable), name => it.variable};
        let file = |file: &SampleFile| {
            let pieces: Vec<String> =
                file.base64.as_bytes().chunks(76).map(|it| string(&String::from_utf8_lossy(it))).collect();
            let (name, media_type, base64) = (string(&file.name()), string(file.media_type), string(file.base64));
            context! {constant => file.extension.to_uppercase(), name, media_type, base64, pieces}
        };
        let is_used = |file: &&SampleFile| uses(&format!("SAMPLE_{}", file.extension));
        let files: Vec<Value> = SAMPLE_FILES.iter().filter(is_used).map(file).collect();
        let uses_requests = style.framework == SuiteFramework::Pytest { uses_requests: true };
        let (has_modules, transformer) = match &style.framework {
            SuiteFramework::Jest { has_modules, transformer } => (*has_modules, transformer.as_str()),
            _ => (false, ""),
        };
        let (depth, disposable) = (settings.output.split('/').count(), Setting::disposable().variable);
        let values = context! {
            accept => string(ACCEPT),
            application => style.application.as_ref().map(|it| application(it, renderer, settings)),
            base_url => setting(Setting::base_url()),
            date => string(DATE),
            date_time => string(DATE_TIME),
            default_base_url => string(&api.default_base_url),
            default_rate_limit => string(&api.rate_limit.unwrap_or(0.0).to_string()),
            depth,
            disposable => setting(Setting::disposable()),
            disposable_reason => string(&format!("It changes others' data, and needs {disposable}=true")),
            has_cookies => uses("\"Cookie\""),
            has_files => !files.is_empty() || uses("multipart"),
            files,
            has_forms => uses("toForm") || uses("toMultipart"),
            has_modules,
            has_own_code => style.has_own_code,
            has_schema_validator => matches!(style.framework, SuiteFramework::JUnit { has_schema_validator: true, .. }),
            has_tls => api.base_url.starts_with("https:") || api.default_base_url.starts_with("https:"),
            has_waits => model.has_waits,
            http => if uses_requests { "requests" } else { "httpx" },
            is_disposable => api.disposable,
            max_retries => RateLimiter::MAX_RETRIES,
            max_wait_seconds => RateLimiter::MAX_WAIT.as_secs(),
            max_work_seconds => crate::explore::MAX_WAIT_FOR_WORK.as_secs(),
            output => settings.output.as_str(),
            patterns => context! {uuid => UUID, date => DATE, date_time => DATE_TIME},
            rate_limit => setting(Setting::rate_limit()),
            runs_alone => model.tests.values().flatten().any(|test| test.runs_alone),
            schemas => format!("{}/schemas", settings.package.replace('.', "/")),
            session => if uses_requests { "requests.Session" } else { "httpx.Client" },
            transformer,
            unfinished => UNFINISHED,
            unused_ids => [UNUSED_IDS.start, UNUSED_IDS.end],
            up => vec![".."; depth].join("/"),
            uses_requests,
            uuid => string(UUID),
        };
        let (mut environment, known) = (Environment::new(), Arc::clone(&words));
        environment.set_syntax(
            SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build().unwrap_or_default(),
        );
        environment.add_function("uses", move |name: &str| known.contains(&plain(name)));
        Self { settings, environment, values, words }
    }

    /// Whether some test or step uses one of these helpers, which are named as in Java.
    pub fn uses_any(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.words.contains(&plain(name)))
    }

    pub fn uses_files(&self) -> bool {
        SAMPLE_FILES.iter().any(|file| self.uses_any(&format!("SAMPLE_{}", file.extension)))
    }

    pub fn render(&self, file: &str, template: &str) -> Result<String> {
        self.environment.render_str(template, self.values.clone()).map_err(|cause| {
            Error::unavailable(format!("Cannot write {}/{file}: {cause}", self.settings.output))
                .hint("This is a bug in Antigen. Please report it.")
        })
    }
}

/// The same for a name in camelCase and in snake_case.
fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn application(application: &Application, renderer: &dyn Renderer, settings: &BuiltinSettings) -> Value {
    let string = |text: &String| renderer.string(text);
    match application {
        Application::SpringBoot { class, arguments, base_path } => context! {
            class,
            arguments => arguments.iter().map(string).collect::<Vec<_>>(),
            base_path => (!base_path.is_empty()).then(|| string(base_path)),
        },
        Application::Command { words, is_shell_line, environment, base_url, ready_path, timeout } => {
            let is_python = matches!(settings.style.framework, SuiteFramework::Pytest { .. });
            let word = |(index, word): (usize, &String)| match is_python && index == 0 && word == "python" {
                true => Code::from("sys.executable"),
                false => string(word).into(),
            };
            let command = if *is_shell_line {
                string(&words.join(" ")).into()
            } else {
                Code::list(words.iter().enumerate().map(word))
            };
            let variables =
                environment.iter().map(|(name, value)| format!("{}: {}", string(name), string(value)).into());
            let layout =
                Layout::of_script(settings.style.width.saturating_sub(16), if is_python { "    " } else { "  " });
            context! {
                command => layout.lines(&command).join("\n"),
                is_shell_line,
                has_folder => words.iter().chain(environment.iter().map(|(_, it)| it)).any(|it| it.contains("{tempDir}")),
                environment => layout.lines(&Code::object(variables, !is_python)).join("\n"),
                base_url => string(base_url),
                ready_path => ready_path.as_ref().map(string),
                seconds => timeout.as_secs(),
            }
        }
    }
}
