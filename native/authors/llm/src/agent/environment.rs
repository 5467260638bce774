//! Which of Antigen's environment variables an agent inherits.

use antigen_api_client::Auth;
use antigen_base::Secrets;

/// A shorter value may match part of a credential by chance.
const MIN_TELLING_LENGTH: usize = 8;
const PROVIDERS: [&str; 8] = ["ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "GEMINI_", "GOOGLE_", "AWS_", "AZURE_"];

/// The API's credentials are withheld under any name, and so is every other secret but a model's key.
pub fn is_withheld(name: &str, value: &str, auth: &Auth, secrets: &Secrets) -> bool {
    let starts_with = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if starts_with(&PROVIDERS) || ["HOME", "PATH", "USER", "LOGNAME"].contains(&name) {
        return false;
    }
    let (value, masked) = (value.trim(), secrets.mask(value.trim()));
    let is_secret = masked != value && (masked.chars().all(|letter| letter == '*') || Secrets::is_sensitive_name(name));
    let holds_it = |whole: &str| whole == value || value.len() >= MIN_TELLING_LENGTH && whole.contains(value);
    let may_be_model_key = name.ends_with("_API_KEY") || name.ends_with("_KEY") && !Secrets::is_sensitive_name(name);
    is_secret && !may_be_model_key
        || auth.variables().iter().any(|(_, whole)| holds_it(whole))
        || starts_with(&["API_HEADER_", "API_LOGIN_", "ANTIGEN_"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_apis_credentials_are_withheld_under_any_name_and_a_models_are_not() {
        let headers = [("Cookie".to_owned(), "sid=0123456789".to_owned()), ("X-Key".to_owned(), "admin".to_owned())];
        let main = antigen_api_client::User { headers: headers.into(), ..Default::default() };
        let (auth, secrets) = (Auth { main_name: String::new(), main, others: Vec::new() }, Secrets::default());
        auth.register_secrets(&secrets);
        secrets.add("model-key");
        let withheld = |(name, value)| is_withheld(name, value, &auth, &secrets);
        let private =
            [("SID", "0123456789"), ("SHOP_API_KEY", "admin"), ("API_LOGIN_USER", "ann"), ("ANTIGEN_HEADER", "A: b")];
        assert_eq!(private.map(withheld), [true; 4]);
        let needed = [("QWEN_API_KEY", "model-key"), ("USER", "admin"), ("TMPDIR", "/home/admin"), ("LANG", "C")];
        assert_eq!(needed.map(withheld), [false; 4]);
    }
}
