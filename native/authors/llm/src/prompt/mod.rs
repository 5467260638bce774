//! The prompts for a model. The wording is in `prompts/`.
//!
//! The back end masks the finished prompt, but not a password that is a common word, such as `test`. So each text from
//! a server or a test must be masked before it goes into the prompt.

mod access;
mod draft;
pub(crate) mod excerpt;
mod feedback;
mod wording;

use antigen_api_client::Setting;
use antigen_base::{Result, Secrets, Suite};
use antigen_events::Observation;
use antigen_runner::SuiteStyle;
use serde_json::{Value, json};

use crate::assignment::Assignment;
use crate::candidates::Candidates;
use crate::question::NOTHING_TO_ADD;
use crate::requirements::Requirements;
use crate::templates::{fill, render};
use crate::{Backend, ModelSettings, Prompt, Question};
use draft::Draft;

const SPEC: &str = "{SPEC_PATH}";
const REQUIREMENTS: &str = "{ADDITIONAL_REQUIREMENTS}";
const FEEDBACK: &str = "{FEEDBACK}";

/// What the built-in author has found out.
#[derive(Default)]
pub struct PromptContext {
    draft: Draft,
    observations: Vec<Observation>,
}

/// Writes the questions of one attempt.
pub struct Writer<'a> {
    prompt_context: &'a PromptContext,
    settings: &'a ModelSettings,
    requirements: &'a Requirements,
    candidates: &'a Candidates,
    secrets: &'a Secrets,
    is_agent: bool,
    /// What is the same for every question.
    facts: Value,
}

impl PromptContext {
    pub fn new(draft: &Suite, style: &SuiteStyle, observations: &[Observation]) -> Self {
        Self { draft: Draft::of(draft, style), observations: observations.to_vec() }
    }

    pub fn writer<'a>(
        &'a self,
        settings: &'a ModelSettings,
        requirements: &'a Requirements,
        candidates: &'a Candidates,
        backend: &Backend,
        secrets: &'a Secrets,
    ) -> Result<Writer<'a>> {
        let ModelSettings { api, layout, spec, style, .. } = settings;
        let agent = if let Backend::Agent(agent) = backend { Some(agent) } else { None };
        let spec =
            agent.and_then(|agent| agent.spec()).map_or(spec.address.to_string(), |file| file.display().to_string());
        let facts = json!({
            "backend": backend.id(),
            "is_agent": agent.is_some(),
            "spec": spec,
            "output": layout.output,
            "package": layout.package,
            "nothing_to_add": NOTHING_TO_ADD,
            "language": wording::of(style),
            "has_draft": candidates.has_draft,
            "has_helpers": !candidates.draft.files.is_empty(),
            "base_class": candidates.base_class(),
            "tools": self.draft.tools(),
            "requirements": (0..requirements.texts.len()).map(|index| requirements.numbered(index)).collect::<Value>(),
            "base_url": access::names(&Setting::base_url()),
            "default_base_url": api.default_base_url,
            "users": api.auth.users().map(|user| access::user(user, secrets)).collect::<Value>(),
            "values": api.values.iter().map(|value| access::given(value, secrets)).collect::<Value>(),
            "excluded": api.exclusions.rules().collect::<Vec<_>>(),
        });
        Ok(Writer {
            prompt_context: self,
            settings,
            requirements,
            candidates,
            secrets,
            is_agent: agent.is_some(),
            facts,
        })
    }
}

impl Writer<'_> {
    pub fn question(&self, assignment: &Assignment) -> Result<Question> {
        let (spec, candidates, secrets) = (&*self.settings.spec, self.candidates, self.secrets);
        let own: Suite =
            assignment.files.iter().filter_map(|file| Some((file.clone(), candidates.latest(file)?))).collect();
        let gaps =
            assignment.work.gaps.clone().or_else(|| {
                assignment.share_of(candidates.best.as_ref().filter(|_| assignment.work.is_untouched)?, spec)
            });
        let report =
            gaps.as_ref().filter(|_| self.is_agent).and_then(|gaps| std::fs::read_to_string(&gaps.report).ok());
        let complaints =
            feedback::Problems { work: &assignment.work, gaps: gaps.as_ref(), has_report: report.is_some() };
        let feedback =
            render("feedback.md", &complaints.facts(&own, self.requirements, &self.settings.layout, secrets))?;

        let indexes = || assignment.operations.iter().chain(&assignment.related);
        let operations: Vec<_> = indexes().map(|&index| &spec.operations[index]).collect();
        let operations_text = excerpt::operations(spec, &operations);
        let mut facts = self.facts.clone();
        facts["name"] = assignment.name.as_str().into();
        facts["file"] = candidates.file_for(&assignment.name).into();
        facts["operations"] = operations_text.as_str().into();
        facts["own_requirements"] = assignment.work.unmet.iter().map(|(index, _)| format!("R{}", index + 1)).collect();
        facts["draft"] = self.prompt_context.draft.facts(&assignment.resource, &operations);
        facts["files"] = own.files.iter().map(|(name, source)| json!({"name": name, "source": source})).collect();
        let lean = self.prompt(&mut facts, &feedback)?;
        facts["observed"] = excerpt::observations(&self.prompt_context.observations, &operations, secrets).into();
        facts["is_full"] = true.into();
        let prompt = self.prompt(&mut facts, &feedback)?;

        // Observed values and messages differ in every run, and do not change what is being asked.
        let key =
            format!("{} {:?} {} {operations_text} {own:?}", self.facts, self.settings.template, assignment.times_asked);
        let files =
            if self.is_agent { candidates.suite().overlaid_with(&own).overlaid_with(&candidates.people) } else { own };
        let report = report.map(|report| secrets.mask_own_text(&report));
        Ok(Question {
            title: None,
            name: assignment.name.clone(),
            key,
            prompt,
            lean_prompt: Some(lean),
            files,
            report,
            language: self.settings.style.language(),
            ..Question::default()
        })
    }

    fn prompt(&self, facts: &mut Value, feedback: &str) -> Result<Prompt> {
        let template = self.settings.template.as_deref();
        if let Some(template) = template {
            let listed: Vec<_> =
                (0..self.requirements.texts.len()).map(|it| format!("- {}", self.requirements.numbered(it))).collect();
            let values = [
                (SPEC, crate::json::text(&self.facts["spec"])),
                (REQUIREMENTS, &listed.join("\n")),
                (FEEDBACK, feedback),
            ];
            facts["custom"] = fill(template.trim_end(), &values).into();
            facts["lists_requirements"] = template.contains(REQUIREMENTS).into();
        }
        facts["feedback"] =
            if template.is_some_and(|template| template.contains(FEEDBACK)) { "" } else { feedback }.into();
        Ok(Prompt { prefix: render("prefix.md", facts)?, body: render("assignment.md", facts)? })
    }
}

pub fn debug_prompt(file: &str, package: &str, is_agent: bool) -> Result<Prompt> {
    let text = render("debug.md", &json!({"file": file, "package": package, "is_agent": is_agent}))?;
    let (prefix, body) = text.split_once("\n\n").unwrap_or(("", &text));
    Ok(Prompt { prefix: prefix.to_owned(), body: body.to_owned() })
}
