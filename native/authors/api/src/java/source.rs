//! Fills the templates.

use std::collections::BTreeSet;

use antigen_api_client::{ACCEPT, RateLimiter, Setting};
use antigen_base::{Error, Result, Suite, pattern};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};

use super::syntax::{literal, string};
use crate::BuiltinSettings;
use crate::call::{Alphabet, UNUSED_IDS, Unique};
use crate::samples::{SampleFile, TEXT};
use crate::scenario::Bug;

const CLASS: &str = include_str!("../../templates/class.java");
const SERVER_LOCK: &str = include_str!("../../templates/ServerLock.java");
const SAMPLE_FILE: &str = include_str!("../../templates/SampleFile.java");
const XML: &str = include_str!("../../templates/Xml.java");
const SUPPORT: [(&str, &str); 10] = [
    ("ApiClient.java", include_str!("../../templates/ApiClient.java")),
    ("Credentials.java", include_str!("../../templates/Credentials.java")),
    ("Fields.java", include_str!("../../templates/Fields.java")),
    ("Json.java", include_str!("../../templates/Json.java")),
    ("JsonAssert.java", include_str!("../../templates/JsonAssert.java")),
    ("Pace.java", include_str!("../../templates/Pace.java")),
    ("Pages.java", include_str!("../../templates/Pages.java")),
    ("Reply.java", include_str!("../../templates/Reply.java")),
    ("Request.java", include_str!("../../templates/Request.java")),
    ("TestData.java", include_str!("../../templates/TestData.java")),
];

#[derive(Default)]
pub struct Method {
    pub annotations: Vec<String>,
    pub signature: String,
    pub lines: Vec<String>,
}

impl Method {
    pub fn test(name: &str, finding: Option<&Bug>, lines: Vec<String>) -> Self {
        let disabled = finding.map(|finding| format!("@Disabled({})", string(&finding.summary)));
        Self {
            annotations: ["@Test".to_owned()].into_iter().chain(disabled).collect(),
            signature: format!("void {name}()"),
            lines,
        }
    }
}

/// The parts of the client that only some suites need.
pub struct Helpers {
    pub has_lock: bool,
    pub has_disposable: bool,
    pub has_xml: bool,
    pub has_patches: bool,
    pub has_etags: bool,
    /// Whether some call answers 202.
    pub has_waits: bool,
    /// Those that are not plain text.
    pub files: Vec<&'static SampleFile>,
}

pub struct Sources<'a> {
    settings: &'a BuiltinSettings,
    templates: Environment<'static>,
    pub suite: Suite,
}

impl<'a> Sources<'a> {
    /// Starts with the classes that are the same for every API.
    pub fn new(settings: &'a BuiltinSettings, helpers: Helpers) -> Result<Self> {
        let Helpers { has_lock, has_disposable, has_xml, has_patches, has_etags, has_waits, files } = helpers;
        let mut templates = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        templates.set_syntax(syntax.unwrap_or_default());
        let mut sources = Self { settings, templates, suite: Suite::default() };
        let (base_url, rate_limit, disposable) = (Setting::base_url(), Setting::rate_limit(), Setting::disposable());
        let values = context! {
            package => settings.package.as_str(),
            base_url => context! { property => string(&base_url.property), variable => string(&base_url.variable) },
            default_base_url => string(&settings.api.default_base_url),
            rate_limit => context! { property => string(&rate_limit.property), variable => string(&rate_limit.variable) },
            default_rate_limit => string(&settings.api.rate_limit.unwrap_or(0.0).to_string()),
            max_retries => RateLimiter::MAX_RETRIES,
            max_wait_seconds => RateLimiter::MAX_WAIT.as_secs(),
            has_lock,
            has_disposable,
            disposable => context! {
                property => string(&disposable.property),
                variable => string(&disposable.variable),
                setting => string(&format!("{}=true", disposable.variable)),
            },
            unused_ids => [UNUSED_IDS.start, UNUSED_IDS.end],
            file_content => literal(&TEXT.value()),
            sample_files => files.iter().map(|file| context! {
                constant => file.extension.to_uppercase(),
                media_type => string(file.media_type),
                base64 => string(file.base64),
            }).collect::<Vec<_>>(),
            has_files => !files.is_empty(),
            has_xml,
            has_patches,
            has_etags,
            has_waits,
            max_wait_for_work_seconds => crate::explore::MAX_WAIT_FOR_WORK.as_secs(),
            accept => string(ACCEPT),
            hex => string(Alphabet::Hex.letters()),
            letters => string(Alphabet::Lower.letters()),
            unique_length => Unique::LENGTH,
        };
        let mut support = SUPPORT
            .into_iter()
            .chain(has_lock.then_some(("ServerLock.java", SERVER_LOCK)))
            .chain(has_xml.then_some(("Xml.java", XML)))
            .chain((!files.is_empty()).then_some(("SampleFile.java", SAMPLE_FILE)));
        support.try_for_each(|(file, template)| sources.render(file, template, values.clone()))?;
        Ok(sources)
    }

    /// `role` picks the class's heading in the template.
    pub fn add_class(&mut self, name: &str, role: &str, methods: Vec<Method>) -> Result<()> {
        let imports = self.imports(role, &methods);
        let method = |method: Method| {
            context! { annotations => method.annotations, signature => method.signature, lines => method.lines }
        };
        let methods: Vec<_> = methods.into_iter().map(method).collect();
        let values = context! { package => self.settings.package.as_str(), name, role, imports, methods };
        self.render(&format!("{name}.java"), CLASS, values)
    }

    /// The static imports, and the others.
    fn imports(&self, role: &str, methods: &[Method]) -> Vec<Vec<String>> {
        let lines = methods.iter().flat_map(|method| method.annotations.iter().chain(&method.lines));
        // String literals match too, so that nothing in them is taken for a name that is called or annotated with.
        let names = lines.flat_map(|line| pattern!(r#""(?:[^"\\]|\\.)*"|@\w+|[\w.]+\("#).find_iter(line));
        let names = names.map(|name| name.as_str().trim_end_matches('(')).chain((role == "tests").then_some("@Tag"));
        let import = |name: &str| match name {
            "object" | "joined" | "letters" | "unique" | "random" | "uuid" | "unusedId" | "hoursFromNow"
            | "daysFromNow" => Some(format!("static {}.TestData.{name}", self.settings.package)),
            "assertThat" => Some("static org.assertj.core.api.Assertions.assertThat".to_owned()),
            "setting" if role == "bodies" => Some(format!("static {}.ApiClient.setting", self.settings.package)),
            "BigDecimal" => Some("java.math.BigDecimal".to_owned()),
            "Collections.nCopies" => Some("java.util.Collections".to_owned()),
            ".toUpperCase" => Some("java.util.Locale".to_owned()),
            "List.of" => Some("java.util.List".to_owned()),
            _ => name.strip_prefix('@').map(|annotation| format!("org.junit.jupiter.api.{annotation}")),
        };
        let imports: BTreeSet<String> = names.filter_map(import).collect();
        <[Vec<String>; 2]>::from(imports.into_iter().partition::<Vec<_>, _>(|import| import.starts_with("static ")))
            .into()
    }

    fn render(&mut self, file: &str, template: &str, values: minijinja::Value) -> Result<()> {
        let source = self.templates.render_str(template, values).map_err(|cause| {
            Error::unavailable(format!("Cannot write {file}: {cause}"))
                .hint("This is a bug in Antigen. Please report it.")
        })?;
        self.suite.files.insert(file.to_owned(), source);
        Ok(())
    }
}
