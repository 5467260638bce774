//! Claude Code's JSON lines: what it is doing, and how its run ended.

use std::collections::HashMap;

use antigen_base::{Error, Result};
use antigen_events::Usage;
use serde_json::Value;

use super::CLAUDE;
use crate::agent::adapter::{Ending, Exit, Run, Transcript};
use crate::json::{count, items, text};

#[derive(Default)]
pub struct Lines {
    has_begun: bool,
    /// What each call that has no result yet does, and to what, by the call's id.
    pending: HashMap<String, (&'static str, String)>,
    retries: Vec<Option<u64>>,
    result: Option<Value>,
}

impl Transcript for Lines {
    fn follow(&mut self, line: &str, run: &Run) -> Result<()> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return Ok(()) };
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => self.has_begun = true,
            ("system", "api_retry") => return self.retry(event["error_status"].as_u64(), run),
            ("assistant" | "user", _) => items(&event["message"]["content"]).for_each(|block| self.block(block, run)),
            ("result", _) => self.result = Some(event),
            _ => {}
        }
        Ok(())
    }

    fn is_over(&self) -> bool {
        self.result.is_some()
    }

    fn ending(&mut self, exit: &Exit, run: &Run) -> Result<Ending> {
        match &self.result {
            Some(result) => read_result(result, run),
            None if self.has_begun => Ok(Ending { cut_off: Some(exit.early(run.title)), ..Ending::default() }),
            None if exit.complaint.contains("root/sudo") => Err(Error::bad_input(
                CLAUDE.refusal_to_start(exit).message,
            )
            .hint(
                "Remove `claude.useDangerousSkip` and `permissionMode: bypassPermissions`, which the suite does not \
                 need, or run as another user than root.",
            )),
            // A wrapper script may print nothing. The files that it wrote show whether it worked.
            None if exit.code == Some(0) => Ok(Ending::default()),
            None => Err(CLAUDE.refusal_to_start(exit)),
        }
    }
}

impl Lines {
    fn block(&mut self, block: &Value, run: &Run) {
        let deed = match (text(&block["type"]), text(&block["name"])) {
            ("tool_use", "Write" | "Edit") => "wrote",
            ("tool_use", "Read") => "read",
            ("tool_use", "Glob" | "Grep") => "searched",
            ("tool_use", _) => "ran",
            _ => {
                let done = self.pending.remove(text(&block["tool_use_id"])).filter(|_| block["is_error"] != true);
                return done.into_iter().for_each(|(deed, target)| run.tell(deed, &target));
            }
        };
        self.pending.insert(text(&block["id"]).to_owned(), (deed, target(&block["input"]).to_owned()));
    }

    fn retry(&mut self, status: Option<u64>, run: &Run) -> Result<()> {
        let (is_repeat, events) = (self.retries.contains(&status), &run.model_context.events);
        self.retries.push(status);
        match status {
            // The CLI would retry for minutes. One retry is allowed, since it may just have renewed its token.
            Some(401) if is_repeat => return Err(CLAUDE.bad_credentials("401")),
            Some(401) => {}
            _ if is_repeat => {}
            Some(status) => events.warning(format!("Claude's API answered {status}. Claude is trying again.")),
            None => events.warning("Claude's API does not answer. Claude is trying again."),
        }
        Ok(())
    }
}

/// Its subtype is `success` even when the API failed, or when every write was denied.
fn read_result(result: &Value, run: &Run) -> Result<Ending> {
    let words: Vec<&str> = [&result["result"]].into_iter().chain(items(&result["errors"])).map(text).collect();
    let (said, failed) = (words.join(" "), result["is_error"] == true);
    let lower = said.to_lowercase();
    match result["api_error_status"].as_u64().filter(|_| failed) {
        Some(status @ (401 | 403)) => return Err(CLAUDE.bad_credentials(&status.to_string())),
        Some(status @ (400 | 402 | 404)) if !lower.contains("too long") => {
            return Err(Error::unavailable(format!(
                "Claude's API refused the request ({status}): {}",
                run.model_context.quote(&said)
            ))
            .hint("Check `claude.model`, --llm-base-url and the account's balance."));
        }
        None if failed && (lower.contains("not logged in") || lower.contains("/login")) => {
            return Err(Error::unavailable("Claude CLI is not logged in").hint(CLAUDE.login_hint));
        }
        _ => {}
    }
    let denial =
        |denial: &Value| format!("{} {}", text(&denial["tool_name"]), run.name_of(target(&denial["tool_input"])));
    let (usage, cached_tokens) = (&result["usage"], count(&result["usage"]["cache_read_input_tokens"]));
    let ending = Ending {
        cut_off: failed.then(|| "Claude stopped before it finished.".to_owned()),
        is_over_budget: result["subtype"] == "error_max_budget_usd",
        denied: items(&result["permission_denials"]).map(denial).collect(),
        said,
        usage: usage.is_object().then(|| Usage {
            input_tokens: count(&usage["input_tokens"]) + count(&usage["cache_creation_input_tokens"]) + cached_tokens,
            cached_tokens,
            output_tokens: count(&usage["output_tokens"]),
            cost_usd: result["total_cost_usd"].as_f64(),
            ..Usage::default()
        }),
    };
    ending.denied.iter().for_each(|action| run.model_context.events.warning(format!("Claude was denied: {action}")));
    Ok(ending)
}

/// What a tool was pointed at.
fn target(input: &Value) -> &str {
    ["file_path", "path", "command", "url", "pattern"].iter().find_map(|key| input[key].as_str()).unwrap_or_default()
}
