//! Claude Code's JSON lines, read as they come: what it is doing, and how its run ended.

use std::collections::{BTreeSet, HashMap};

use antigen_engine::{Error, Events, Result, Secrets};
use serde_json::Value;

use crate::mirror::Mirror;

const LOGIN_HINT: &str = "Run `claude auth login`, or set ANTHROPIC_API_KEY. If your key comes from Claude Code's own \
                          settings, set `claude.isolateSettings: false`.";
const MAX_QUOTED_CHARS: usize = 400;

pub struct Ending {
    /// Why the run is not complete, if it is not.
    pub cut_off: Option<String>,
    pub wrote: bool,
    /// What it was stopped from doing, such as `Write src/Main.java`.
    pub denied: Vec<String>,
    /// The start of its closing message.
    pub said: String,
}

impl Ending {
    /// `problem`, with whatever the run shows of its cause.
    pub fn explain(&self, problem: &str) -> String {
        let mut sentences = vec![problem.to_owned()];
        sentences.extend((!self.denied.is_empty()).then(|| format!("It was denied: {}.", self.denied.join(", "))));
        sentences.extend((!self.said.is_empty()).then(|| format!("It said: {}", self.said)));
        sentences.join(" ")
    }
}

pub struct Transcript<'a> {
    mirror: &'a Mirror,
    secrets: &'a Secrets,
    events: &'a Events,
    begun: bool,
    /// The file of each write that has no result yet, by the call's id.
    pending: HashMap<String, String>,
    written: BTreeSet<String>,
    retries: Vec<Option<u64>>,
    result: Option<Value>,
}

impl<'a> Transcript<'a> {
    pub fn new(mirror: &'a Mirror, secrets: &'a Secrets, events: &'a Events) -> Self {
        let (pending, written) = Default::default();
        Self { mirror, secrets, events, begun: false, pending, written, retries: Vec::new(), result: None }
    }

    pub fn has_begun(&self) -> bool {
        self.begun
    }

    pub fn is_over(&self) -> bool {
        self.result.is_some()
    }

    /// Lines and fields that are not known are passed over: each version of the CLI adds some.
    pub fn follow(&mut self, line: &[u8]) -> Result<()> {
        let Ok(event) = serde_json::from_slice::<Value>(line) else { return Ok(()) };
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => self.begun = true,
            ("system", "api_retry") => return self.retry(event["error_status"].as_u64()),
            ("assistant" | "user", _) => items(&event["message"]["content"]).for_each(|block| self.block(block)),
            ("result", _) => self.result = Some(event),
            _ => {}
        }
        Ok(())
    }

    fn block(&mut self, block: &Value) {
        match (text(&block["type"]), text(&block["name"])) {
            ("tool_use", "Write" | "Edit") => {
                self.pending.insert(text(&block["id"]).to_owned(), self.target(&block["input"]));
            }
            ("tool_result", _) => {
                if let Some(file) = self.pending.remove(text(&block["tool_use_id"]))
                    && block["is_error"] != true
                    && self.written.insert(file.clone())
                {
                    self.events.notice(format!("Claude wrote {file}"));
                }
            }
            _ => {}
        }
    }

    fn retry(&mut self, status: Option<u64>) -> Result<()> {
        let is_repeat = self.retries.contains(&status);
        self.retries.push(status);
        match status {
            // The CLI would go on for minutes. One more try is let through, in case it has just renewed its token.
            Some(401) if is_repeat => return Err(bad_credentials(401)),
            Some(401) => {}
            _ if is_repeat => {}
            Some(status) => self.events.warning(format!("Claude's API answered {status}. Claude is trying again.")),
            None => self.events.warning("Claude's API does not answer. Claude is trying again."),
        }
        Ok(())
    }

    pub fn cut_off(&self, reason: String) -> Ending {
        let cut_off = Some(reason.trim_end().to_owned());
        Ending { cut_off, wrote: !self.written.is_empty(), denied: Vec::new(), said: String::new() }
    }

    /// Reads the result. Its subtype is `success` even when the API failed, or when every write was denied.
    pub fn ending(&self) -> Result<Ending> {
        let result = self.result.as_ref().unwrap_or(&Value::Null);
        let words: Vec<&str> = [&result["result"]].into_iter().chain(items(&result["errors"])).map(text).collect();
        let said = self.quote(&words.join(" "));
        let denial = |denial: &Value| format!("{} {}", text(&denial["tool_name"]), self.target(&denial["tool_input"]));
        let denied: BTreeSet<String> = items(&result["permission_denials"]).map(denial).collect();
        denied.iter().for_each(|action| self.events.warning(format!("Claude was denied: {action}")));
        let failed = result["is_error"] == true;
        let lower = said.to_lowercase();
        match result["api_error_status"].as_u64().filter(|_| failed) {
            Some(status @ (401 | 403)) => return Err(bad_credentials(status)),
            Some(status @ (400 | 402 | 404)) if !lower.contains("too long") => {
                return Err(Error::unavailable(format!("Claude's API refused the request ({status}): {said}"))
                    .hint("Check `claude.model`, --llm-base-url and the account's balance."));
            }
            None if failed && (lower.contains("not logged in") || lower.contains("/login")) => {
                return Err(Error::unavailable("Claude CLI is not logged in").hint(LOGIN_HINT));
            }
            _ => {}
        }
        let cut_off = failed.then(|| "Claude stopped before it finished.".to_owned());
        Ok(Ending { cut_off, wrote: !self.written.is_empty(), denied: denied.into_iter().collect(), said })
    }

    /// What a tool was pointed at.
    fn target(&self, input: &Value) -> String {
        let target = ["file_path", "path", "command", "url", "pattern"].iter().find_map(|key| input[key].as_str());
        self.quote(&self.mirror.display(target.unwrap_or_default()))
    }

    /// A model's words, made fit for one line of a terminal.
    fn quote(&self, words: &str) -> String {
        let plain = |letter: char| if letter.is_control() { ' ' } else { letter };
        self.secrets.mask(words.trim()).chars().take(MAX_QUOTED_CHARS).map(plain).collect()
    }
}

/// The error for a CLI that ended before its first event.
pub fn refusal_to_start(status: &str, complaint: &str) -> Error {
    let message = format!("Claude CLI refused to start ({status}): {complaint}");
    if complaint.contains("root/sudo") {
        Error::bad_input(message).hint(
            "Remove `claude.useDangerousSkip` and `permissionMode: bypassPermissions`, which the suite does not need, \
             or run as another user than root.",
        )
    } else if complaint.contains("option") {
        Error::unavailable(message).hint("Update it with `claude update`, and check the `claude:` keys in antigen.yml.")
    } else {
        Error::unavailable(message).hint("Run `antigen debug` to see the command, and check that it is Claude Code.")
    }
}

fn bad_credentials(status: u64) -> Error {
    Error::unavailable(format!("Claude's API rejected the credentials ({status})")).hint(LOGIN_HINT)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
