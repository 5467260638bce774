//! Has an author write one module's tests.

use std::sync::Mutex;

use antigen_base::{Error, Layout, Result};
use antigen_candidates::{Candidates, Recorder, Task};
use antigen_engine::{AttemptResult, Author, Generation, SuiteStore};
use antigen_events::unit::{Technique, Unit};
use antigen_events::{Measurement, Stage};
use antigen_llm_author::{Backend, ModelContext, RetryLimits, UnitAuthor};
use antigen_mutation::Compiler;
use antigen_runner::units::Module;
use antigen_syntax::Catalog;

use super::consent::{DryRunStore, accepted};
use super::require_libraries;
use super::run_summary::RunSummary;
use super::test_tree::TestTree;
use crate::Context;
use crate::author::Choice;
use crate::model::ModelOptions;
use crate::options::{self, Phase};
use crate::settings::Settings;

pub struct Writing<'a> {
    /// `None` for the built-in author.
    backend: Option<Backend>,
    model_context: ModelContext,
    options: &'a options::Unit,
    settings: &'a Settings,
}

pub async fn choose(options: &options::Unit, settings: &Settings, context: &Context) -> Result<Choice> {
    let config = &settings.config;
    let choice = Choice::make(&ModelOptions::read(&options.model, None, config, context)?, config, context).await?;
    match config.unit.technique.filter(|it| is_beyond_built_in(*it)).filter(|_| matches!(choice, Choice::Builtin)) {
        Some(technique) => {
            Err(Error::bad_input(format!("The built-in author cannot write {} tests", technique.name()))
                .hint("Choose a model with --author, or the technique example or mock-based."))
        }
        None => Ok(choice),
    }
}

fn is_beyond_built_in(technique: Technique) -> bool {
    !matches!(technique, Technique::Example | Technique::MockBased)
}

impl<'a> Writing<'a> {
    pub fn new(
        choice: Choice,
        options: &'a options::Unit,
        settings: &'a Settings,
        context: &Context,
        layout: &Layout,
    ) -> Result<Self> {
        let model_context = settings.model_context(layout, context);
        Ok(Self { backend: choice.backend(&settings.config, layout, None)?, model_context, options, settings })
    }

    /// `None` where there is no author for a module's language, and its tests are only to be validated.
    pub fn for_module(&self, module: &dyn Module) -> Result<Option<&Self>> {
        if self.backend.is_some() || module.can_record() {
            return Ok(Some(self));
        }
        let lack =
            format!("Writing {} tests takes a model, and none is set up", module.conventions().facts["language"]);
        if self.options.validate_only {
            self.model_context.events.notice(format!("{lack}, so no gap is filled."));
            return Ok(None);
        }
        Err(Error::unavailable(lack).hint(
            "Log in to Claude Code, Codex or Gemini CLI, or name a model with `antigen config`, and \
             choose it with --author. `antigen debt` and --validate-only need no model.",
        ))
    }

    pub async fn write(
        &self,
        module: &dyn Module,
        targets: Vec<Unit>,
        catalog: &Catalog<'_>,
        run_summary: &mut RunSummary<'_>,
    ) -> Result<()> {
        require_libraries(module)?;
        let (config, events, layout) =
            (&self.settings.config.unit, &self.model_context.events, &run_summary.workspace.layout);
        let task = Task {
            module,
            targets: &targets,
            goal: run_summary.goal,
            requirements: &self.settings.config.requirements,
            only_fills_gaps: self.options.validate_only,
            jobs: self.settings.workers,
        };
        let retry_limits = RetryLimits { rounds: config.stale_rounds, least_gain: config.min_gain };
        let candidates = &Mutex::new(Candidates::new(module, &targets, &self.model_context.secrets));
        let wants_draft =
            self.settings.config.llm.draft && module.can_record() && !config.technique.is_some_and(is_beyond_built_in);
        let mut authors: Vec<Box<dyn Author<Measurement>>> = Vec::new();
        if self.backend.is_none() || wants_draft {
            authors.push(Box::new(Recorder::new(task, candidates, events.clone())));
        }
        if let Some(backend) = &self.backend {
            let task = Task { jobs: self.settings.questions, ..task };
            authors.push(Box::new(UnitAuthor::new(
                task,
                candidates,
                catalog,
                backend,
                &self.model_context,
                retry_limits,
            )));
        }
        let max_attempts = if self.backend.is_some() { config.rounds } else { 1 };
        let tree = &TestTree::new(&layout.project, &layout.work, targets.iter().map(|unit| module.test_location(unit)));
        let output: &dyn SuiteStore = if config.is_interactive { &DryRunStore } else { tree };
        let last_stage = if self.options.step == Some(Phase::Generate) { Stage::Compile } else { Stage::Judge };
        let (toolchain, mut judge) =
            (&mut Compiler { module, targets: &targets }, run_summary.new_judge(module, &targets));
        events.notice("\n=== The tests that are there ===");
        let conclusion = Generation { toolchain, judge: &mut judge, output, max_attempts, last_stage, events }
            .run(&mut authors)
            .await?;

        let (mut draft, mut result, mut files) =
            (conclusion.best.draft, conclusion.best.result, conclusion.installed.unwrap_or_default());
        if config.is_interactive {
            files = tree.put(&accepted(&draft, tree, events).await, "", events)?;
        }
        // The figures must describe the tests that are now in the project.
        if files.len() < draft.files.len() && matches!(result, AttemptResult::Scored(_)) {
            draft.files.retain(|name, _| files.contains(name));
            result = run_summary.prove(module, &targets, &draft, &mut judge).await?;
        }
        if let Err(error) = module.format(&files).await {
            events.warning(format!("The project's formatter has failed on the new tests. {}", error.message));
        }
        run_summary.add_writing(conclusion.attempts, files, authors.last().and_then(|author| author.account()));
        run_summary.add(&targets, result)
    }

    /// The next run will use none of this one's replies.
    pub fn finish(&self) {
        if self.backend.is_some() && self.model_context.folder().exists() {
            self.model_context.finish();
            self.model_context.name_folder(&self.settings.project);
        }
    }
}
