//! Keeps the manual in step with the code. `tests/end_to_end/init.rs` runs the commands of its first page.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use antigen_base::{files, pattern};
use serde_json::Value;

use crate::help;

fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> BTreeMap<String, String> {
    let manual = files::list(&top().join("docs")).unwrap().into_iter().map(|name| format!("docs/{name}"));
    let names = manual
        .chain(["README.md".into(), "claude-plugin/skills/tests/SKILL.md".into()])
        .filter(|it| it.ends_with(".md"));
    names.map(|name| (name.clone(), std::fs::read_to_string(top().join(name)).unwrap().replace("\r\n", "\n"))).collect()
}

fn words_of(names: &[&str]) -> BTreeSet<String> {
    let text: String = names.iter().map(|name| pages().remove(&format!("docs/{name}.md")).unwrap()).collect();
    pattern!(r"[\w-]+").find_iter(&text).map(|it| it.as_str().to_owned()).collect()
}

fn blocks(language: &str) -> Vec<(String, String)> {
    let of_page = |(name, text): (String, String)| {
        let fence = format!("```{language}\n");
        text.split(&fence)
            .skip(1)
            .map(|rest| (name.clone(), rest.split("```").next().unwrap().to_owned()))
            .collect::<Vec<_>>()
    };
    pages().into_iter().flat_map(of_page).collect()
}

#[test]
fn the_reference_has_every_command_and_option_and_no_other() {
    let (command, documented) = (help::command(), words_of(&["command-line", "models"]));
    let commands: Vec<_> = command.get_subcommands().filter(|it| !it.is_hide_set()).collect();
    let arguments =
        commands.iter().copied().chain([&command]).flat_map(|it| it.get_arguments()).filter(|it| !it.is_hide_set());
    let options: BTreeSet<String> = arguments.filter_map(|it| Some(format!("--{}", it.get_long()?))).collect();

    let names = commands.iter().map(|it| it.get_name().to_owned());
    assert_eq!(options.iter().cloned().chain(names).filter(|it| !documented.contains(it)).collect::<Vec<_>>(), [""; 0]);
    let is_option = |word: &String| pattern!(r"^--\w").is_match(word);
    assert_eq!(
        words_of(&["command-line"]).into_iter().filter(|it| is_option(it) && !options.contains(it)).collect::<Vec<_>>(),
        [""; 0]
    );
    assert_eq!(commands.iter().filter(|it| !it.get_after_help().unwrap().to_string().contains("antigen ")).count(), 0);
}

#[test]
fn every_command_in_the_manual_and_the_help_is_accepted() {
    let scripts = blocks("sh").into_iter().chain([("--help".to_owned(), help::EXAMPLES.to_owned())]);
    let mut tried = 0;
    for (page, script) in scripts {
        for line in script.lines().flat_map(|line| line.split(" && ")).filter(|line| line.starts_with("antigen ")) {
            let words = shlex::split(line).unwrap().into_iter().take_while(|word| word != ">");
            help::command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{page}: {line}\n{error}"));
            tried += 1;
        }
    }
    assert!(tried > help::EXAMPLES.lines().count());
}

#[test]
fn the_reference_has_every_key_of_the_configuration_and_every_event() {
    fn keys(schema: &Value) -> Vec<String> {
        let own = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.clone());
        let inner =
            schema.as_object().into_iter().flat_map(|it| it.values()).chain(schema.as_array().into_iter().flatten());
        own.chain(inner.flat_map(keys)).collect()
    }
    let documented = words_of(&["configuration", "authentication", "models"]);
    assert_eq!(
        keys(&antigen_config::json_schema()).into_iter().filter(|it| !documented.contains(it)).collect::<Vec<_>>(),
        [""; 0]
    );

    let source = std::fs::read_to_string(top().join("native/events/src/event.rs")).unwrap();
    let variants = source.split("pub enum Event {").nth(1).unwrap().split("\n}").next().unwrap();
    let documented: BTreeSet<String> = words_of(&["events-and-reports"]).iter().map(|it| it.replace('_', "")).collect();
    let events: Vec<String> =
        pattern!(r"(?m)^    ([A-Z]\w+)").captures_iter(variants).map(|it| it[1].to_lowercase()).collect();
    assert!(events.contains(&"finished".to_owned()));
    assert_eq!(events.into_iter().filter(|it| !documented.contains(it)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let slug = |heading: &str| {
        pattern!(r"[^\w -]").replace_all(heading.trim_start_matches('#').trim(), "").replace(' ', "-").to_lowercase()
    };
    for (page, text) in pages() {
        for link in pattern!(r"\]\(([^)#:]*)#?([^):]*)\)").captures_iter(&text) {
            let file = if link[1].is_empty() { top().join(&page) } else { top().join(&page).with_file_name(&link[1]) };
            let has_heading =
                || std::fs::read_to_string(&file).unwrap().lines().any(|it| it.starts_with('#') && slug(it) == link[2]);
            assert!(file.exists() && (link[2].is_empty() || has_heading()), "{page}: {}", &link[0]);
        }
    }
}
