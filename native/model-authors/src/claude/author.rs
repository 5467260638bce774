//! An attempt by Claude Code: stage the suite, ask, and believe only the disk.

use std::path::PathBuf;
use std::time::Duration;

use antigen_api::Api;
use antigen_config::ClaudeConfig;
use antigen_engine::{Author, Brief, Events, Feedback, Layout, Result, Secrets, Step, Suite};
use async_trait::async_trait;

use super::ClaudeCli;
use super::call::Call;
use super::transcript::Ending;
use crate::mirror::Mirror;
use crate::prompt::{self, Task};

pub struct ClaudeSettings {
    pub cli: ClaudeCli,
    pub config: ClaudeConfig,
    pub layout: Layout,
    /// Absolute.
    pub spec: PathBuf,
    pub requirements: Vec<String>,
    pub prompt_template: Option<PathBuf>,
    pub api: Api,
    /// For each attempt.
    pub timeout: Duration,
    pub llm_base_url: Option<String>,
    pub secrets: Secrets,
    pub events: Events,
}

pub struct ClaudeAuthor {
    settings: ClaudeSettings,
    template: Option<String>,
    /// The last feedback on the suite itself, which a stalled attempt has not dealt with.
    standing: Option<Feedback>,
    /// What a run had written when it was cut off. Starting over would only meet the same limit again.
    unfinished: Option<Suite>,
}

impl ClaudeAuthor {
    pub fn new(settings: ClaudeSettings) -> Result<Self> {
        let template = settings.prompt_template.as_deref().map(prompt::read_template).transpose()?;
        Ok(Self { settings, template, standing: None, unfinished: None })
    }

    async fn ask(&self, brief: &Brief<'_>, mirror: &Mirror) -> Result<Ending> {
        let ClaudeSettings { cli, config, layout, spec, requirements, api, secrets, events, .. } = &self.settings;
        let report = match &self.standing {
            Some(Feedback::BelowGoal(judgement)) => mirror.add_report(&judgement.report, secrets)?,
            _ => None,
        };
        let stall = brief.feedback.filter(|feedback| matches!(feedback, Feedback::Stalled(_)));
        let feedback: Vec<&Feedback> = stall.into_iter().chain(&self.standing).collect();
        let task = Task { spec, requirements, layout, api, template: self.template.as_deref(), secrets };
        let prompt = task.prompt(brief, &feedback, report.as_deref())?;
        let (timeout, llm_base_url) = (self.settings.timeout, self.settings.llm_base_url.as_deref());
        let (spec, auth) = (Some(spec.as_path()), &api.auth);
        Call { cli, config, layout, mirror, spec, auth, timeout, llm_base_url, secrets, events }.run(&prompt).await
    }

    /// The suite on disk, with the files of people as they were.
    fn collect(&self, mirror: &Mirror, kept: &Suite) -> Result<Suite> {
        let ClaudeSettings { layout, events, .. } = &self.settings;
        let suite = mirror.suite()?;
        for (name, source) in &kept.files {
            if suite.files.get(name).map_or("", |now| now.trim()) != source.trim() {
                events.warning(format!(
                    "Claude changed {}, which is yours. The change is dropped.",
                    layout.display(name)
                ));
            }
        }
        for name in mirror.strays()? {
            events.warning(format!("{name} is not a Java file in {}, and is left out.", layout.output));
        }
        Ok(suite.overlaid_with(kept))
    }
}

#[async_trait]
impl Author for ClaudeAuthor {
    fn id(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude"
    }

    async fn write(&mut self, brief: Brief<'_>) -> Result<Step<Suite>> {
        if !matches!(brief.feedback, Some(Feedback::Stalled(_))) {
            self.standing = brief.feedback.cloned();
        }
        let before = brief.previous.clone().overlaid_with(brief.kept);
        let seed = self.unfinished.take().unwrap_or_else(|| before.clone());
        let mirror = Mirror::seeded(&self.settings.layout, &seed)?;
        let ending = self.ask(&Brief { previous: &seed, ..brief }, &mirror).await?;
        let suite = self.collect(&mirror, brief.kept)?;
        if let Some(reason) = &ending.cut_off {
            self.unfinished = Some(suite);
            return Ok(Err(Feedback::Stalled(ending.explain(reason))));
        }
        // With no complaint to answer, finding an earlier run's suite good as it stands is a result.
        let approves = brief.feedback.is_none() && ending.denied.is_empty();
        let has_own_files = suite.files.keys().any(|name| !brief.kept.files.contains_key(name));
        if has_own_files && (ending.wrote || approves || suite != before) {
            return Ok(Ok(suite));
        }
        let problem = format!("Claude wrote no Java file in {}.", self.settings.layout.output);
        Ok(Err(Feedback::Stalled(ending.explain(&problem))))
    }
}
