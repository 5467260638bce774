//! `antigen brief` and `antigen check`: the short loop of a coding agent, or of a person, who writes the tests.

mod api;
mod changes;
mod units;

use std::path::Path;

use antigen_base::{Error, Result, files};
use antigen_events::{Brief, Event, Outcome, Summary};

use crate::options::{self, Code, Focus};
use crate::settings::Settings;
use crate::{Context, hook, unit};

pub use api::code_stamp;

/// What a run is asked for.
#[derive(Clone, Copy)]
enum Want<'a> {
    /// All that it takes to write tests.
    Brief,
    /// How this test file does.
    Check(&'a str),
}

/// A brief, and why the file that was checked is not fit to commit.
struct Answer {
    brief: Brief,
    trouble: Option<String>,
}

pub async fn brief(options: &options::Brief, context: &Context) -> Result<Summary> {
    show(about(&options.name, Want::Brief, &options.focus, context).await?, context)
}

pub async fn check(options: &options::Check, context: &Context) -> Result<Summary> {
    let project = Settings::for_code(context, &Code::default())?.project;
    let path = [options.file.clone(), project.join(&options.file)].into_iter().find_map(|it| files::resolve(&it).ok());
    let inside = path.filter(|it| it.is_file()).and_then(|it| it.strip_prefix(&project).ok().map(files::slashed));
    let file = &inside.ok_or_else(|| {
        Error::bad_input(format!("{} is no file of the project {}", options.file.display(), project.display()))
            .hint("Give the path of a test file, or point --project at its project.")
    })?;
    let want = Want::Check(file);
    let answer = match &options.subject {
        Some(name) => about(name, want, &options.focus, context).await?,
        None => match tested_class(&project, file, context).await {
            Some(class) => units::run(&class, want, &options.focus, context).await?,
            None => api::run(None, want, &options.focus, context).await?,
        },
    };
    show(answer, context)
}

/// A name is a resource of the API if it starts with a slash, or if no class has it.
async fn about(name: &str, want: Want<'_>, focus: &Focus, context: &Context) -> Result<Answer> {
    if name.starts_with('/') && !Path::new(name).is_file() {
        return api::run(Some(name), want, focus, context).await;
    }
    match unit::find_sources(&[name.to_owned()], context).await {
        Ok(_) => units::run(name, want, focus, context).await,
        Err(_) if api::has_spec(focus, context) => api::run(Some(name), want, focus, context).await,
        Err(error) => Err(error),
    }
}

/// The file of the unit that a test file is named for.
async fn tested_class(project: &Path, file: &str, context: &Context) -> Option<String> {
    hook::is_unit_test(project, file).then_some(())?;
    let modules = unit::find_sources(&[], context).await.ok()?;
    let units = || modules.iter().flat_map(|module| module.units().iter().map(move |unit| (module, unit)));
    let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
    let named = units().map(|(_, unit)| unit).filter(|unit| is_named_for(name, &unit.name));
    let named = named.max_by_key(|unit| (unit.name.len(), folder.ends_with(&unit.package.replace('.', "/"))));
    let own = units().find(|(module, unit)| module.test_location(unit).file == file).map(|(_, unit)| unit);
    Some(own.or(named)?.file.clone())
}

/// `CartEdgeCaseTest.java` and `test_cart.py` are named for `Cart`. `CartApiTest.java` tests an API.
fn is_named_for(file: &str, unit: &str) -> bool {
    let words = |name: &str| antigen_openapi::words::split(name).join(" ").to_lowercase() + " ";
    let file = words(file);
    file.trim_start_matches("test ").starts_with(&words(unit)) && !file.contains(" api ")
}

fn show(Answer { mut brief, trouble }: Answer, context: &Context) -> Result<Summary> {
    changes::add_changes(&mut brief, &Settings::for_code(context, &Code::default())?.usual_layout().work)?;
    context.events.emit(Event::Briefed(brief));
    Ok(Summary::new(if trouble.is_some() { Outcome::BelowGoal } else { Outcome::Success }, trouble))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_file_is_named_for_a_unit_by_whole_words() {
        for file in
            ["CartTest.java", "CartEdgeCaseTests.kt", "TestCart.java", "test_cart.py", "cart.test.ts", "cart_test.go"]
        {
            assert!(is_named_for(file, "Cart"), "{file}");
        }
        for file in ["CartonTest.java", "BigCartTest.java", "CartApiTest.java"] {
            assert!(!is_named_for(file, "Cart"), "{file}");
        }
    }
}
