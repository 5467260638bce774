//! One folder of Node, Go or Python code, as the loop sees it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use antigen_base::FileGlob;
use antigen_base::{Error, Result, SourceText, Suite, files};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, Feedback, Step};
use antigen_runner::units::{
    Build, Conventions, Dependency, Description, Module, Recording, Settings, TestLocation, commonest,
};
use antigen_sandbox::PrivateFolder;
use antigen_syntax::{Language, TestFile};
use async_trait::async_trait;

use crate::conventions;
use crate::discovery::{self, Sources};
use crate::language::{Opened, ScriptLanguage};
use crate::module_state::ScriptModule;
use crate::session::Session;
use crate::test_locations::{self, TestLocations};
use crate::tools::WorkDir;

impl ScriptModule {
    /// Nothing is started.
    pub fn discover(languages: &[&dyn ScriptLanguage], settings: &Settings) -> Result<Vec<Box<dyn Module>>> {
        let project = std::path::absolute(&settings.project).unwrap_or(settings.project.clone());
        let settings = &Settings { project, ..settings.clone() };
        let open = |((index, folder), sources): ((usize, _), _)| {
            Ok(Box::new(Self::new(languages[index], folder, sources, settings)?) as Box<dyn Module>)
        };
        discovery::modules(&settings.project, languages).into_iter().map(open).collect()
    }

    fn new(support: &dyn ScriptLanguage, folder: String, mut sources: Sources, settings: &Settings) -> Result<Self> {
        sources.not_utf8.iter().for_each(|file| settings.events.warning(SourceText::warning(file)));
        let scratch = PrivateFolder::new()?;
        let work_dir =
            WorkDir { settings: settings.clone(), folder: folder.clone(), scratch: scratch.path().to_owned() };
        let language = commonest(sources.units.iter().filter_map(|it| Some(Language::of(&it.file)?.title())));
        let Opened { tools, layout, affixes, facts: mut known } =
            support.open(work_dir.clone(), &mut sources.units, &sources.tests)?;
        let test_locations =
            TestLocations::learn(support.test_file_rules(), &folder, &sources.tests, (layout, affixes));
        known.push(("language", language.unwrap_or_default().to_owned()));
        known.push(("files", test_locations.describe()));
        let models = settings.knowledge_base.as_deref().map(antigen_runner::units::read_knowledge_base).transpose()?;
        let models: Vec<_> = models
            .into_iter()
            .flatten()
            .filter(|(file, _)| Language::of(file).is_some_and(|it| support.knows(it)))
            .collect();
        let glob = |pattern: &String| FileGlob::new(pattern);
        Ok(Self {
            conventions: conventions::learn(
                support.conventions(),
                &*tools,
                if models.is_empty() { &sources.tests } else { &models },
                &known,
            ),
            chosen: settings.tests.iter().map(glob).collect::<Result<_>>()?,
            copies: Default::default(),
            run_cache: Mutex::default(),
            work_dir,
            tools,
            sources,
            test_locations,
            _scratch: scratch,
        })
    }
}

#[async_trait]
impl Module for ScriptModule {
    fn name(&self) -> &str {
        if self.work_dir.folder.is_empty() { "." } else { &self.work_dir.folder }
    }

    fn units(&self) -> &[Unit] {
        &self.sources.units
    }

    fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    fn needs(&self) -> Vec<Dependency> {
        self.tools.needs()
    }

    fn version_of(&self, library: &str) -> Option<String> {
        self.tools.version_of(library)
    }

    fn test_location(&self, unit: &Unit) -> TestLocation {
        let read = |file: &str| SourceText::read(&self.work_dir.settings.project.join(file)).ok();
        let mut file = self.test_locations.file_of(unit, &self.sources.units, &self.sources.tests);
        while read(&file).is_some_and(|source| !source.is_utf8) {
            file = test_locations::beside(&file);
        }
        let existing = read(&file).and_then(|source| TestFile::parse(Language::of(&file)?, &source.text, &file));
        test_locations::test_location(file, existing)
    }

    fn test_support(&self) -> &[TestFile] {
        &self.sources.test_support
    }

    fn tests(&self) -> &[(String, TestFile)] {
        &self.sources.tests
    }

    async fn prepare(&mut self) -> Result<Vec<CompileError>> {
        if !self.chosen.is_empty() && !self.sources.tests.iter().any(|(file, _)| self.counts(file)) {
            return Err(
                Error::unavailable("--tests matches none of its test files").hint("Give a glob over file names.")
            );
        }
        files::clear(&self.work_dir.hooks())?;
        self.tools.start(&self.sources.units).await
    }

    async fn describe(&self, _: &[String]) -> Result<BTreeMap<String, Description>> {
        Ok(BTreeMap::new())
    }

    fn can_record(&self) -> bool {
        false
    }

    async fn record(&self, _: &Unit, _: bool) -> Result<Recording> {
        Ok(Recording::default())
    }

    async fn compile<'a>(&'a self, suite: &Suite, targets: &'a [Unit]) -> Result<Step<Box<dyn Build + 'a>>> {
        let session = Session::new(self, suite, targets);
        let errors = session.check().await?;
        Ok(if errors.is_empty() { Ok(Box::new(session)) } else { Err(Feedback::CompileErrors(errors)) })
    }
}
