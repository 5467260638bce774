//! One module of a Gradle or Maven build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use antigen_base::files::{self, relative};
use antigen_base::{Error, Result, Suite};
use antigen_events::unit::Unit;
use antigen_events::{CompileError, Feedback, Step};
use antigen_runner::units::{
    Build, Conventions, Dependency, Description, Module, Recording, Settings, TestLocation, read_knowledge_base,
};
use antigen_syntax::{Language, TestFile};
use async_trait::async_trait;
use tokio::sync::Mutex;

use crate::build_tool::{stamp, variables};
use crate::units::compile::Compilation;
use crate::units::conventions::Style;
use crate::units::edited_tests::compile_edited;
use crate::units::libraries::Libraries;
use crate::units::module_path::ModulePath;
use crate::units::module_state::{JvmModule, PreparedModule, list_classes};
use crate::units::session::JvmBuild;
use crate::units::sources::{Sources, counts_class, source_files, usual_modules};
use crate::units::tool_jvm::ToolJvm;
use crate::units::work_dir::WorkDir;
use crate::{Facts, MainCode, path_list};

const FRAMEWORKS: [&str; 5] = [
    "spring-context",
    "jakarta.enterprise.cdi-api",
    "jakarta.persistence-api",
    "jakarta.jakartaee-api",
    "micronaut-inject",
];

impl JvmModule {
    /// From the folders alone. It can be analyzed, and no more.
    pub fn discover(settings: &Settings) -> Result<Vec<Box<dyn Module>>> {
        let module = |folder: PathBuf| {
            let set =
                |name: &str| ["java", "kotlin"].map(|language| folder.join("src").join(name).join(language)).to_vec();
            let code = MainCode { source_dirs: set("main"), test_dirs: set("test"), ..MainCode::default() };
            let sources = Sources::read(&settings.project, &code, &folder.join("build"), &settings.events)?;
            Self::new(&folder, sources, Libraries::declared(&settings.project, &folder), settings).map(Self::boxed)
        };
        usual_modules(&settings.project).into_iter().map(module).collect()
    }

    fn boxed(self) -> Box<dyn Module> {
        Box::new(self)
    }

    /// The main code that the build could not compile is compiled here, less the files that are to blame.
    pub async fn open(mut all: Vec<Facts>, settings: &Settings) -> Result<Vec<Box<dyn Module>>> {
        let uses = |user: &Facts, used: &Facts| {
            user.build_dir != used.build_dir && user.runtime_classpath.iter().any(|it| it.starts_with(&used.build_dir))
        };
        let order = all.clone();
        // A module that uses another also uses all of that one's dependencies, so it is sorted after it.
        all.sort_by_key(|facts| order.iter().filter(|other| uses(facts, other)).count());
        let mut modules = Vec::new();
        for index in 0..all.len() {
            let facts = all[index].clone();
            let sources = Sources::read(&settings.project, &facts.code, &facts.build_dir, &settings.events)?;
            let mut module = Self::new(facts.folder(), sources, Libraries::of(&facts), settings)?;
            if facts.code.is_broken {
                let classes = module.salvage(&facts).await?;
                all.iter_mut().for_each(|other| substitute(other, &facts, &classes));
                all[index].code.classes = vec![classes];
            }
            modules.push(module);
        }
        let is_bare: Vec<bool> = modules.iter().map(|module| module.sources.units.is_empty()).collect();
        for (module, own) in modules.iter_mut().zip(&all) {
            let is_used_by = |user: &Facts, used: &Facts| {
                uses(user, used)
                    || user.build_dir != used.build_dir
                        && used.code.classes.iter().any(|it| user.runtime_classpath.contains(it))
            };
            let testers = all.iter().zip(&is_bare).filter(|(other, is_bare)| **is_bare && is_used_by(other, own));
            module.facts = [own].into_iter().chain(testers.map(|(other, _)| other)).cloned().collect();
            module.sibling_classes =
                all.iter().filter(|other| is_used_by(own, other)).flat_map(|it| it.code.classes.clone()).collect();
        }
        Ok(modules.into_iter().map(Self::boxed).collect())
    }

    fn new(folder: &Path, sources: Sources, libraries: Libraries, settings: &Settings) -> Result<Self> {
        let known = settings.knowledge_base.as_deref().map(read_knowledge_base).transpose()?;
        let known = known.map(|all| {
            Vec::from_iter(all.into_iter().filter(|(file, _)| Language::of(file).is_some_and(Language::is_jvm)))
        });
        let models = known.as_ref().unwrap_or(&sources.tests);
        let styles = [Language::Java, Language::Kotlin].map(|language| Style::learn(language, models, &libraries));
        let is_mostly_kotlin =
            sources.units.iter().filter(|it| it.language == "kotlin").count() * 2 > sources.units.len();
        let name = Some(relative(&settings.project, folder)).filter(|it| !it.is_empty()).unwrap_or(".".to_owned());
        Ok(Self {
            work: settings.work.join("modules").join(name.replace(['/', '.'], "_")),
            name,
            settings: settings.clone(),
            conventions: styles[usize::from(is_mostly_kotlin)].conventions(models, &libraries),
            styles,
            sources,
            libraries,
            facts: Vec::new(),
            sibling_classes: Vec::new(),
            errors: Vec::new(),
            prepared: None,
            explorers: Mutex::default(),
            recorded: std::sync::Mutex::default(),
        })
    }

    async fn salvage(&mut self, facts: &Facts) -> Result<PathBuf> {
        let (tool_jvm, classes) =
            (ToolJvm::open(facts, &self.settings.work, self.settings.build_timeout).await?, self.work.join("main"));
        let mut facts = facts.clone();
        // They are stale.
        facts.compile_classpath.retain(|entry| !facts.code.classes.contains(entry));
        let sources = source_files(&facts.code.source_dirs)?.into_iter().map(|(file, _)| file).collect();
        self.errors =
            Compilation { tool_jvm: &tool_jvm, facts: &facts, uses: &[], classes: &classes }.salvage(sources).await?;
        Ok(classes)
    }

    pub(crate) fn prepared(&self) -> Result<&PreparedModule> {
        self.prepared.as_ref().ok_or_else(|| Error::unavailable(format!("The module {} has not been built", self.name)))
    }

    pub(crate) fn style(&self, unit: &Unit) -> &Style {
        &self.styles[usize::from(unit.language == "kotlin")]
    }

    /// With its compiled tests, or `None` if it has no JUnit to run them.
    async fn suite(&mut self, tool_jvm: &ToolJvm, mut facts: Facts, index: usize) -> Result<Option<Facts>> {
        let sources = source_files(&facts.code.test_dirs)?.into_iter().map(|(file, _)| file);
        let sources: Vec<PathBuf> = sources.filter(|file| !file.ends_with("module-info.java")).collect();
        if crate::version_of("junit-platform-launcher", &facts.runtime_classpath).is_none() {
            if !sources.is_empty() {
                self.settings.events.warning(format!(
                    "The tests in {} do not run on JUnit, and do not count.",
                    facts.folder().display()
                ));
            }
            return Ok(None);
        }
        if sources.is_empty() && are_left_over(tool_jvm, &facts).await? {
            // They stay on the class path, since Maven keeps the tests' resources among them.
            facts.runtime_classpath.splice(..0, std::mem::take(&mut facts.test_classes));
        }
        if facts.test_classes.is_empty() {
            let classes = self.work.join(format!("tests-{index}"));
            self.errors.extend(
                Compilation { tool_jvm, facts: &facts, uses: &facts.code.classes, classes: &classes }
                    .salvage(sources)
                    .await?,
            );
            facts.test_classes = vec![classes];
        } else if !facts.edited_tests.is_empty() {
            let classes = self.work.join(format!("tests-{index}"));
            self.errors.extend(compile_edited(tool_jvm, &facts, &classes).await?);
            facts.test_classes = vec![classes];
        }
        facts.test_classes.retain(|folder| folder.is_dir());
        Ok(Some(facts))
    }
}

/// Maven leaves the compiled tests behind when the last of their sources is deleted.
async fn are_left_over(tool_jvm: &ToolJvm, facts: &Facts) -> Result<bool> {
    let classes = list_classes(tool_jvm, &facts.test_classes).await?;
    if classes.is_empty() {
        return Ok(false);
    }
    let names = files::list(facts.folder())?;
    Ok(!classes.iter().any(|class| names.iter().any(|name| name.ends_with(&class.source))))
}

/// Puts the classes that were salvaged of `broken` in place of what its build should have made.
fn substitute(facts: &mut Facts, broken: &Facts, classes: &Path) {
    let is_stale = |entry: &PathBuf| {
        broken.code.classes.contains(entry)
            || entry.starts_with(&broken.build_dir) && entry.extension().is_some_and(|it| it == "jar")
    };
    for entry in facts.compile_classpath.iter_mut().chain(&mut facts.runtime_classpath).filter(|entry| is_stale(entry))
    {
        *entry = classes.to_owned();
    }
}

fn settings_digest(suites: &[Facts], settings: &Settings) -> String {
    let of_suite = |it: &Facts| {
        let jars: String = it.runtime_classpath.iter().chain(&it.code.tools).map(|entry| stamp(entry)).collect();
        format!("{jars} {:?}", (&it.java_home, &it.jvm_args, &it.system_properties, &it.environment, &it.filters))
    };
    let own = (env!("CARGO_PKG_VERSION"), settings.has_strong_mutants, &settings.sandbox, &settings.variables);
    files::digest(format!("{own:?} {} {}", variables(), suites.iter().map(of_suite).collect::<String>()))
}

#[async_trait]
impl Module for JvmModule {
    fn name(&self) -> &str {
        &self.name
    }

    fn units(&self) -> &[Unit] {
        &self.sources.units
    }

    fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    fn is_application(&self) -> bool {
        FRAMEWORKS.iter().any(|library| self.libraries.has(library))
    }

    fn needs(&self) -> Vec<Dependency> {
        let has = |language: &str| self.sources.units.iter().any(|unit| unit.language == language);
        let build_file = self
            .facts
            .first()
            .map_or("the build file".to_owned(), |facts| relative(&self.settings.project, &facts.build_file));
        self.libraries.needs(Path::new(&build_file), has("java"), has("kotlin"))
    }

    fn version_of(&self, library: &str) -> Option<String> {
        self.libraries.version(library)
    }

    fn test_location(&self, unit: &Unit) -> TestLocation {
        self.sources.test_location(unit, self.style(unit).suffix)
    }

    fn tests(&self) -> &[(String, TestFile)] {
        &self.sources.tests
    }

    async fn format(&self, files: &[String]) -> Result<()> {
        let Some(facts) = self.facts.first() else { return Ok(()) };
        let files: Vec<PathBuf> = files.iter().map(|file| self.settings.project.join(file)).collect();
        crate::build_tool::format(facts, &files, self.settings.build_timeout).await
    }

    async fn prepare(&mut self) -> Result<Vec<CompileError>> {
        let Some(facts) = self.facts.first().cloned() else { return Ok(Vec::new()) };
        let tool_jvm = ToolJvm::open(&facts, &self.settings.work, self.settings.build_timeout).await?;
        let mut suites = Vec::new();
        for (position, other) in self.facts.clone().into_iter().enumerate() {
            suites.extend(self.suite(&tool_jvm, other, position).await?);
        }
        let mut classes = list_classes(&tool_jvm, &facts.code.classes).await?;
        classes.retain(|class| counts_class(&class.name, &facts.code));
        let siblings =
            list_classes(&tool_jvm, &self.sibling_classes).await?.into_iter().map(|class| class.name).collect();
        let mut module_paths = Vec::new();
        for (index, suite) in suites.iter().enumerate() {
            module_paths.push(ModulePath::of(&tool_jvm, suite, self.work.join(format!("services-{index}"))).await?);
        }
        let (work_dir, (mutants, shared_lines, saved_runs)) =
            (WorkDir::new(&facts, &self.settings)?, Default::default());
        self.prepared = Some(PreparedModule {
            settings_digest: settings_digest(&suites, &self.settings),
            saved_runs,
            tool_jvm,
            facts,
            classes,
            siblings,
            suites,
            module_paths,
            work_dir,
            mutants,
            shared_lines,
        });

        let mut errors = std::mem::take(&mut self.errors);
        errors.iter_mut().for_each(|error| error.file = relative(&self.settings.project, Path::new(&error.file)));
        for (file, test) in &mut self.sources.tests {
            test.is_well_formed &= errors.iter().all(|error| error.file != *file);
        }
        Ok(errors)
    }

    async fn describe(&self, types: &[String]) -> Result<BTreeMap<String, Description>> {
        let mut described: BTreeMap<String, Description> = BTreeMap::new();
        let Some(PreparedModule { tool_jvm, facts, .. }) = &self.prepared else { return Ok(described) };
        let class_path = path_list(facts.code.classes.iter().chain(&facts.compile_classpath));
        for message in tool_jvm.ask("describe", [class_path].into_iter().chain(types.iter().cloned())).await? {
            match &message[..] {
                [name, kind, text] if kind == "supertype" => {
                    described.entry(name.clone()).or_default().supertypes.push(text.clone())
                }
                [name, kind, text] if kind == "method" => {
                    described.entry(name.clone()).or_default().methods.push(text.clone())
                }
                _ => {}
            }
        }
        Ok(described)
    }

    async fn record(&self, unit: &Unit, with_trivial: bool) -> Result<Recording> {
        self.explore(unit, with_trivial).await
    }

    async fn compile<'a>(&'a self, suite: &Suite, targets: &'a [Unit]) -> Result<Step<Box<dyn Build + 'a>>> {
        self.explorers.lock().await.clear();
        let (prepared, staged, classes) = (self.prepared()?, self.work.join("staged"), self.work.join("classes"));
        suite.stage(&staged)?;
        let own = prepared.suites.first().filter(|suite| suite.build_dir == prepared.facts.build_dir);
        let uses: Vec<PathBuf> =
            own.iter().flat_map(|it| &it.test_classes).chain(&prepared.facts.code.classes).cloned().collect();
        let sources: Vec<PathBuf> = suite.files.keys().map(|name| staged.join(name)).collect();
        let mut errors =
            Compilation { tool_jvm: &prepared.tool_jvm, facts: &prepared.facts, uses: &uses, classes: &classes }
                .run(&sources)
                .await?;
        errors.iter_mut().for_each(|error| error.file = relative(&staged, Path::new(&error.file)));
        if !errors.is_empty() {
            return Ok(Err(Feedback::CompileErrors(errors)));
        }
        Ok(Ok(Box::new(JvmBuild::new(self, prepared, targets, suite, classes)?)))
    }
}
