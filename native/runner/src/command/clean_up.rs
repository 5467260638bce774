//! Keeps a failed clean-up out of the exit code of a whole command, since such a failure is no catch.
//!
//! The hooks reach the test runner through variables, so they work behind a script, `make` or `npm test` too.

use std::path::{Path, PathBuf};

use antigen_base::{Result, files};
use antigen_process::ProcessTree;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::{PATH_SEPARATOR, extend};

const NODE_HOOK: &str = "clean-up.cjs";
/// pytest loads the plugin of each package on its path. A command that replaces the path just goes without this one.
const FILES: [(&str, &str); 4] = [
    (NODE_HOOK, include_str!("../../hooks/clean-up.cjs")),
    ("antigen_clean_up.py", include_str!("../../hooks/antigen_clean_up.py")),
    ("antigen_clean_up-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: antigen-clean-up\nVersion: 1\n"),
    ("antigen_clean_up-1.dist-info/entry_points.txt", "[pytest11]\nantigen_clean_up = antigen_clean_up\n"),
];
const GO_HOOK: &str = include_str!("../../hooks/clean_up.go.txt");
/// Each is the first line of a function in Go's `testing.go`, and the statement that is added to that line.
const GO_CALLS: [(&str, &str); 2] = [
    ("func (c *common) Cleanup(f func()) {", "f = antigenIgnoreFailures(c, f)"),
    ("func (c *common) Fail() {", "if antigenIsCleaningUp(c) { return }"),
];

pub struct CleanUpHooks {
    folder: PathBuf,
    /// The file for `go build -overlay`.
    go_overlay: Option<PathBuf>,
}

impl CleanUpHooks {
    pub async fn write(parent: &Path, project: &Path) -> Result<Self> {
        let folder = parent.join("clean-up");
        FILES.iter().try_for_each(|(name, content)| files::write(&folder.join(name), content))?;
        let Some((original, patched)) = patched_go_testing(project).await else {
            return Ok(Self { folder, go_overlay: None });
        };
        let (source, overlay) = (folder.join("testing.go.txt"), folder.join("overlay.json"));
        files::write(&source, patched)?;
        let replacement = serde_json::json!({"Replace": {original.to_string_lossy(): source.to_string_lossy()}});
        files::write(&overlay, replacement.to_string())?;
        Ok(Self { folder, go_overlay: Some(overlay) })
    }

    pub fn add_to(&self, command: &mut Command) {
        extend(command, "PYTHONPATH", PATH_SEPARATOR, &self.folder.to_string_lossy());
        extend(
            command,
            "NODE_OPTIONS",
            " ",
            &format!("--require \"{}\"", files::slashed(&self.folder.join(NODE_HOOK))),
        );
        if let Some(overlay) = &self.go_overlay {
            extend(command, "GOFLAGS", " ", &format!("\"-overlay={}\"", overlay.display()));
        }
    }
}

/// The path of Go's `testing.go`, and its text with the hook. `None` where the project is in no Go module.
async fn patched_go_testing(project: &Path) -> Option<(PathBuf, String)> {
    project.ancestors().find(|folder| ["go.mod", "go.work"].iter().any(|name| folder.join(name).is_file()))?;
    let mut go = Command::new("go");
    go.args(["env", "GOROOT", "GOMODCACHE"]).current_dir(project);
    let ((_process, _input, mut output), mut printed) = (ProcessTree::spawn_piped(go).ok()?, String::new());
    output.read_to_string(&mut printed).await.ok()?;
    let [root, modules] = printed.lines().map(Path::new).collect::<Vec<_>>()[..] else { return None };
    // Go refuses to replace a file of a toolchain that it has downloaded itself.
    let file = Some(root.join("src/testing/testing.go")).filter(|file| !file.starts_with(modules))?;
    let add_call = |text: String, (line, call): &(&str, &str)| {
        text.contains(line).then(|| text.replacen(line, &format!("{line} {call};"), 1))
    };
    let patched = GO_CALLS.iter().try_fold(std::fs::read_to_string(&file).ok()?, add_call)?;
    Some((file, patched + GO_HOOK))
}
