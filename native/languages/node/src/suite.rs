//! The project's own TypeScript and Vitest or Jest, as they check and run a generated API suite.

use std::path::{Path, PathBuf};
use std::time::Duration;

use antigen_base::paths::holds;
use antigen_base::{Error, Layout, Result, Suite, files};
use antigen_events::CompileError;
use antigen_process::program::{self, capture};
use antigen_runner::{SuiteFramework, SuiteTools};
use async_trait::async_trait;
use serde_json::json;
use tokio::process::Command;

use crate::manifest::Manifest;
use crate::package_manager;
use crate::tsc::errors_in;

const VITEST_CONFIG: &str = "vitest.config.ts";
const JEST_CONFIG: &str = "jest.config.cjs";
const CHECK_CONFIG: &str = "tsconfig.antigen.json";
/// Each with the package that shows the project to use it for TypeScript.
const TRANSFORMERS: [(&str, &str); 3] =
    [("ts-jest", "ts-jest"), ("@swc/jest", "@swc/jest"), ("babel-jest", "@babel/preset-typescript")];

pub struct TypeScriptSuite {
    project: PathBuf,
    node: PathBuf,
    manifest: Manifest,
    /// `None` for Vitest.
    jest_transformer: Option<&'static str>,
}

impl TypeScriptSuite {
    /// A suite that is `there` keeps its framework.
    pub fn find(project: &Path, there: &Suite) -> Result<Self> {
        let (node, manifest) = (program::find(&["node"], "Node.js 20 or later")?, Manifest::read(project)?);
        let declared = manifest.dependencies();
        let has = |name: &str| there.files.contains_key(name);
        let uses_jest = has(JEST_CONFIG) || !has(VITEST_CONFIG) && manifest.prefers_jest();
        let transformer = TRANSFORMERS.iter().find(|(_, sign)| declared.contains_key(*sign));
        let transformer =
            transformer.or_else(|| TRANSFORMERS.iter().find(|(_, sign)| package(project, sign).is_some()));
        let jest_transformer = uses_jest.then(|| transformer.unwrap_or(&TRANSFORMERS[0]).0);

        let framework =
            jest_transformer.map_or(vec!["vitest"], |transformer| vec!["jest", "@jest/globals", transformer]);
        let needed = framework.into_iter().chain(["typescript", "@types/node"]);
        let mut missing: Vec<&str> = needed.filter(|name| package(project, name).is_none()).collect();
        // ESLint brings version 6.
        missing.extend((major_version(project, "ajv") < Some(8)).then_some("ajv@8"));
        if missing.is_empty() {
            return Ok(Self { project: project.to_owned(), node, manifest, jest_transformer });
        }
        let install = match package_manager::of(project) {
            "npm" => "npm install --save-dev".to_owned(),
            other => format!("{other} add -D"),
        };
        Err(Error::unavailable(format!("The project's node_modules lack {}", missing.join(", ")))
            .hint(format!("Install what is missing: {install} {}", missing.join(" "))))
    }

    fn script(&self, name: &str, file: &str) -> String {
        package(&self.project, name).unwrap_or_default().join(file).display().to_string()
    }
}

/// Its folder, where Node would find it.
fn package(project: &Path, name: &str) -> Option<PathBuf> {
    project.ancestors().map(|it| it.join("node_modules").join(name)).find(|it| holds(it, &["package.json"]))
}

fn major_version(project: &Path, name: &str) -> Option<u32> {
    Manifest::read(&package(project, name)?).ok()?.0["version"].as_str()?.split('.').next()?.parse().ok()
}

#[async_trait]
impl SuiteTools for TypeScriptSuite {
    fn framework(&self) -> SuiteFramework {
        let has_modules = self.manifest.has_modules();
        match self.jest_transformer {
            Some(transformer) => SuiteFramework::Jest { has_modules, transformer: transformer.to_owned() },
            None => SuiteFramework::Vitest { has_modules },
        }
    }

    fn usual_command(&self, layout: &Layout) -> String {
        match self.jest_transformer {
            _ if self.manifest.0["scripts"]["test:api"].as_str().is_some_and(|it| it.contains(&layout.output)) => {
                format!("{} run test:api", package_manager::of(&self.project))
            }
            Some(_) => format!("npx jest --config {}", layout.display(JEST_CONFIG)),
            None => format!("npx vitest run --config {}", layout.display(VITEST_CONFIG)),
        }
    }

    fn words(&self, layout: &Layout) -> Vec<String> {
        let (script, option, config) = match self.jest_transformer {
            Some(_) => (self.script("jest", "bin/jest.js"), "--no-watchman", JEST_CONFIG),
            None => (self.script("vitest", "vitest.mjs"), "run", VITEST_CONFIG),
        };
        vec![self.node.display().to_string(), script, option.to_owned(), "--config".to_owned(), layout.display(config)]
    }

    async fn check(&self, copy: &Path, files: &[String], limit: Duration) -> Result<Option<Vec<CompileError>>> {
        let (module, resolution) = match major_version(&self.project, "typescript") {
            _ if self.manifest.has_modules() => ("nodenext", "nodenext"),
            Some(..5) => ("esnext", "node"),
            _ => ("esnext", "bundler"),
        };
        let options = json!({
            "noEmit": true, "strict": true, "skipLibCheck": true, "esModuleInterop": true, "resolveJsonModule": true,
            "target": "es2022", "lib": ["es2022"], "types": ["node"], "module": module, "moduleResolution": resolution,
        });
        files::write(&copy.join(CHECK_CONFIG), json!({"compilerOptions": options, "files": files}).to_string())?;
        let mut command = Command::new(&self.node);
        command.arg(self.script("typescript", "bin/tsc")).args(["--project", CHECK_CONFIG, "--pretty", "false"]);
        command.current_dir(copy);
        let mut ended = capture(command, limit).await?;
        if ended.status.is_none() {
            return Ok(None);
        }
        let errors = errors_in(&ended.printed);
        if errors.iter().all(|error| error.file == CHECK_CONFIG) {
            ended.output.push_str(&ended.printed);
            ended.or_fail("check the tests with tsc")?;
        }
        // The project's own code, which a person's test may import, need not be strict.
        Ok(Some(errors.into_iter().filter(|error| files.contains(&error.file)).collect()))
    }
}
