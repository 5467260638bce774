//! Finds a project's modules, and the units in them that a run is about.

use antigen_config::Tier;
use antigen_engine::unit::Unit;
use antigen_engine::{Error, Event, Result};
use antigen_jvm_units::JvmModule;
use antigen_toolchains::{BuildTool, Purpose};
use antigen_units::{Catalog, Module, Scope, choose_strategy};

use crate::commands::Context;
use crate::settings::Settings;
use crate::unit_arguments::Code;
use crate::workspace::{self, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Nothing is started, and nothing written.
    Sources,
    BuiltIfPossible,
    Built,
}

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
        let facts = match BuildTool::of(project) {
            _ if depth == Depth::Sources => Ok(None),
            None if context.global.facts.is_none() => {
                Err(Error::bad_input(format!("{} has no build.gradle(.kts) and no pom.xml", project.display()))
                    .hint("Point --project at a Gradle or Maven project."))
            }
            _ => workspace::facts(context, settings, Purpose::Units).await.map(Some),
        };
        let facts = match facts {
            Err(error) if depth == Depth::BuiltIfPossible => {
                context.events.warning(format!("Only the sources are read. {}", error.message));
                None
            }
            facts => facts?,
        };
        let workspace = facts.clone().map(|facts| Workspace::open(context, settings, facts)).transpose()?;
        let timeouts = settings.config.timeouts;
        let jvm = antigen_jvm_units::Settings {
            project: project.clone(),
            work: workspace.as_ref().map(|it| it.layout.work.join("units")).unwrap_or_default(),
            knowledge_base: config.knowledge_base.clone(),
            tests: options.tests.clone(),
            has_strong_mutants: config.tier == Tier::Thorough,
            jobs: settings.workers,
            build_timeout: timeouts.build,
            test_timeout: timeouts.test,
            mutation_timeout: timeouts.metatest,
            secrets: context.secrets.clone(),
            events: context.events.clone(),
        };
        let modules =
            if let Some(facts) = facts { JvmModule::open(facts, &jvm).await? } else { JvmModule::survey(&jvm)? };
        let modules = modules.into_iter().map(|module| Box::new(module) as Box<dyn Module>).collect();
        let subject = Self { modules, scope, settings, context, workspace };
        subject.check()?;
        Ok(subject)
    }

    fn check(&self) -> Result<()> {
        let units: Vec<&Unit> = self.modules.iter().flat_map(|module| module.units()).collect();
        units
            .iter()
            .flat_map(|unit| antigen_units::credentials_in(unit))
            .for_each(|secret| self.context.secrets.add(secret));
        self.scope.check(&units)?;
        if units.iter().any(|unit| self.scope.holds(unit)) {
            Ok(())
        } else if self.scope.is_of_changes() {
            self.context.events.notice("No main code has changed.");
            Ok(())
        } else {
            Err(Error::bad_input(format!(
                "{} has no Java or Kotlin main code that is not excluded",
                self.settings.project.display()
            ))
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
    pub fn work(&mut self, catalog: &Catalog) -> Vec<(Box<dyn Module>, Vec<Unit>)> {
        let with_targets = |module: Box<dyn Module>| {
            let planned = |unit: &Unit| Unit {
                strategy: Some(choose_strategy(unit, catalog, module.habits(), self.settings.config.unit.technique)),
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
            events.emit(Event::Discovered { module: module.name().to_owned(), habits: module.habits().facts.clone() });
            module.prepare().await?.iter().for_each(|error| events.warning(format!("This does not compile: {error}")));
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
