//! Which tests TestNG's suite files choose. Its engine for the JUnit Platform does not read them.

use std::path::Path;

use antigen_base::{Error, Result, files, pattern};
use roxmltree::{Document, Node, ParsingOptions};

use super::Facts;

impl Facts {
    pub(crate) fn apply_testng_suites(&mut self) -> Result<()> {
        let suites = std::mem::take(&mut self.filters.testng_suites);
        suites.iter().try_for_each(|file| self.apply_suite(file, suites.len() == 1))
    }

    fn apply_suite(&mut self, file: &Path, is_only_suite: bool) -> Result<()> {
        let text = files::read_user_text(file, "TestNG suite")?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&text, options).map_err(|cause| {
            Error::bad_input(format!("{}:{}: {cause}", file.display(), cause.pos().row)).hint("Correct the XML.")
        })?;
        // Ignoring a rule that is not understood could run tests that the build leaves out.
        let refuse = |node: Node| {
            let (line, tag) = (document.text_pos_at(node.range().start).row, node.tag_name().name());
            Error::bad_input(format!(
                "{}:{line}: Antigen does not understand this <{tag}>, so it runs no test",
                file.display()
            ))
            .hint("Use a suite of classes, packages and methods, with the same groups and parameters for all of them.")
        };
        let has_one_test = is_only_suite && document.descendants().filter(|it| it.has_tag_name("test")).count() == 1;
        for node in document.descendants().filter(Node::is_element) {
            let (name, parent) = (node.attribute("name").unwrap_or_default(), node.parent_element());
            let class = node.ancestors().find(|it| it.has_tag_name("class")).and_then(|it| it.attribute("name"));
            let is_for_all = has_one_test || is_only_suite && !node.ancestors().any(|it| it.has_tag_name("test"));
            let glob = || {
                Some(name.replace(".*", "*"))
                    .filter(|it| pattern!(r"^[\w$*]+$").is_match(it))
                    .ok_or_else(|| refuse(node))
            };
            let filters = &mut self.filters;
            match (parent.map_or("", |it| it.tag_name().name()), node.tag_name().name()) {
                (_, "class") if !node.descendants().any(|it| it.has_tag_name("include")) => {
                    filters.include_names.push(name.to_owned())
                }
                (_, "package") if !node.has_children() => {
                    filters.include_names.push(format!("{}.*", name.trim_end_matches(".*")))
                }
                ("methods", "include") => {
                    filters.include_names.push(format!("{}.{}", class.unwrap_or_default(), glob()?))
                }
                ("methods", "exclude") => {
                    filters.exclude_names.push(format!("{}.{}", class.unwrap_or_default(), glob()?))
                }
                ("run", "include") if is_for_all && !name.contains('*') => filters.include_tags.push(name.to_owned()),
                ("run", "exclude") if !name.contains('*') => filters.exclude_tags.push(name.to_owned()),
                (_, "parameter") => {
                    let value = node.attribute("value").unwrap_or_default();
                    // TestNG takes a parameter from the system properties too, and prefers that.
                    if self.system_properties.entry(name.to_owned()).or_insert(value.to_owned()) != value && !is_for_all
                    {
                        return Err(refuse(node));
                    }
                }
                (_, "listener") => {
                    let listeners = self.system_properties.entry("testng.listeners".to_owned()).or_default();
                    *listeners = format!("{listeners},{}", node.attribute("class-name").unwrap_or_default())
                        .trim_start_matches(',')
                        .into();
                }
                _ if node.attribute("enabled") == Some("false") => return Err(refuse(node)),
                (
                    _,
                    "suite" | "test" | "classes" | "class" | "packages" | "methods" | "groups" | "run" | "listeners",
                ) => {}
                _ => return Err(refuse(node)),
            }
        }
        if self.filters.include_names.is_empty() { Err(refuse(document.root_element())) } else { Ok(()) }
    }
}
