//! Asks a model which values would get a refused request accepted.

use std::sync::Arc;

use antigen_base::{Error, Result};
use antigen_engine::ValueSource;
use antigen_events::{RefusedRequest, Suggestions};
use antigen_openapi::Spec;
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::prompt::excerpt;
use crate::templates::render;
use crate::{Backend, ModelContext, ModelError, Prompt, Question};

pub struct ModelValues {
    pub backend: Arc<Backend>,
    pub model_context: Arc<ModelContext>,
    pub spec: Arc<Spec>,
}

#[async_trait]
impl ValueSource for ModelValues {
    async fn suggest(&self, refused: &[RefusedRequest]) -> Result<Suggestions> {
        let names: Vec<&str> = refused.iter().map(|request| request.operation.as_str()).collect();
        self.model_context.events.notice(format!("  Asking {} for values: {}", self.backend.title(), names.join(", ")));
        let operations: Vec<_> = self.spec.operations.iter().filter(|it| names.contains(&&*it.to_string())).collect();
        let requests = refused.iter().map(|it| {
            let (parameters, body, reply) = (it.parameters.to_string(), it.body.to_string(), json!(it.reply).to_string());
            json!({"operation": it.operation, "parameters": parameters, "body": body, "status": it.status, "reply": reply})
        });
        let facts =
            json!({"spec": excerpt::operations(&self.spec, &operations), "requests": Value::from_iter(requests)});
        let prompt = Prompt { prefix: "You know HTTP APIs well.".to_owned(), body: render("values.md", &facts)? };
        let question = Question {
            name: "Values".to_owned(),
            key: prompt.whole(),
            prompt,
            wants_text: true,
            ..Question::default()
        };
        let answer = self.backend.ask(&question, &self.model_context).await?;
        if let Some(
            ModelError::Shortfall(reason)
            | ModelError::Refusal(reason)
            | ModelError::Outage(Error { message: reason, .. }),
        ) = &answer.model_error
        {
            self.model_context.events.warning(format!("Values: {reason}"));
        }
        Ok(suggestions_in(&answer.said, &names))
    }
}

/// The last object in a reply that is about one of these operations.
fn suggestions_in(reply: &str, operations: &[&str]) -> Suggestions {
    let object_at = |(start, _)| serde_json::Deserializer::from_str(&reply[start..]).into_iter().next()?.ok();
    let is_answer = |object: &Suggestions| operations.iter().any(|operation| object.contains_key(*operation));
    reply.rmatch_indices('{').filter_map(object_at).find(is_answer).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_found_amid_talk_and_other_objects() {
        let answer = json!({"PUT /a/{id}": {"body": {"size": 3}}});
        for reply in [
            answer.to_string(),
            format!("For {{id}}, you sent {{\"size\": 9}}.\n```json\n{answer:#}\n```\nNot {{}}."),
            format!("First {{\"PUT /a/{{id}}\": {{}}}}, or better: {answer}"),
        ] {
            assert_eq!(Value::Object(suggestions_in(&reply, &["PUT /a/{id}"])), answer, "{reply}");
        }
        assert!(suggestions_in("I cannot tell. {\"PUT /a/{id}\": ", &["PUT /a/{id}"]).is_empty());
    }
}
