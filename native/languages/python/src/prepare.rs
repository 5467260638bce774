//! Declares what an API suite needs in a Python project, and installs it into a virtual environment.

use std::path::{Path, PathBuf};

use antigen_base::paths::holds;
use antigen_base::{Result, files};
use antigen_runner::editor::Editor;

use crate::interpreter::Interpreter;
use crate::requirements::{PYPROJECT, Requirements, name_of};

const NEW_ENVIRONMENT: &str = ".venv";
/// Each one's lock file, program, arguments that add a package for development, and those that install all.
const MANAGERS: [(&str, &str, &str, &str); 4] = [
    ("uv.lock", "uv", "add --dev", "sync --inexact"),
    ("poetry.lock", "poetry", "add --group dev", "install"),
    ("pdm.lock", "pdm", "add --dev", "install"),
    ("Pipfile", "pipenv", "install --dev", "install --dev"),
];

pub async fn prepare(editor: &mut Editor<'_>, starts_fastapi: bool) -> Result<()> {
    let (project, declared) = (editor.project, Requirements::read(editor));
    let client = if declared.has("requests") && !declared.has("httpx") { "requests" } else { "httpx" };
    let mut needed = vec!["pytest", client, "jsonschema"];
    needed.extend(starts_fastapi.then_some("uvicorn"));
    // With nothing declared, a new environment would lack the framework.
    needed.extend((starts_fastapi && declared.main.is_empty() && !holds(project, &["setup.py"])).then_some("fastapi"));
    let undeclared: Vec<&str> = needed.iter().copied().filter(|it| !declared.has(it)).collect();

    let runs_project = |python: &Interpreter| {
        // A marker may leave a package out on this system.
        declared.main.iter().all(|it| it.contains(';') || python.version_of(&name_of(it)).is_some())
    };
    let own = [NEW_ENVIRONMENT, "venv", "env"].iter().find_map(|name| python_in(&project.join(name)));
    let active = || Interpreter::at(&python_in(Path::new(&std::env::var_os("VIRTUAL_ENV")?))?, &[]).ok();
    let python = match own.map(|it| Interpreter::at(&it, &[])) {
        Some(Err(error)) => {
            editor.leave(format!("{}. Make the environment anew, and install {}.", error.message, needed.join(", ")));
            return Ok(());
        }
        Some(Ok(python)) => Some(python),
        None => active().filter(runs_project),
    };
    let lacking: Vec<&str> = needed
        .iter()
        .copied()
        .filter(|it| python.as_ref().and_then(|python| python.version_of(it)).is_none())
        .collect();
    let needs_all = !python.as_ref().is_some_and(runs_project);

    let is_configured = |name: &str| declared.pyproject.get("tool").is_some_and(|it| it.get(name).is_some());
    let manager = MANAGERS.iter().find(|(lock, ..)| holds(project, &[lock]));
    if let Some((lock, name, add, install)) = manager.or(MANAGERS.iter().find(|(_, name, ..)| is_configured(name))) {
        // The others would make an environment outside the project, where it is not found.
        if python.is_none() && *name != "uv" && which::which(name).is_ok() && editor.may_edit {
            make_environment(editor).await?;
        }
        let words = |arguments: &str, packages: &[&str]| -> Vec<String> {
            [*name].into_iter().chain(arguments.split(' ')).chain(packages.iter().copied()).map(str::to_owned).collect()
        };
        let watched = [PYPROJECT, lock, "Pipfile.lock"];
        let is_declared = undeclared.is_empty() || editor.run(&words(add, &undeclared), &watched).await;
        if is_declared && (needs_all || lacking.iter().any(|it| !undeclared.contains(it))) {
            editor.run(&words(install, &[]), &watched).await;
        }
        return Ok(());
    }

    if !undeclared.is_empty() {
        declared.add(editor, &undeclared)?;
    }
    let mut packages: Vec<&str> = lacking.iter().map(|it| declared.find(it).unwrap_or(it)).collect();
    if needs_all {
        packages.retain(|it| !declared.listed.iter().any(|listed| listed == it));
        packages.extend(declared.listed.iter().map(String::as_str));
        packages.extend(declared.files.iter().flat_map(|file| ["-r", file]));
        // The project's own tests import it, and pytest collects them too.
        if declared.pyproject.get("build-system").is_some() || holds(project, &["setup.py"]) {
            packages.extend(["-e", "."]);
        }
    }
    if packages.is_empty() {
        return Ok(());
    }
    let (program, has_pip) = match python {
        Some(python) => (python.program.clone(), python.version_of("pip").is_some()),
        None if make_environment(editor).await? || !editor.may_edit => {
            (program_in(&project.join(NEW_ENVIRONMENT)), true)
        }
        None => return Ok(()),
    };
    let program = program.strip_prefix(project).unwrap_or(&program).display().to_string();
    let installer = if has_pip {
        // In isolated mode, no file of the project can be imported instead of pip.
        vec![&*program, "-I", "-m", "pip", "install"]
    } else {
        vec!["uv", "pip", "install", "--python", &program]
    };
    editor.run(&installer.into_iter().chain(packages).map(str::to_owned).collect::<Vec<_>>(), &[]).await;
    Ok(())
}

async fn make_environment(editor: &mut Editor<'_>) -> Result<bool> {
    // On Windows, `python3` is mostly a stub that opens the app store.
    let python = if cfg!(windows) || which::which("python3").is_err() { "python" } else { "python3" };
    let words = if which::which(python).is_err() && which::which("uv").is_ok() {
        ["uv", "venv", "--seed", NEW_ENVIRONMENT]
    } else {
        [python, "-m", "venv", NEW_ENVIRONMENT]
    };
    let is_made = editor.run(&words.map(str::to_owned), &[]).await;
    if is_made {
        files::write(&editor.project.join(NEW_ENVIRONMENT).join(".gitignore"), "*\n")?;
    }
    Ok(is_made)
}

fn program_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

/// Only that of a virtual environment, so that nothing is installed into a system's Python.
fn python_in(environment: &Path) -> Option<PathBuf> {
    holds(environment, &["pyvenv.cfg"]).then(|| program_in(environment))
}
