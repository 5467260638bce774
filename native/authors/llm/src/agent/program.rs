//! Finding an agent's program, and asking it about itself.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::{Error, Result};
use antigen_process::ProcessTree;
use serde_json::Value;
use tokio::process::Command;

use super::adapter::Product;

/// An answer takes about a second, but the first start of so large a program can wait on a virus scanner.
const QUESTION_TIME: Duration = Duration::from_secs(40);

#[derive(Debug)]
pub struct Program {
    pub path: PathBuf,
    product: &'static Product,
}

impl Program {
    pub fn find(product: &'static Product, given: Option<&Path>) -> Result<Self> {
        let script = given.filter(|path| is_script(path) && path.is_file()).map(Path::to_owned);
        let found = script.or_else(|| which::which(given.unwrap_or(Path::new(product.program))).ok());
        let found =
            found.or_else(|| native_install(product).filter(|_| given.is_none())).ok_or_else(|| match given {
                Some(path) => not_available(
                    product,
                    &format!("`{}` is {}, which is not a program", product.setting, path.display()),
                ),
                None => not_available(product, &format!("there is no `{}` on the PATH", product.program)),
            })?;
        // It runs in another folder, and the PATH may hold relative ones.
        let path = std::path::absolute(&found).unwrap_or(found);
        Ok(Self { path: behind_shim(&path, product).unwrap_or(path), product })
    }

    pub fn command(&self) -> Command {
        if !is_script(&self.path) {
            return Command::new(&self.path);
        }
        let mut command = Command::new("node");
        command.arg(&self.path);
        command
    }

    pub fn cannot_start(&self, cause: &io::Error) -> Error {
        not_available(self.product, &format!("{} does not start: {cause}", self.path.display()))
    }

    pub async fn ask(&self, arguments: &[&str]) -> Result<String> {
        let mut command = self.command();
        command.args(arguments);
        let mut tree = ProcessTree::spawn(command).map_err(|cause| self.cannot_start(&cause))?;
        let asked = format!("`{} {}`", self.path.display(), arguments.join(" "));
        match tokio::time::timeout(QUESTION_TIME, tree.wait()).await {
            Ok(Ok(status)) if status.success() => Ok(tree.output().await),
            Ok(_) => Err(not_available(self.product, &format!("{asked} failed\n{}", tree.output().await))),
            Err(_) => Err(not_available(self.product, &format!("{asked} gave no answer in {QUESTION_TIME:?}"))),
        }
    }
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["js", "mjs", "cjs"].iter().any(|known| extension == *known))
}

/// Claude Code's own installer puts it here, and on Windows often leaves the PATH as it was.
fn native_install(product: &Product) -> Option<PathBuf> {
    let folder = std::env::home_dir().filter(|_| cfg!(windows))?.join(".local").join("bin");
    Some(folder.join(format!("{}.exe", product.program))).filter(|path| path.is_file())
}

/// On Windows, npm's `.cmd` shim passes arguments through `cmd`, which mangles some. The package says what it starts.
fn behind_shim(shim: &Path, product: &Product) -> Option<PathBuf> {
    shim.extension().filter(|extension| extension.eq_ignore_ascii_case("cmd"))?;
    // A global install has its packages below the shim, and a project's has them beside the shim's folder.
    let (folder, package) = (shim.parent()?, product.package?);
    [folder.join("node_modules"), folder.parent()?.to_owned()].iter().find_map(|modules| {
        let package = modules.join(package);
        let manifest: Value = serde_json::from_slice(&std::fs::read(package.join("package.json")).ok()?).ok()?;
        let entry = manifest["bin"][product.program].as_str().or(manifest["bin"].as_str())?;
        Some(package.join(entry)).filter(|path| path.is_file())
    })
}

fn not_available(product: &Product, cause: &str) -> Error {
    let install = product.package.map(|package| format!("Install it with `npm install -g {package}`, or set"));
    Error::unavailable(format!("{} is not available: {}", product.name, cause.trim_end())).hint(format!(
        "{} `{}` in antigen.yml. `author: builtin` needs no model.",
        install.as_deref().unwrap_or("Correct"),
        product.setting
    ))
}

#[cfg(test)]
mod tests {
    use antigen_base::files;

    use super::*;
    use crate::agent::claude::CLAUDE;

    #[test]
    fn a_windows_shim_leads_to_the_native_program_or_to_the_older_script_under_node() {
        for (shim, entry, is_under_node) in
            [("claude.cmd", "bin/claude.exe", false), ("node_modules/.bin/claude.CMD", "cli.js", true)]
        {
            let root = tempfile::tempdir().unwrap();
            let package = root.path().join("node_modules/@anthropic-ai/claude-code");
            files::write(&package.join("package.json"), format!(r#"{{"bin": {{"claude": "{entry}"}}}}"#)).unwrap();
            files::write(&package.join(entry), "").unwrap();

            let path = behind_shim(&root.path().join(shim), &CLAUDE).unwrap();

            assert_eq!(path, package.join(entry));
            assert_eq!(Program { path, product: &CLAUDE }.command().as_std().get_program() == "node", is_under_node);
        }
    }
}
