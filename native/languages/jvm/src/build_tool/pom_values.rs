//! Reads single values from a POM, and Maven's properties.

use std::collections::BTreeMap;
use std::path::Path;

use antigen_base::{Error, Result, SourceText, files};
use roxmltree::{Document, Node};

/// The properties that Maven was started with. They override those of the POM.
#[derive(Default)]
pub struct Properties {
    /// From `-D`, which `.mvn/maven.config` may hold too. Tests are given these.
    pub user: BTreeMap<String, String>,
    pub system: BTreeMap<String, String>,
}

impl Properties {
    /// From what `help:evaluate` writes for the user's properties, and what `help:system` writes.
    pub fn read(user: &Path, system: &Path) -> Result<Self> {
        let text = files::read_user_text(user, "properties that Maven wrote")?;
        let document = Document::parse(&text).map_err(|cause| {
            Error::unavailable(format!("Cannot read the properties that Maven was started with: {cause}"))
                .hint("Check the names of the -D options in .mvn/maven.config.")
        })?;
        let entries = document.root_element().children().filter(Node::is_element);
        let user =
            entries.map(|it| (it.tag_name().name().to_owned(), it.text().unwrap_or_default().to_owned())).collect();
        let text = SourceText::read(system)?.text;
        // The environment follows.
        let lines =
            text.lines().take_while(|line| *line != "Environment Variables").filter_map(|it| it.split_once('='));
        Ok(Self { user, system: lines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect() })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.user.get(name).or_else(|| self.system.get(name)).map(String::as_str)
    }
}

pub fn plugin<'a>(project: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    at(project, "build/plugins")?.children().find(|plugin| text_at(*plugin, "artifactId") == Some(name))
}

pub fn commas(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

pub fn at<'a>(node: Node<'a, 'a>, path: &str) -> Option<Node<'a, 'a>> {
    path.split('/').try_fold(node, |node, name| node.children().find(|child| child.has_tag_name(name)))
}

pub fn text_at<'a>(node: Node<'a, 'a>, path: &str) -> Option<&'a str> {
    at(node, path)?.text().map(str::trim)
}
