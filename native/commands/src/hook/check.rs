//! Compiles or runs a few test files of a project, in any language, with no coverage and no mutants.

use std::fs;
use std::path::Path;

use antigen_base::{Result, Suite, files};
use antigen_events::Feedback;
use antigen_jvm::{JvmModule, Purpose};
use antigen_runner::units::{Module, Order};
use antigen_scripts::ScriptModule;
use antigen_syntax::{Language, TestFile};

use crate::Context;
use crate::settings::Settings;
use crate::workspace::{self, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Compile,
    Run,
}

/// API tests need their server, which is `antigen simulate`'s to start.
pub fn is_unit_test(project: &Path, file: &str) -> bool {
    let Some((language, source)) = Language::of(file).zip(fs::read_to_string(project.join(file)).ok()) else {
        return false;
    };
    let has_tests =
        || TestFile::parse(language, &source, "").is_some_and(|it| it.tests().next().is_some() || !it.is_well_formed);
    let mut folders = Path::new(file).ancestors().map(|folder| project.join(folder));
    crate::languages::ALL.iter().any(|it| it.knows(language) && it.holds_tests(project, file))
        && (!language.is_jvm() || has_tests())
        && !source.contains("io.restassured")
        && !folders.any(|folder| folder.join(crate::output_folder::MANIFEST_FILE).is_file())
}

pub async fn problems(files: &[String], depth: Depth, settings: &Settings, context: &Context) -> Result<Vec<String>> {
    let (for_jvm, scripts): (Vec<&String>, Vec<&String>) =
        files.iter().partition(|it| Language::of(it).is_some_and(Language::is_jvm));
    let (mut problems, mut for_modules) = (Vec::new(), settings.for_modules(context));
    if !scripts.is_empty() {
        for_modules.tests = scripts.iter().map(|file| file.replace(['[', ']', '{', '}'], "?")).collect();
        for module in ScriptModule::discover(crate::languages::SCRIPTS, &for_modules)? {
            problems.extend(try_module(module, files, depth, &settings.project).await?);
        }
    }
    if !for_jvm.is_empty() {
        let facts = workspace::facts(context, settings, Purpose::Units).await?;
        let workspace = Workspace::open(context, settings, facts.clone())?;
        for_modules.work = workspace.layout.work.join("units");
        for_modules.tests =
            for_jvm.iter().filter_map(|file| Some(Path::new(file).file_stem()?.to_str()?.to_owned())).collect();
        for module in JvmModule::open(facts, &for_modules).await? {
            problems.extend(try_module(module, files, depth, &settings.project).await?);
        }
    }
    Ok(problems)
}

async fn try_module(
    mut module: Box<dyn Module>,
    names: &[String],
    depth: Depth,
    project: &Path,
) -> Result<Vec<String>> {
    let own = names.iter().filter(|name| module.tests().iter().any(|(file, _)| file == *name));
    let read = |name: &String| Ok((name.clone(), files::read_user_text(&project.join(name), "the test")?));
    let suite: Suite = own.map(read).collect::<Result<_>>()?;
    if suite.files.is_empty() {
        return Ok(Vec::new());
    }
    module.prepare().await?;
    Ok(match module.compile(&suite, &[]).await? {
        Ok(build) if depth == Depth::Run => {
            let run = build.run(Order::Usual { except: &[] }).await?;
            run.tests.iter().filter_map(|test| Some(test.test_failure()?.to_string())).collect()
        }
        Err(Feedback::CompileErrors(errors)) => errors.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    })
}
