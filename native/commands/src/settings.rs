//! The settings of one run: those of the files, overridden by the command line.

use std::path::{Path, PathBuf};

use antigen_api_client::{is_loopback, origin_of};
use antigen_base::{Error, Layout, Result, Secrets, files};
use antigen_config::{
    Config, Gate, ServerConfig, SpecSource, parse_base_url, parse_header, parse_url, read_requirements_file,
    real_environment, split_globs,
};
use antigen_jvm::BuildChoice;
use antigen_jvm::BuildTool;
use antigen_llm_author::ModelContext;
use antigen_report::{Baseline, Goal};
use url::Url;

use crate::Context;
use crate::options::{Budget, Code, Generate, Judging, Target, Unit};
use crate::suite_folder::JAVA_TESTS;

/// This many requests at once stay within the rate limit of a new account at most providers.
const USUAL_QUESTIONS: usize = 4;

pub struct Settings {
    /// Absolute.
    pub project: PathBuf,
    pub config: Config,
    pub workers: usize,
    /// How many a model is asked at once.
    pub questions: usize,
    pub is_fresh: bool,
    /// Its tool is `None` only where the project has no build.
    pub build: BuildChoice,
    /// The server and the base URL in antigen.yml. Generated tests use these, even if this run calls another server.
    pub own_target: (Option<ServerConfig>, Option<String>),
}

impl Settings {
    pub fn load(context: &Context, target: &Target, judging: &Judging) -> Result<Self> {
        let project = locate_project(&context.global.project)?;
        let config = Config::load(&project, context.global.config.as_deref())?;
        Self::over(config, project, context, target, judging)
    }

    /// For a command that has no options about the API or the judging.
    pub fn of_files(context: &Context) -> Result<Self> {
        Self::load(context, &Target::default(), &Judging::default())
    }

    pub fn for_code(context: &Context, options: &Code) -> Result<Self> {
        let project = locate_project(&context.global.project)?;
        let mut config = Config::load_for_units(&project, context.global.config.as_deref(), &real_environment)?;
        config.unit.tier = options.tier.unwrap_or(config.unit.tier);
        config.unit.exclude.extend(split_globs(&options.exclude));
        let Code { jobs, fresh, timeout_build, timeout_test, timeout_metatest, .. } = *options;
        let judging = Judging { jobs, fresh, timeout_build, timeout_test, timeout_metatest, ..Judging::default() };
        Self::over(config, project, context, &Target::default(), &judging)
    }

    fn over(config: Config, project: PathBuf, context: &Context, target: &Target, judging: &Judging) -> Result<Self> {
        let workers = judging.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let questions = judging.jobs.map_or(USUAL_QUESTIONS, usize::from);
        let build = BuildChoice { tool: context.global.build_tool.or(BuildTool::of(&project)), tasks: Vec::new() };
        let own_target = (config.server.clone(), config.base_url.clone());
        let mut settings = Self { own_target, build, project, config, workers, questions, is_fresh: judging.fresh };
        settings.aim_at(target)?;

        let Config { timeouts, validation, .. } = &mut settings.config;
        timeouts.build = judging.timeout_build.unwrap_or(timeouts.build);
        timeouts.test = judging.timeout_test.unwrap_or(timeouts.test);
        timeouts.metatest = judging.timeout_metatest.unwrap_or(timeouts.metatest);
        validation.fault_detection_threshold = judging.threshold.unwrap_or(validation.fault_detection_threshold);
        validation.behaviour_threshold = judging.behaviour_threshold.unwrap_or(validation.behaviour_threshold);
        validation.faults = Gate::union(&judging.faults).unwrap_or(validation.faults.clone());
        validation.held_out &= !judging.no_held_out;
        validation.fail_on_findings |= judging.fail_on_findings;

        settings.config.auth.register_secrets(&context.secrets);
        let given = settings.config.values.iter().filter(|given| Secrets::is_sensitive_name(&given.name));
        given.filter_map(|given| given.value.as_str()).for_each(|secret| context.secrets.add(secret));
        settings.config.secrets.iter().for_each(|secret| context.secrets.add(secret));
        settings.config.notices.iter().for_each(|notice| context.events.notice(notice));
        Ok(settings)
    }

    pub fn for_generating(mut self, options: &Generate) -> Result<Self> {
        self = self.with_budget(&options.budget);
        let config = &mut self.config;
        config.language = options.language.or(config.language);
        config.llm.draft &= !options.no_draft;
        config.max_retries = options.max_retries.map_or(config.max_retries, u32::from);
        let listed = options.requirements.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let filed = options.requirements_file.as_deref().map(read_requirements_file).transpose()?;
        if !options.requirements.is_empty() || filed.is_some() {
            config.requirements = listed.chain(filed.unwrap_or_default()).collect();
        }
        Ok(self)
    }

    pub fn for_units(mut self, options: &Unit) -> Self {
        self = self.with_budget(&options.budget);
        let unit = &mut self.config.unit;
        unit.threshold = options.threshold.unwrap_or(unit.threshold);
        unit.method_threshold = options.method_threshold.unwrap_or(unit.method_threshold);
        unit.mutation_threshold = options.mutation_threshold.unwrap_or(unit.mutation_threshold);
        unit.rounds = options.rounds.map_or(unit.rounds, u32::from);
        unit.technique = options.technique.or(unit.technique);
        unit.knowledge_base = options.knowledge_base.clone().or(unit.knowledge_base.take());
        unit.skips_trivial |= options.skip_trivial;
        unit.is_interactive |= options.interactive;
        unit.is_dry_run |= options.dry_run;
        self.config.validation.fail_on_findings |= options.fail_on_findings;
        self.config.llm.draft &= !options.no_draft;
        self
    }

    pub fn with_budget(mut self, given: &Budget) -> Self {
        let budget = &mut self.config.llm.budget;
        (budget.usd, budget.tokens) = (given.budget_usd.or(budget.usd), given.budget_tokens.or(budget.tokens));
        self
    }

    /// Existing tests must reach the rate, or with a baseline let no new fault escape. Other thresholds apply only if
    /// they are set.
    pub fn goal_for_existing_tests(&self, baseline: Option<&Path>) -> Result<Goal> {
        let (rate, baseline) =
            (self.config.validation.fault_detection_threshold, baseline.map(Baseline::read).transpose()?);
        let operations = self.config.validation.operations_threshold.unwrap_or(0.0);
        let behaviour = self.config.validation.behaviour_threshold;
        Ok(Goal { rate, operations, behaviour, allows_brittle_tests: true, baseline })
    }

    /// With no scratch folder yet, and all of people's tests.
    pub fn for_modules(&self, context: &Context) -> antigen_runner::units::Settings {
        let (config, timeouts) = (&self.config.unit, self.config.timeouts);
        antigen_runner::units::Settings {
            knowledge_base: config.knowledge_base.clone(),
            is_fresh: self.is_fresh,
            has_strong_mutants: config.tier == antigen_config::Tier::Thorough,
            jobs: self.workers,
            build_timeout: timeouts.build,
            test_timeout: timeouts.test,
            mutation_timeout: timeouts.metatest,
            sandbox: self.config.sandbox_policy(),
            ..antigen_runner::units::Settings::new(
                self.project.clone(),
                context.secrets.clone(),
                context.events.clone(),
            )
        }
    }

    pub fn own_server(&self) -> Option<&ServerConfig> {
        self.own_target.0.as_ref()
    }

    pub fn no_spec(&self) -> Error {
        let cause = match &self.config.file {
            Some(file) => format!("{} has no `spec` key", file.display()),
            None => format!("{} has no antigen.yml", self.project.display()),
        };
        Error::bad_input(format!("No spec was given: {cause}"))
            .hint("Write `spec: path/to/openapi.yaml` in antigen.yml, or pass --spec FILE.")
    }

    /// The file's path from the top of the repository, or else of the project, as a code host shows it.
    pub fn name_of(&self, file: &Path) -> String {
        let top = self.project.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&self.project);
        files::relative(top, &files::resolve(file).unwrap_or_else(|_| file.to_owned()))
    }

    /// Where generated tests go, given the project's build folder.
    pub fn layout(&self, build: &Path) -> Layout {
        Layout {
            project: self.project.clone(),
            output: format!("{JAVA_TESTS}/{}", self.config.output_dir),
            package: self.config.output_dir.replace('/', "."),
            work: build.join("antigen"),
        }
    }

    /// Without asking the build where its folder is.
    pub fn usual_layout(&self) -> Layout {
        self.layout(&self.usual_build_dir())
    }

    pub fn usual_build_dir(&self) -> PathBuf {
        BuildTool::usual_build_dir(self.build.tool, &self.project)
    }

    pub fn reports_folder(&self, build: &Path) -> PathBuf {
        if self.build.tool == Some(BuildTool::Maven) {
            build.join("antigen")
        } else {
            build.join("reports").join("antigen")
        }
    }

    pub fn model_context(&self, layout: &Layout, context: &Context) -> ModelContext {
        ModelContext::new(
            &layout.work,
            self.config.llm.budget,
            self.is_fresh,
            context.secrets.clone(),
            context.events.clone(),
        )
    }

    fn aim_at(&mut self, target: &Target) -> Result<()> {
        let config = &mut self.config;
        if let Some(url) = target.spec.iter().filter_map(|spec| spec.to_str()).find(|spec| spec.contains("://")) {
            config.spec = Some(SpecSource::Url(parse_url(url).map_err(|advice| refuse("--spec", advice))?));
        } else if let Some(spec) = &target.spec {
            // Like every path on a command line it starts at the current folder, but one in the project is found too.
            let in_project = Some(self.project.join(spec)).filter(|path| !spec.exists() && path.exists());
            let file = in_project.unwrap_or_else(|| std::path::absolute(spec).unwrap_or(spec.clone()));
            config.spec = Some(SpecSource::File(file));
        }
        if let Some(url) = target.base_url.as_deref().filter(|url| !url.is_empty()) {
            let url = parse_base_url(url).map_err(|advice| refuse("--base-url", advice))?;
            if url.contains("{port}") {
                return Err(refuse("--base-url", "It names a running server, so write the port's number.".to_owned()));
            }
            if let Some(SpecSource::Url(spec)) = config.spec.as_mut().filter(|_| config.server.is_some())
                && let Some((_, path)) = spec.split_once("{port}")
            {
                *spec = format!("{}{path}", origin_of(&url));
            }
            // `disposable` in the file is about the file's own server. This other server may be shared by a team.
            let is_another =
                config.base_url.as_ref().map_or(config.server.is_some(), |own| origin_of(own) != origin_of(&url));
            if config.disposable
                && is_another
                && !target.disposable
                && !Url::parse(&url).is_ok_and(|it| is_loopback(&it))
            {
                config.disposable = false;
                config.notices.push(format!(
                    "`disposable` does not hold for {}. To wreck that too, pass --disposable.",
                    origin_of(&url)
                ));
            }
            (config.base_url, config.server) = (Some(url), None);
        }
        for (index, header) in target.headers.iter().enumerate() {
            let (name, value) =
                parse_header(header).map_err(|advice| refuse(&format!("--header number {}", index + 1), advice))?;
            config.auth.add_header(&name, &value);
        }
        config.disposable |= target.disposable;
        config.own_exclusions.extend(target.exclude.iter().map(|rule| (rule.clone(), "--exclude".to_owned())));
        target.allow.iter().try_for_each(|rule| config.allow.add(rule))?;
        target.exclude.iter().try_for_each(|rule| config.exclude.add(rule))
    }
}

/// It never repeats the value, which may be a credential.
pub fn refuse(option: &str, advice: String) -> Error {
    Error::bad_input(format!("{option} is not usable")).hint(advice)
}

fn locate_project(given: &Path) -> Result<PathBuf> {
    files::resolve(given).ok().filter(|project| project.is_dir()).ok_or_else(|| {
        Error::bad_input(format!("The project {} is not a folder", given.display()))
            .hint("Point --project at the folder that holds the project's tests.")
    })
}
