//! Finds a project's modules, and the units in them that a run is about.

use antigen_base::{Error, Result};
use antigen_events::Event;
use antigen_events::unit::Unit;
use antigen_jvm::{BuildTool, JvmModule, Purpose};
use antigen_runner::units::Module;
use antigen_scripts::ScriptModule;
use antigen_syntax::Catalog;

use super::scope::Scope;
use super::strategy::choose_strategy;
use crate::Context;
use crate::options::Code;
use crate::settings::Settings;
use crate::workspace::{self, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Nothing is started, and nothing written.
    Sources,
    BuiltIfPossible,
    Built,
}

/// A module and its targets.
pub type Work = (Box<dyn Module>, Vec<Unit>);

pub struct Subject<'a> {
    pub modules: Vec<Box<dyn Module>>,
    scope: Scope,
    settings: &'a Settings,
    context: &'a Context,
    /// `None` where the build was not asked.
    workspace: Option<Workspace<'a>>,
}

impl<'a> Subject<'a> {
    pub async fn find(options: &Code, settings: &'a Settings, context: &'a Context, depth: Depth) -> Result<Self> {
        let (project, config) = (&settings.project, &settings.config.unit);
        let changed = options.changed.as_ref().map(|since| since.as_deref().unwrap_or(&config.changed));
        let scope = Scope::new(project, &options.target, &config.exclude, changed)?;
        let has_build = BuildTool::of(project).is_some() || context.global.facts.is_some();
        let mut for_modules =
            antigen_runner::units::Settings { tests: options.tests.clone(), ..settings.for_modules(context) };
        let scripts = if has_build && !scope.is_of_scripts(project) {
            Vec::new()
        } else {
            ScriptModule::discover(crate::languages::SCRIPTS, &for_modules)?
        };
        if !scripts.is_empty() {
            let workspace =
                (depth == Depth::Built).then(|| Workspace::open(context, settings, Vec::new())).transpose()?;
            return Self { modules: scripts, scope, settings, context, workspace }.checked();
        }
        let facts = match has_build {
            _ if depth == Depth::Sources => Ok(None),
            false => Err(Error::bad_input(format!(
                "{} has no build.gradle(.kts), no pom.xml, and no TypeScript, JavaScript, Go or Python code",
                project.display()
            ))
            .hint("Point --project at the top folder of a project.")),
            true => workspace::facts(context, settings, Purpose::Units).await.map(Some),
        };
        let facts = match facts {
            Err(error) if depth == Depth::BuiltIfPossible => {
                context.events.warning(format!("Only the sources are read. {}", error.message));
                None
            }
            facts => facts?,
        };
        let workspace = facts.clone().map(|facts| Workspace::open(context, settings, facts)).transpose()?;
        for_modules.work = workspace.as_ref().map(|it| it.layout.work.join("units")).unwrap_or_default();
        let modules = match facts {
            Some(facts) => JvmModule::open(facts, &for_modules).await?,
            None => JvmModule::discover(&for_modules)?,
        };
        Self { modules, scope, settings, context, workspace }.checked()
    }

    fn checked(self) -> Result<Self> {
        let units: Vec<&Unit> = self.modules.iter().flat_map(|module| module.units()).collect();
        units.iter().for_each(|unit| self.context.secrets.learn_text(&unit.source));
        self.scope.check(&units)?;
        if units.iter().any(|unit| self.scope.holds(unit)) {
            Ok(self)
        } else if self.scope.is_of_changes() {
            self.context.events.notice("No main code has changed.");
            Ok(self)
        } else {
            Err(Error::bad_input(format!("{} has no main code that is not excluded", self.settings.project.display()))
                .hint("Check --project, --exclude, and the filters of the project's Kover."))
        }
    }

    pub fn all_units(&self) -> Vec<Unit> {
        self.modules.iter().flat_map(|module| module.units()).cloned().collect()
    }

    pub fn workspace(&mut self) -> Result<Workspace<'a>> {
        self.workspace.take().ok_or_else(|| Error::unavailable("The project has not been built"))
    }

    /// Each module that has targets, with their cases and strategies.
    pub fn work(&mut self, catalog: &Catalog) -> Vec<Work> {
        let with_targets = |module: Box<dyn Module>| {
            let planned = |unit: &Unit| Unit {
                strategy: Some(choose_strategy(
                    unit,
                    catalog,
                    module.conventions(),
                    self.settings.config.unit.technique,
                )),
                ..catalog.completed(unit)
            };
            let targets: Vec<Unit> = module.units().iter().filter(|unit| self.scope.holds(unit)).map(planned).collect();
            (!targets.is_empty()).then_some((module, targets))
        };
        std::mem::take(&mut self.modules).into_iter().filter_map(with_targets).collect()
    }

    pub async fn show(&mut self, catalog: &Catalog<'_>, with_strategies: bool) -> Result<()> {
        let events = &self.context.events;
        for (mut module, mut units) in self.work(catalog) {
            events.emit(Event::Discovered {
                module: module.name().to_owned(),
                conventions: module.conventions().facts.clone(),
            });
            let errors = if self.workspace.is_some() { module.prepare().await? } else { Vec::new() };
            errors.iter().for_each(|error| events.warning(format!("This does not compile: {error}")));
            let described = module.describe(&units.iter().map(Unit::qualified_name).collect::<Vec<_>>()).await?;
            for unit in &mut units {
                unit.strategy.take_if(|_| !with_strategies);
                let description = described.get(&unit.qualified_name());
                if let Some((outline, description)) =
                    unit.types.iter_mut().find(|it| it.name == unit.name).zip(description)
                {
                    outline.supertypes = description.supertypes.clone();
                }
            }
            events.emit(Event::Analyzed { units });
        }
        Ok(())
    }
}
