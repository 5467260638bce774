//! A question for a model, its answer, and how the code is found in a reply.

use std::path::Path;

use antigen_base::{Error, Suite};
use antigen_syntax::{Language, TestFile};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

/// In an agent's working directory.
pub const REPORT: &str = "fault_simulation_report.json";

/// What a model says when it has no test to write.
pub const NOTHING_TO_ADD: &str = "NOTHING TO ADD";

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    /// The same for every request of a run, so that a provider can cache it.
    pub prefix: String,
    pub body: String,
}

impl Prompt {
    pub fn whole(&self) -> String {
        format!("{}\n\n{}", self.prefix, self.body)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Question {
    /// Names its files in the run's folder. Letters and digits only.
    pub name: String,
    /// What people are shown, if the name will not do.
    pub title: Option<String>,
    /// The key of its saved answer. It stays the same when an unfinished run is started again.
    pub key: String,
    pub prompt: Prompt,
    /// A shorter prompt, for a model whose context is too small for the full one.
    pub lean_prompt: Option<Prompt>,
    /// What an agent finds in the output folder of its copy.
    pub files: Suite,
    /// The text of the last `fault_simulation_report.json`, for an agent to read.
    pub report: Option<String>,
    pub language: Language,
    /// Those that a reply may be in as well.
    pub other_languages: Vec<Language>,
    /// Takes the place of the output folder. Relative to the project.
    pub folder: Option<String>,
    /// Whether the answer is what the model says, and no source file.
    pub wants_text: bool,
}

impl Question {
    pub(crate) fn languages(&self) -> impl Iterator<Item = Language> {
        [self.language].into_iter().chain(self.other_languages.iter().copied())
    }

    /// The code in a reply, in the first of its languages that has any.
    pub(crate) fn read(&self, reply: &str) -> Answer {
        let with_code = self.languages().map(|it| Answer::from_text(reply, it)).find(|it| !it.written.is_empty());
        with_code.unwrap_or_else(|| Answer::from_text(reply, self.language))
    }

    pub(crate) fn is_answered_by(&self, answer: &Answer) -> bool {
        !answer.written.is_empty() || answer.has_nothing_to_add() || self.wants_text
    }

    pub fn title(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    pub written: Vec<Written>,
    pub said: String,
    /// Why it is not a whole answer.
    pub model_error: Option<ModelError>,
}

impl Answer {
    pub fn missed(model_error: ModelError) -> Self {
        Self { model_error: Some(model_error), ..Self::default() }
    }

    /// The code in a reply that may have any amount of talk around it.
    pub fn from_text(text: &str, language: Language) -> Self {
        let said = text.rsplit("</think>").next().unwrap_or(text).trim();
        let mut sources = code_blocks(said, language);
        if sources.is_empty() {
            sources.extend(if language.is_jvm() {
                bare_code(said)
            } else {
                Some(said.to_owned()).filter(|it| is_whole_script(it, language))
            });
        }
        let written = sources.into_iter().map(|source| Written::at("", source)).collect();
        Self { written, said: said.to_owned(), model_error: None }
    }

    pub fn has_nothing_to_add(&self) -> bool {
        self.written.is_empty() && self.said.to_uppercase().contains(NOTHING_TO_ADD)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Written {
    /// Below the output folder: empty, or ending in a slash.
    pub folder: String,
    /// That of an agent's file. Empty for code in a reply.
    #[serde(default)]
    pub name: String,
    pub source: String,
}

impl Written {
    /// `name` is relative to the output folder.
    pub fn at(name: &str, source: String) -> Self {
        let folder = Path::new(name).parent().map(Path::to_string_lossy).filter(|folder| !folder.is_empty());
        let folder = folder.map_or(String::new(), |folder| format!("{folder}/"));
        Self { folder, name: name.rsplit('/').next().unwrap_or_default().to_owned(), source }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum ModelError {
    /// The model may do better when it is told this reason.
    Shortfall(String),
    /// The model would refuse again if it were asked again.
    Refusal(String),
    /// The service failed, however often it was tried.
    Outage(Error),
    OverBudget,
}

fn code_blocks(text: &str, language: Language) -> Vec<String> {
    let fence = format!("```{}", language.name());
    // Small models open a code block at the end of a sentence, where Markdown does not recognise it.
    let is_glued = |line: &str| !line.trim_start().starts_with('`') && line.trim_end().ends_with(&fence);
    let unglue =
        |line: &str| if is_glued(line) { line.replace(&fence, &format!("\n{fence}")) } else { line.to_owned() };
    let text = text.lines().map(unglue).collect::<Vec<_>>().join("\n");
    let (mut blocks, mut open) = (Vec::new(), None::<String>);
    for event in Parser::new(&text) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                let label = label.to_lowercase();
                open = (label.is_empty()
                    || label.contains(language.name()) && label != "javascript"
                    || language.extensions().contains(&&*label)
                    || language.is_node() && ["javascript", "typescript", "js", "ts"].contains(&&*label))
                .then(String::new);
            }
            Event::Text(code) => open.iter_mut().for_each(|block| *block += &code),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    let is_class = |block: &str| block.contains('{') && (block.contains("class ") || block.contains("@Test"));
    blocks
        .retain(|block| if language.is_jvm() { is_class(block) } else { script_with_tests(block, language).is_some() });
    blocks
}

fn script_with_tests(source: &str, language: Language) -> Option<TestFile> {
    TestFile::parse(language, source, "").filter(|file| file.tests().next().is_some())
}

fn is_whole_script(text: &str, language: Language) -> bool {
    script_with_tests(text, language).is_some_and(|file| file.is_well_formed)
}

fn bare_code(text: &str) -> Option<String> {
    let begins_code = |line: &&str| {
        (line.starts_with("package ") || line.starts_with("import "))
            && (line.trim_end().ends_with(';') || line.split(' ').count() == 2)
            || line.starts_with('@')
            || ["class ", "public class ", "final class "].iter().any(|start| line.starts_with(start))
    };
    let start = text.find(text.lines().find(begins_code)?)?;
    text.get(start..=text.rfind('}')?).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_is_found_in_any_kind_of_reply() {
        let code = "package a;\nclass A { @Test void a() {} }";
        for reply in [
            code.to_owned(),
            format!("Sure!\n\n{code}\n\nAnything else?"),
            format!("Run:\n```sh\necho class {{\n```\nThen:\n```java title=A.java\n{code}\n```\nDone {{}}."),
            format!("Here it is: ```java\r\n{code}\r\n```"),
            format!("<think>```java\nclass Draft {{}}\n```</think>\n~~~\n{code}"),
        ] {
            let found: Vec<_> = Answer::from_text(&reply, Language::Java)
                .written
                .iter()
                .map(|it| it.source.trim().to_owned())
                .collect();
            assert_eq!(found, [code], "{reply}");
        }
        assert_eq!(Answer::from_text("I would import a class } for that.", Language::Java).written, []);
    }
}
