//! Whatever answers a prompt with source files: a model's API, or an agent.

use antigen_base::Result;

use crate::question::{Answer, Question};
use crate::{Agent, ModelApi, ModelContext, Prompt};

pub enum Backend {
    Api(Box<ModelApi>),
    Agent(Box<Agent>),
}

impl Backend {
    pub fn id(&self) -> &'static str {
        match self {
            Self::Api(api) => api.id(),
            Self::Agent(agent) => agent.id(),
        }
    }

    pub fn title(&self) -> &'static str {
        match self {
            Self::Api(api) => api.title(),
            Self::Agent(agent) => agent.title(),
        }
    }

    /// An `Err` is a failure that would happen for any other question too.
    pub async fn ask(&self, question: &Question, model_context: &ModelContext) -> Result<Answer> {
        if let Some(answer) = model_context.recall(question) {
            return Ok(answer);
        }
        // Every prompt passes here, whoever wrote it.
        let (prompt, lean_prompt) =
            (question.prompt.masked(model_context), question.lean_prompt.as_ref().map(|it| it.masked(model_context)));
        let question = &Question { prompt, lean_prompt, ..question.clone() };
        let answer = match self {
            Self::Api(api) => api.ask(question, model_context).await?,
            Self::Agent(agent) => agent.ask(question, model_context).await?,
        };
        // Passwords in an API model's reply are made up. An agent may have read a real one in the project.
        if matches!(self, Self::Api(_)) {
            answer.written.iter().for_each(|file| model_context.secrets.note_made_up(&file.source));
        }
        model_context.remember(question, &answer)?;
        Ok(answer)
    }
}

impl Prompt {
    fn masked(&self, model_context: &ModelContext) -> Self {
        Self {
            prefix: model_context.secrets.mask_own_text(&self.prefix),
            body: model_context.secrets.mask_own_text(&self.body),
        }
    }
}
