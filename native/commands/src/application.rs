//! The `server` of antigen.yml, as generated tests can start it themselves.

use antigen_api_client::origin_of;
use antigen_base::{Secrets, pattern};
use antigen_config::{Launch, ServerConfig};
use antigen_openapi::Spec;
use antigen_runner::Application;
use antigen_syntax::Language;
use url::Url;

const PORT: &str = "{port}";
/// Stands in for `{port}` while a URL is parsed.
const SOME_PORT: &str = "65535";

/// Whether it can be written into files that are committed.
pub fn is_public(server: &ServerConfig, secrets: &Secrets) -> bool {
    let launch: &[String] = match &server.launch {
        Launch::Command(words) => words,
        Launch::Shell(text) | Launch::MainClass(text) | Launch::SpringBoot(text) => std::slice::from_ref(text),
    };
    let settings = server.env.iter().map(|(name, value)| format!("{name}={value}"));
    let line = launch.iter().chain(&server.args).cloned().chain(settings).collect::<Vec<_>>().join(" ");
    let words: Vec<&str> = line.split_whitespace().collect();
    let names_a_secret = |(index, word): (usize, &&str)| {
        let of_option = || words.get(index + 1).filter(|_| word.starts_with("--")).map(|value| (*word, *value));
        word.split_once('=')
            .or_else(of_option)
            .is_some_and(|(name, value)| !value.is_empty() && Secrets::is_sensitive_name(name.trim_start_matches('-')))
    };
    !server.has_variables
        && !words.iter().enumerate().any(names_a_secret)
        && !pattern!(r"://[^/\s:@]*:[^/\s@]+@").is_match(&line)
        && secrets.mask_own_text(&line) == line
}

/// `None` if tests in this language cannot start it. `base_url` is that of antigen.yml.
pub fn of(server: &ServerConfig, base_url: Option<&str>, spec: &Spec, language: Language) -> Option<Application> {
    let has_free_port = base_url.is_some_and(|url| url.contains(PORT));
    let base_url = spec.base_url(base_url.map(|url| url.replace(PORT, SOME_PORT)).as_deref()).ok()?;
    let port = Url::parse(&base_url).ok()?.port_or_known_default()?.to_string();
    let fill = |text: &String| if has_free_port { text.clone() } else { text.replace(PORT, &port) };
    let (words, is_shell_line) = match (&server.launch, language) {
        (Launch::SpringBoot(class), Language::Java)
            if !server.args.iter().any(|it| it.contains(crate::server::TEMP_DIR)) =>
        {
            return Some(Application::SpringBoot {
                class: class.clone(),
                arguments: server
                    .args
                    .iter()
                    .filter(|it| !it.contains(PORT) && !it.starts_with("--server.port="))
                    .cloned()
                    .collect(),
                base_path: base_url.strip_prefix(&origin_of(&base_url)).unwrap_or_default().to_owned(),
            });
        }
        (Launch::SpringBoot(_) | Launch::MainClass(_), _) | (_, Language::Java) => return None,
        (Launch::Command(words), _) => (words.iter().chain(&server.args).map(fill).collect(), false),
        (Launch::Shell(line), _) => {
            // A port's number needs no quotes, and they would be wrong on Windows.
            let quoted = |word: &String| {
                let word = word.replace(PORT, SOME_PORT);
                let is_plain = pattern!(r"^[\w=:./,@+-]+$").is_match(&word);
                let word = if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() };
                word.replace(SOME_PORT, PORT)
            };
            let words: Vec<String> = [line.clone()].into_iter().chain(server.args.iter().map(quoted)).collect();
            (vec![fill(&words.join(" "))], true)
        }
    };
    Some(Application::Command {
        words,
        is_shell_line,
        environment: server.env.iter().map(|(name, value)| (name.clone(), fill(value))).collect(),
        base_url: if has_free_port { base_url.replacen(&format!(":{SOME_PORT}"), ":{port}", 1) } else { base_url },
        ready_path: server.ready_path.clone(),
        timeout: server.timeout,
    })
}
