//! Reads `--tester`: an author's name, or a model as LiteLLM spells it.

use antigen_base::{Error, Result};
use antigen_config::AuthorName::{self, Anthropic, Gemini, Openai, OpenaiZhipu};

use crate::options::Model;

/// Those whose keys and addresses Antigen already knows, each with how its models' names start.
const NATIVE: [(&str, AuthorName, &[&str]); 4] = [
    ("anthropic", Anthropic, &["claude-"]),
    ("openai", Openai, &["gpt-", "o1", "o3", "o4"]),
    ("gemini", Gemini, &["gemini-"]),
    ("zai", OpenaiZhipu, &["glm-"]),
];
/// These speak OpenAI's protocol. Each has the start of its variables' names, and its address.
const COMPATIBLE: [(&str, &str, &str); 8] = [
    ("ollama", "OLLAMA", "http://localhost:11434"),
    ("ollama_chat", "OLLAMA", "http://localhost:11434"),
    ("openrouter", "OPENROUTER", "https://openrouter.ai/api/v1"),
    ("deepseek", "DEEPSEEK", "https://api.deepseek.com/v1"),
    ("groq", "GROQ", "https://api.groq.com/openai/v1"),
    ("mistral", "MISTRAL", "https://api.mistral.ai/v1"),
    ("together_ai", "TOGETHERAI", "https://api.together.xyz/v1"),
    ("xai", "XAI", "https://api.x.ai/v1"),
];
/// Replaces the user's key for OpenAI, which must not be sent to any other provider.
const NO_KEY: &str = "no-key-is-needed";

/// Returns the options with the tester filled in, and the address of its provider if that must be given.
pub fn read(
    tester: &str,
    options: &Model,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<(Model, Option<String>)> {
    let with = |author, model: Option<&str>| Model {
        author: Some(author),
        model: model.map(str::to_owned).or(options.model.clone()),
        ..options.clone()
    };
    if let Ok(author) = tester.parse() {
        return Ok((with(author, None), None));
    }
    let (provider, model) = tester.split_once('/').unwrap_or(("", tester));
    let is_its = |(name, _, starts): &(&str, AuthorName, &[&str])| {
        *name == provider || provider.is_empty() && starts.iter().any(|it| model.starts_with(it))
    };
    if let Some((_, author, _)) = NATIVE.into_iter().find(is_its).filter(|_| !model.is_empty()) {
        return Ok((with(author, Some(model)), None));
    }
    let Some((_, prefix, address)) = COMPATIBLE.into_iter().find(|(name, ..)| *name == provider && !model.is_empty())
    else {
        let providers: Vec<&str> = NATIVE.iter().map(|it| it.0).chain(COMPATIBLE.iter().map(|it| it.0)).collect();
        return Err(Error::bad_input(format!("--tester {tester} is no agent and no model that Antigen knows")).hint(
            format!("Give claude, codex, gemini-cli, command, or PROVIDER/MODEL with one of {}.", providers.join(", ")),
        ));
    };
    let is_local = prefix == "OLLAMA";
    let key = options
        .api_key
        .clone()
        .or_else(|| variable(&format!("{prefix}_API_KEY")))
        .or(is_local.then(|| NO_KEY.to_owned()));
    let key = key.ok_or_else(|| {
        Error::bad_input(format!("There is no key for {provider}")).hint(format!("Set {prefix}_API_KEY."))
    })?;
    let address = variable(&format!("{prefix}_API_BASE")).unwrap_or(address.to_owned());
    let address =
        if is_local { format!("{}/v1", address.trim_end_matches('/').trim_end_matches("/v1")) } else { address };
    Ok((Model { api_key: Some(key), ..with(Openai, Some(model)) }, Some(address)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(tester: &str) -> Result<String> {
        let variable = |name: &str| (name == "OPENROUTER_API_KEY").then(|| "key".to_owned());
        let (model, address) = super::read(tester, &Model::default(), &variable)?;
        let parts = [model.author.map(|it| it.to_string()), model.model, model.api_key, address];
        Ok(parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_tester_is_an_agent_or_a_providers_model() {
        assert_eq!(read("gemini-cli").unwrap(), "gemini-cli");
        assert_eq!(read("anthropic/claude-x").unwrap(), "anthropic claude-x");
        assert_eq!(read("gpt-5").unwrap(), "openai gpt-5");
        assert_eq!(read("ollama/qwen3:4b").unwrap(), "openai qwen3:4b no-key-is-needed http://localhost:11434/v1");
        assert_eq!(read("openrouter/meta/llama").unwrap(), "openai meta/llama key https://openrouter.ai/api/v1");
        assert_eq!(read("groq/llama").unwrap_err().hint.unwrap(), "Set GROQ_API_KEY.");
        assert!(read("anthropic/").is_err() && read("nobody/model").is_err());
    }
}
