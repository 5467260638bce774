//! Finds the names that a file uses, so that it imports those and no others.

use std::collections::BTreeSet;

use antigen_base::pattern;

/// The names in code that are no member of something else. One that is called ends in `(`, and one whose member is
/// used ends in `.`. Each is there without that ending too.
pub fn free_names(source: &str) -> BTreeSet<&str> {
    let token = pattern!(concat!(
        r#"(?s:""".*?""")|(?s:/\*.*?\*/)|(?m:(?:^|\s)(?://|#).*$)|\bf["']|"#,
        r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\.\.\.|(?:\.|::)\w+|\w+(?:[(=]|\.\w+)?"#
    ));
    let mut names = BTreeSet::new();
    for found in token.find_iter(source).map(|it| it.as_str()) {
        let name = &found[..found.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(found.len())];
        if !name.is_empty() && !found.ends_with('=') {
            names.extend([name, &found[..found.len().min(name.len() + 1)]]);
        }
    }
    names
}

/// A table's lines are a module and then its names, each with the ending under which it counts.
pub fn lookup<'t>(table: &'t str, names: &BTreeSet<&str>) -> Vec<(&'t str, &'t str)> {
    entries(table).filter(|(_, name)| names.contains(name)).map(|(module, name)| (module, bare(name))).collect()
}

pub fn names_in(table: &str) -> impl Iterator<Item = String> {
    entries(table).map(|(_, name)| bare(name).to_owned())
}

fn entries(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = table.lines().filter_map(|line| line.trim().split_once(' '));
    lines.flat_map(|(module, names)| names.split(' ').map(move |name| (module, name)))
}

fn bare(name: &str) -> &str {
    name.trim_end_matches(['(', '.'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_strings_comments_and_keyword_arguments_are_no_free_names() {
        let source = "# os.x\nx = a.time.b(json=1, c=\"re.x\") // sys.x\ny = f\"{html.escape(z)}\" + quote(z)";
        let table = "os os.\ntime time.\njson json.\nre re.\nsys sys.\nhtml html.\nurllib quote( unquote(";
        assert_eq!(lookup(table, &free_names(source)), [("html", "html"), ("urllib", "quote")]);
    }
}
