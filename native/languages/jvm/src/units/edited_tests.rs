//! Compiles the test files that were edited since the build last ran, which is far quicker than asking it again.

use std::path::{Path, PathBuf};

use antigen_base::{Result, SourceText, files};
use antigen_events::CompileError;

use crate::Facts;
use crate::units::compile::Compilation;
use crate::units::module_state::list_classes;
use crate::units::sources::source_files;
use crate::units::tool_jvm::ToolJvm;

/// Fills `classes` with all the module's compiled tests. Returns the errors of the files that are left out.
pub async fn compile_edited(tool_jvm: &ToolJvm, facts: &Facts, classes: &Path) -> Result<Vec<CompileError>> {
    let stems: Vec<_> = facts.edited_tests.iter().filter_map(|file| file.file_stem()?.to_str()).collect();
    let mut due: Vec<PathBuf> = Vec::new();
    for (file, _) in source_files(&facts.code.test_dirs)? {
        // One that uses an edited file may hold a copy of its constants, or call what is gone.
        let source = SourceText::read(&file)?.text;
        let is_java = file.extension().is_some_and(|it| it == "java");
        due.extend(
            (is_java && (facts.edited_tests.contains(&file) || stems.iter().any(|it| source.contains(it))))
                .then_some(file),
        );
    }
    let is_stale = |source: &str| due.iter().chain(&facts.edited_tests).any(|file| file.ends_with(source));
    let kept = classes.with_extension("kept");
    files::clear(&kept)?;
    for class in list_classes(tool_jvm, &facts.test_classes).await?.iter().filter(|it| !is_stale(&it.source)) {
        let name = format!("{}.class", class.name.replace('.', "/"));
        files::write(&kept.join(name), files::read(Path::new(&class.file))?)?;
    }
    let uses: Vec<PathBuf> = [&kept].into_iter().chain(&facts.code.classes).cloned().collect();
    let errors = Compilation { tool_jvm, facts, uses: &uses, classes }.salvage(due).await?;
    // Maven keeps the tests' resources among their classes.
    for folder in facts.test_classes.iter().chain([&kept]) {
        let is_wanted = |name: &&String| (*folder == kept || !name.ends_with(".class")) && !classes.join(name).exists();
        for name in files::list(folder)?.iter().filter(is_wanted) {
            files::write(&classes.join(name), files::read(&folder.join(name))?)?;
        }
    }
    Ok(errors)
}
