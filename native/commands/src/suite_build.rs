//! How a project's own build takes an API suite: where it goes, what compiles it, and what people run it with.

use std::path::Path;
use std::sync::Arc;

use antigen_api_client::{Api, Setting};
use antigen_base::paths::holds;
use antigen_base::{Error, Layout, MANIFEST_FILE, Result, Suite, files, pattern};
use antigen_config::{ServerConfig, SuiteLanguage};
use antigen_engine::Toolchain;
use antigen_events::{Events, Step};
use antigen_faults::FaultJudge;
use antigen_jvm::{BuildTool, Facts, Jvm, Library, Purpose, api_test_suite, check_libraries, version_of};
use antigen_node::TypeScriptSuite;
use antigen_python::PytestSuite;
use antigen_runner::{CommandSettings, CommandToolchain, Runner, SuiteFramework, SuiteStyle, SuiteTools};
use antigen_syntax::Language;
use async_trait::async_trait;
use roxmltree::{Document, Node};

use crate::settings::Settings;
use crate::suite_folder::{JAVA_API_TESTS, JAVA_TESTS, SCRIPT_TESTS, default_language, existing_folder, has_own_code};
use crate::workspace::{self, Workspace};
use crate::{Context, editor_config};

pub struct SuiteBuild {
    tools: Tools,
    /// See [`Layout::output`].
    pub output: String,
    /// With nothing yet of the application, or of the files that are there.
    pub style: SuiteStyle,
}

enum Tools {
    Jvm(Box<Facts>),
    Script(Arc<dyn SuiteTools>),
}

pub enum SuiteToolchain {
    Jvm(Jvm),
    Command(Box<CommandToolchain>),
}

impl SuiteBuild {
    /// Fails if the project lacks a library that the suite needs.
    pub async fn find(context: &Context, settings: &Settings) -> Result<Self> {
        let Settings { project, config, .. } = settings;
        let language = config.language.unwrap_or_else(|| default_language(project, &config.output_dir));
        let (existing, has_own_code) =
            (existing_folder(project, &config.output_dir, language), has_own_code(project, language));
        let (tools, root, framework) = if language == SuiteLanguage::Java {
            let facts = java_facts(context, settings).await?;
            let is_maven = facts.tool() == BuildTool::Maven;
            let is_for_failsafe = match &existing {
                Some(folder) => {
                    let manifest = files::read_user_text(&project.join(folder).join(MANIFEST_FILE), "manifest")?;
                    manifest.contains("IT.java\"")
                }
                None => has_own_code && is_maven,
            };
            // There the plugin starts the server for the task `test`.
            let is_served = applies_plugin(&facts) && settings.own_server().is_some_and(|it| !it.is_spring_boot());
            let root = if has_own_code && !is_maven && !is_served { JAVA_API_TESTS } else { JAVA_TESTS };
            let has_schema_validator = version_of("json-schema-validator", &rest_assured_jars(&facts)).is_some();
            (Tools::Jvm(Box::new(facts)), root, SuiteFramework::JUnit { is_for_failsafe, has_schema_validator })
        } else {
            let tools = script_tools(settings, language)?;
            let framework = tools.framework();
            (Tools::Script(tools), SCRIPT_TESTS, framework)
        };
        let output = existing.clone().unwrap_or_else(|| format!("{root}/{}", config.output_dir));
        let is_taken_by = |other| existing_folder(project, &config.output_dir, other).as_ref() == Some(&output);
        if existing.is_none() && SuiteLanguage::ALL.into_iter().any(is_taken_by) {
            return Err(Error::bad_input(format!("{output} holds a suite that is not in {language}"))
                .hint("Set another `outputDir` in antigen.yml, or delete that folder."));
        }
        let mut style = SuiteStyle { has_own_code, ..SuiteStyle::of(framework) };
        editor_config::apply(&project.join(&output).join(style.test_file("Any", "Api")), &mut style);
        if let Tools::Script(tools) = &tools {
            style.width = tools.width().unwrap_or(style.width);
        }
        Ok(Self { tools, output, style })
    }

    pub fn language(&self) -> Language {
        self.style.language()
    }

    pub fn facts(&self) -> Option<&Facts> {
        if let Tools::Jvm(facts) = &self.tools { Some(facts) } else { None }
    }

    pub fn toolchain(&self, workspace: &Workspace, api: &Api, judge: &FaultJudge) -> Result<SuiteToolchain> {
        let usual = workspace.jvm_settings(Some(api), judge);
        Ok(match &self.tools {
            Tools::Jvm(facts) => SuiteToolchain::Jvm(Jvm::new(Facts::clone(facts), usual)?),
            Tools::Script(tools) => {
                let settings = CommandSettings {
                    words: Vec::new(),
                    project: usual.layout.project.clone(),
                    work: usual.layout.work.clone(),
                    environment: usual.environment,
                    authority: usual.authority,
                    workers: Some(usual.workers),
                    sandbox: usual.sandbox,
                    languages: if self.language() == Language::Python {
                        &[&antigen_python::Python]
                    } else {
                        &[&antigen_node::Node]
                    },
                };
                let toolchain = CommandToolchain::new(Arc::clone(tools), settings, usual.layout, usual.compile_timeout);
                SuiteToolchain::Command(Box::new(toolchain?))
            }
        })
    }

    /// In `gradle generateAITests test`, Gradle has copied the tests' resources before the schemas were among them.
    pub fn copy_schemas_for_gradle(&self, layout: &Layout, suite: &Suite) -> Result<()> {
        let entries = self.facts().into_iter().flat_map(|facts| &facts.runtime_classpath);
        let copies = entries.filter(|entry| entry.ends_with("resources/test") && self.output.starts_with(JAVA_TESTS));
        let schemas = || suite.files.iter().filter(|(name, _)| name.ends_with(".json"));
        let folders = copies.map(|folder| folder.join(layout.package.replace('.', "/")));
        folders
            .flat_map(|folder| schemas().map(move |(name, text)| (folder.join(name), text)))
            .try_for_each(|(path, text)| files::write(&path, text))
    }

    /// The options that `antigen replay` needs to find the suite, each after a space.
    pub fn replay_options(&self) -> String {
        let task = match self.style.framework {
            SuiteFramework::JUnit { is_for_failsafe: true, .. } => Some("failsafe"),
            _ => self.output.starts_with(JAVA_API_TESTS).then_some("apiTest"),
        };
        task.map(|task| format!(" --test-task {task}")).unwrap_or_default()
    }

    /// Says how to run a suite that has just been installed.
    pub fn explain(&self, layout: &Layout, suite: &Suite, api: &Api, server: Option<&ServerConfig>, events: &Events) {
        let command = match &self.tools {
            Tools::Script(tools) => tools.usual_command(layout),
            Tools::Jvm(facts) => self.java_command(facts, events),
        };
        let has_plugin = self.facts().is_some_and(applies_plugin);
        // A value that is not secret is written into the tests as a default.
        let is_needed = |(name, value): &(String, String)| {
            let readers: Vec<&String> = suite.files.values().filter(|source| source.contains(name)).collect();
            let is_default = |quote: &str| readers.iter().any(|it| it.contains(&format!("{quote}{value}{quote}")));
            let is_optional = [Setting::base_url(), Setting::disposable()].iter().any(|it| it.variable == *name);
            !(has_plugin || readers.is_empty() || is_optional || is_default("\"") || is_default("'"))
        };
        let variables: Vec<String> = api.test_environment().into_iter().filter(is_needed).map(|it| it.0).collect();
        let mut lines = vec![format!("Run the suite with: {command}")];
        if self.style.application.is_none() && !(has_plugin && server.is_some()) {
            lines.push(format!("It needs the API at {}, or its address in API_BASE_URL.", api.default_base_url));
        }
        lines.extend((!variables.is_empty()).then(|| format!("It needs these variables: {}.", variables.join(", "))));
        events.notice(lines.join("\n"));
    }

    fn java_command(&self, facts: &Facts, events: &Events) -> String {
        let is_maven = facts.tool() == BuildTool::Maven;
        let (wrapper, usual) = if is_maven { ("mvnw", "mvn") } else { ("gradlew", "gradle") };
        let program = match pathdiff::diff_paths(facts.root_dir.join(wrapper), facts.folder()) {
            _ if !holds(&facts.root_dir, &[wrapper]) => usual.to_owned(),
            Some(path) if path.starts_with("..") => files::slashed(&path),
            _ => format!("./{wrapper}"),
        };
        let task = match self.style.framework {
            SuiteFramework::JUnit { is_for_failsafe: true, .. } if is_maven && binds_failsafe(facts) => "verify",
            SuiteFramework::JUnit { is_for_failsafe: true, .. } if is_maven => {
                "test-compile failsafe:integration-test failsafe:verify"
            }
            _ if self.output.starts_with(JAVA_API_TESTS) => "apiTest",
            _ => "test",
        };
        if task == "apiTest" && !text_of(&facts.build_file).contains(task) {
            let (file, lines) =
                (facts.build_file.display(), api_test_suite(&facts.build_file, self.style.application.is_some()));
            events.warning(format!(
                "{file} has no test suite `apiTest`, so Gradle does not run these tests. Add:\n\n{lines}"
            ));
        }
        format!("{program} {task}")
    }
}

pub async fn java_facts(context: &Context, settings: &Settings) -> Result<Facts> {
    let facts = workspace::facts(context, settings, Purpose::Writing).await?.into_iter().next().ok_or_else(|| {
        Error::bad_input(format!("{} is not a module of its build", settings.project.display()))
            .hint("Point --project at the module that the tests belong in.")
    })?;
    check_libraries(&facts, &[Library::JUnit, Library::RestAssured, Library::AssertJ]).map(|()| facts)
}

pub fn script_tools(settings: &Settings, language: SuiteLanguage) -> Result<Arc<dyn SuiteTools>> {
    let (project, layout) = (&settings.project, script_layout(settings));
    Ok(match language {
        SuiteLanguage::Python => Arc::new(PytestSuite::find(project, &layout.read_suite("py")?)?),
        _ => Arc::new(TypeScriptSuite::find(project, &layout.read_suite("ts")?)?),
    })
}

pub fn script_layout(settings: &Settings) -> Layout {
    Layout { output: format!("{SCRIPT_TESTS}/{}", settings.config.output_dir), ..settings.usual_layout() }
}

/// Other groups have a `json-schema-validator` too. A repository names a jar's group in its folders.
fn rest_assured_jars(facts: &Facts) -> Vec<std::path::PathBuf> {
    let is_its = |jar: &&std::path::PathBuf| jar.to_string_lossy().contains("rest-assured");
    facts.compile_classpath.iter().filter(is_its).cloned().collect()
}

fn text_of(file: &Path) -> String {
    files::read_user_text(file, "build file").unwrap_or_default()
}

fn applies_plugin(facts: &Facts) -> bool {
    let applied = pattern!(r#"(?m)^[^/\n]*(["']io\.antigen["']|plugins\.antigen\b)"#);
    facts.tool() == BuildTool::Gradle && applied.is_match(&text_of(&facts.build_file))
}

/// By the module's POM and those above it.
fn binds_failsafe(facts: &Facts) -> bool {
    let texts: Vec<String> = facts.poms().collect();
    let poms: Vec<Document> = texts.iter().filter_map(|text| Document::parse(text).ok()).collect();
    let says = |node: &Node, text: &str| node.text().is_some_and(|own| own.trim() == text);
    let nodes = || poms.iter().flat_map(Document::descendants);
    let plugins = || nodes().filter(|it| it.has_tag_name("artifactId") && says(it, "maven-failsafe-plugin"));
    let is_within = |node: &Node, tag: &str| node.ancestors().any(|above| above.has_tag_name(tag));
    let has_goal = |id: Node| {
        id.parent().is_some_and(|it| it.descendants().any(|goal| goal.has_tag_name("goal") && says(&goal, "verify")))
    };
    plugins().any(|it| !is_within(&it, "pluginManagement") && !is_within(&it, "profile"))
        && (plugins().filter(|it| !is_within(it, "profile")).any(has_goal)
            || nodes().any(|it| is_within(&it, "parent") && says(&it, "spring-boot-starter-parent")))
}

#[async_trait]
impl Toolchain for SuiteToolchain {
    type Build = Arc<dyn Runner>;

    async fn compile(&mut self, build: u32, suite: &Suite) -> Result<Step<Self::Build>> {
        match self {
            Self::Jvm(jvm) => jvm.compile(build, suite).await,
            Self::Command(command) => command.compile(build, suite).await,
        }
    }
}
