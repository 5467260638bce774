//! Adds what an API suite needs to a Gradle or Maven build. The build files are read, and the build tool is not run.

use antigen_base::Result;
use antigen_runner::editor::Editor;

use super::dependencies::{Declared, SuiteNeeds};
use super::{BuildTool, edit_gradle, edit_maven};

pub fn prepare_build(editor: &mut Editor, tool: BuildTool, declared: &Declared, needs: SuiteNeeds) -> Result<()> {
    match tool {
        BuildTool::Gradle => edit_gradle::prepare(editor, declared, needs),
        BuildTool::Maven => edit_maven::prepare(editor, declared, needs),
    }
}

impl Declared {
    pub fn read(project: &std::path::Path, tool: BuildTool) -> Self {
        match tool {
            BuildTool::Gradle => edit_gradle::declared(project),
            BuildTool::Maven => edit_maven::declared(project),
        }
    }
}
