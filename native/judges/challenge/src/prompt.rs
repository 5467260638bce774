//! All that a tester is ever told.

use antigen_base::{Error, Result, Suite, files};
use antigen_events::TestFailure;
use antigen_llm_author::{NOTHING_TO_ADD, Prompt, Question};
use antigen_runner::TestStyle;
use antigen_syntax::{Language, Outline};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::{Value, json};

use crate::code::Code;
use crate::{ChallengeWorkspace, Subject};

/// Where an agent writes, in a folder that holds nothing else.
const FOLDER: &str = "out";
const MAX_PROBLEMS: usize = 20;
/// The rest of a message is a stack, or a quote of the code.
const MESSAGE_LINES: usize = 3;

pub struct PromptBuilder<'a> {
    pub workspace: &'a ChallengeWorkspace,
    pub is_agent: bool,
    /// What was wrong with the last reply.
    pub complaint: Option<&'a str>,
}

impl PromptBuilder<'_> {
    pub fn for_tests(&self) -> Result<Question> {
        let discovery = &self.workspace.settings.discovery;
        let way = |language: &Language| {
            let TestStyle { framework, has_modules, .. } = *discovery.support(*language).1;
            json!({
                "language": language.name(), "title": language.title(), "file": agent_file(*language),
                "folder": discovery.test_folder(*language), "framework": framework,
                "has_modules": has_modules || framework == Some("vitest") || *language == Language::TypeScript,
            })
        };
        let ways: Vec<Value> = discovery.languages.iter().map(way).collect();
        let question = self.question("Tests", include_str!("../prompts/write.md"), json!({"ways": ways}))?;
        let kin = [Language::JavaScript, Language::TypeScript];
        let takes_scripts = discovery.languages.iter().any(|it| kin.contains(it));
        let others = discovery.languages[1..].iter().copied().chain(kin.into_iter().filter(|_| takes_scripts));
        Ok(Question { language: discovery.languages[0], other_languages: others.collect(), ..question })
    }

    pub fn for_repair(&self, outline: &Outline, problems: &[TestFailure], code: &Code) -> Result<Question> {
        let settings = &self.workspace.settings;
        let describe = |problem: &TestFailure| {
            let message = code.without_quoted_code(&problem.message);
            let lines = message.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
            let path = Some(problem.test.method.as_str()).filter(|it| !it.is_empty()).unwrap_or("The file");
            format!("{path}: {}", lines.take(MESSAGE_LINES).collect::<Vec<_>>().join(" "))
        };
        let (language, file) = (outline.language, agent_file(outline.language));
        let facts = json!({
            "language": language.name(), "file": file, "folder": settings.discovery.test_folder(language),
            "source": outline.source.trim_end(), "signatures": code.signatures(outline, settings.subject.text()),
            "problems": problems.iter().take(MAX_PROBLEMS).map(describe).collect::<Vec<_>>(),
        });
        let files = Suite::from_iter([(file.trim_start_matches(FOLDER).trim_start_matches('/'), &*outline.source)]);
        Ok(Question { language, files, ..self.question("Repair", include_str!("../prompts/repair.md"), facts)? })
    }

    fn question(&self, name: &str, template: &str, mut facts: Value) -> Result<Question> {
        let settings = &self.workspace.settings;
        let is_task = matches!(settings.subject, Subject::Task(_));
        for (key, value) in [
            ("is_task", json!(is_task)),
            ("tag", json!(if is_task { "task" } else { "change" })),
            ("subject", json!(settings.subject.text())),
            ("is_agent", json!(self.is_agent)),
            ("complaint", json!(self.complaint)),
            ("nothing", json!(NOTHING_TO_ADD)),
        ] {
            facts[key] = value;
        }
        let render = |template: &str| {
            let mut environment = minijinja::Environment::new();
            let text = SyntaxConfig::builder().trim_blocks(true).build().and_then(|syntax| {
                environment.set_syntax(syntax);
                environment.render_str(template, Serde(&facts))
            });
            let text = text.map_err(|cause| Error::unavailable(format!("Cannot build the prompt: {cause}")))?;
            Ok::<_, Error>(text.trim().to_owned())
        };
        let prompt = Prompt { prefix: render(include_str!("../prompts/rules.md"))?, body: render(template)? };
        let (key, folder) = (files::digest(prompt.whole()), Some(FOLDER.to_owned()));
        Ok(Question { name: name.to_owned(), key, prompt, folder, ..Question::default() })
    }
}

fn agent_file(language: Language) -> String {
    format!("{FOLDER}/challenge.{}", language.extension())
}
