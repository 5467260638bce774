//! Runs tests on the module path where the build does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use antigen_base::{Result, files};

use crate::units::tool_jvm::ToolJvm;
use crate::{BuildTool, Facts, path_list};

const DESCRIPTOR: &str = "module-info.class";

pub struct ModulePath {
    /// Each module's name and path. That of the tests comes first.
    modules: Vec<(String, PathBuf)>,
    /// The folders that belong to the first module, and are not its own.
    patches: Vec<PathBuf>,
    /// A folder that declares the modules' services for a class path. PIT and the explorer know no module path.
    pub services: PathBuf,
}

impl ModulePath {
    /// `None` where the build runs the tests on the class path, or gives the JVM module options of its own.
    /// Gradle uses modules if the tests declare one. Surefire also does if only the main code declares one.
    pub async fn of(tool_jvm: &ToolJvm, suite: &Facts, services: PathBuf) -> Result<Option<Self>> {
        let is_module = |folder: &&PathBuf| folder.join(DESCRIPTOR).is_file();
        let main = suite.code.classes.iter().filter(|_| suite.tool() == BuildTool::Maven);
        let has_own_options =
            suite.jvm_args.iter().any(|it| it.starts_with("--module-path") || it.starts_with("--patch-module"));
        let Some(root) =
            suite.test_classes.iter().chain(main).find(is_module).filter(|_| !has_own_options && !opts_out(suite))
        else {
            return Ok(None);
        };
        let all =
            [root].into_iter().chain(&suite.code.classes).chain(&suite.runtime_classpath).filter(|it| it.exists());
        let (mut modules, mut providers) = (Vec::new(), BTreeMap::<String, String>::new());
        for message in tool_jvm.ask("modules", [path_list(all)]).await? {
            match <[String; 3]>::try_from(message) {
                Ok([kind, name, location]) if kind == "module" => modules.push((name, PathBuf::from(location))),
                Ok([_, service, classes]) => providers.entry(service).or_default().extend([&classes, "\n"]),
                Err(_) => {}
            }
        }
        files::clear(&services)?;
        for (service, classes) in providers {
            files::write(&services.join("META-INF/services").join(service), classes)?;
        }
        let is_placed = |folder: &&PathBuf| modules.iter().any(|(_, location)| location == *folder);
        let own_main = suite.code.classes.iter().filter(|_| !suite.code.classes.iter().any(|it| is_placed(&it)));
        let resources = suite.runtime_classpath.iter().filter(|it| it.is_dir() && it.starts_with(&suite.build_dir));
        let resources = resources.filter(|it| !suite.code.classes.contains(it));
        let patches = suite.test_classes.iter().chain(own_main.filter(|it| is_module(it))).chain(resources);
        let patches = patches.filter(|it| !is_placed(it)).cloned().collect();
        Ok((!modules.is_empty()).then_some(Self { modules, patches, services }))
    }

    /// `new_tests` joins the module of the tests, and `mutant` that of the `main` classes.
    pub fn options(&self, new_tests: &Path, mutant: Option<&Path>, main: &[PathBuf]) -> Result<Vec<String>> {
        let (root, root_place) = &self.modules[0];
        let mut patches: BTreeMap<&str, Vec<PathBuf>> = BTreeMap::new();
        let main_module =
            self.modules.iter().find(|(_, location)| main.contains(location)).map_or(root, |(name, _)| name);
        patches.extend(mutant.map(|folder| (main_module.as_str(), vec![folder.to_owned()])));
        let own: Vec<PathBuf> = [new_tests.to_owned()].into_iter().chain(self.patches.iter().cloned()).collect();
        let mut packages = BTreeSet::new();
        for folder in own.iter().chain([root_place]) {
            let classes = files::list(folder)?.into_iter().filter(|name| name.ends_with(".class"));
            packages.extend(classes.filter_map(|name| Some(name.rsplit_once('/')?.0.replace('/', "."))));
        }
        patches.entry(root).or_default().extend(own);
        let mut options = vec![
            format!("--module-path={}", path_list(self.modules.iter().map(|(_, location)| location))),
            "--add-modules=ALL-MODULE-PATH".to_owned(),
            format!("--add-reads={root}=ALL-UNNAMED"),
        ];
        options
            .extend(patches.iter().map(|(module, folders)| format!("--patch-module={module}={}", path_list(folders))));
        options.extend(packages.iter().map(|package| format!("--add-opens={root}/{package}=ALL-UNNAMED")));
        Ok(options)
    }

    /// Whether an entry of the class path is on the module path instead.
    pub fn holds(&self, entry: &PathBuf) -> bool {
        *entry == self.services || self.modules.iter().any(|(_, path)| path == entry) || self.patches.contains(entry)
    }
}

/// Whether the module's POM, or one in a folder above it, turns Surefire's module path off.
fn opts_out(suite: &Facts) -> bool {
    let setting = suite.poms().find_map(|pom| {
        let document = roxmltree::Document::parse(&pom).ok()?;
        let is_it =
            |node: &roxmltree::Node| ["useModulePath", "surefire.useModulePath"].contains(&node.tag_name().name());
        Some(document.descendants().find(is_it)?.text()?.trim() == "false")
    });
    setting.unwrap_or(false)
}
