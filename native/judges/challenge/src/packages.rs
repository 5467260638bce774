//! Which missing packages may be installed. On a public registry, a name that a model made up may belong to anyone.

use antigen_base::{Error, Result, pattern};
use antigen_process::says_yes;

use crate::ChallengeWorkspace;
use antigen_runner::{ChallengeSetup, Package};

/// `is_bound` says whether the tests already import the code. Before that, an unknown import is a wrong guess at the
/// code's name.
pub async fn supply(
    name: &str,
    is_by_code: bool,
    is_bound: bool,
    setup: &mut dyn ChallengeSetup,
    workspace: &ChallengeWorkspace,
) -> Result<()> {
    let settings = &workspace.settings;
    let Package { requirement, is_trusted } = setup.identify(name);
    let is_allowed = settings.allowed_packages.iter().any(|it| it == name || *it == requirement);
    let is_name = pattern!(r"^[\w@][\w./-]*$").is_match(name);
    let (who, hint) = (if is_by_code { "The code needs" } else { "The tests need" }, format!("--allow-package {name}"));
    let unknown = format!("{who} {name}, which is neither a well-known test package nor a dependency of the project.");
    let may_be_package = is_name && (is_by_code || is_bound);
    let question = format!("{unknown} Install it for this run?");
    if is_name && (is_trusted || is_allowed) || may_be_package && settings.is_interactive && says_yes(&question).await {
        settings.events.notice(format!("Installing {requirement} for this run..."));
        setup.install(&requirement).await?;
        workspace.record().challenge.installed.push(requirement);
    } else if is_by_code {
        return Err(Error::unavailable(unknown.trim_end_matches('.'))
            .hint(format!("Declare it among the project's dependencies, or if you trust it, pass {hint}.")));
    } else if may_be_package {
        settings.events.warning(format!("{unknown} It is not installed. If you trust it, pass {hint}."));
    }
    Ok(())
}
