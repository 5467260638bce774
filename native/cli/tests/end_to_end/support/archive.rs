//! A fixture that holds several texts, each after a line `-- name --`. A name with a dot in it is a file's.

use std::collections::BTreeMap;

use super::fixture_text;
use super::libraries::provided;
use super::project::Project;
use super::strict_server::{KEY, Say, StrictServer};

pub struct Archive(BTreeMap<String, String>);

impl Archive {
    pub fn read(name: &str) -> Self {
        let text = format!("\n{}", fixture_text(&format!("{name}.txt")));
        let part = |part: &str| {
            let (name, text) = part.split_once(" --").unwrap();
            (name.to_owned(), format!("{}\n", text.trim_matches('\n')))
        };
        Self(text.split("\n-- ").skip(1).map(part).collect())
    }

    pub fn text(&self, name: &str) -> &str {
        self.0[name].trim_end()
    }

    #[must_use]
    pub fn with(&self, name: &str, text: &str) -> Self {
        Self(self.0.clone().into_iter().chain([(name.to_owned(), text.to_owned())]).collect())
    }

    pub fn files(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter().filter(|(name, _)| name.contains('.'))
    }

    /// With the packages of the tests. `None` where they are not there.
    pub fn project(&self) -> Option<Project> {
        let (mut project, pytest) = (Project::new(), provided("ANTIGEN_TEST_PYTEST")?);
        self.files().for_each(|(name, text)| project.write(name, text));
        if self.0.get("package.json").is_some_and(|it| it.contains("devDependencies")) {
            std::os::unix::fs::symlink(provided("ANTIGEN_TEST_NODE_MODULES")?, project.path("node_modules")).unwrap();
        }
        project.environment.push(("VIRTUAL_ENV", pytest.trim_end_matches("/bin/pytest").to_owned()));
        Some(project)
    }

    /// A model that gives the archive's replies in turn, and then has nothing to add.
    pub fn model(&self, project: &mut Project) -> StrictServer {
        let replies = self.0.iter().filter(|(name, _)| name.starts_with("reply")).map(|(_, text)| text.clone());
        let model = StrictServer::playing(replies.chain(["NOTHING TO ADD".to_owned()]).map(Say::Text).collect());
        project.environment.extend([("UT_AGENT_API_KEY", KEY.into()), ("UT_AGENT_BASE_URL", model.url.clone())]);
        model
    }
}
