//! Where in a spec's text an operation is.

use crate::Operation;

/// The line of its method. Where its path item is a reference, the line of its path.
pub(crate) fn of_operation(text: &str, operation: &Operation) -> usize {
    let paths = find_key(text, "paths").unwrap_or(0);
    let Some(path) = find_key(&text[paths..], &operation.written_path).map(|at| paths + at) else { return 1 };
    let rest = &text[path + operation.written_path.len()..];
    let is_path = |line: &&str| line.trim_start().trim_start_matches(['"', '\'']).starts_with('/');
    let item: usize = rest.split_inclusive('\n').take_while(|line| !is_path(line)).map(str::len).sum();
    let method = find_key(&rest[..item], &operation.method.to_lowercase());
    let at = method.map_or(path, |method| path + operation.written_path.len() + method);
    text[..at].matches('\n').count() + 1
}

/// The first offset where `key` stands as a key of YAML or JSON.
fn find_key(text: &str, key: &str) -> Option<usize> {
    text.match_indices(key).map(|(at, _)| at).find(|&at| {
        let before = text[..at].trim_end_matches(['"', '\'']).trim_end_matches(' ');
        let after = text[at + key.len()..].trim_start_matches(['"', '\'', ' ']);
        (before.is_empty() || before.ends_with(['\n', '\t', '{', ','])) && after.starts_with(':')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str, method: &str, path: &str) -> usize {
        of_operation(text, &Operation { method: method.into(), written_path: path.into(), ..Operation::default() })
    }

    #[test]
    fn an_operation_is_found_past_look_alikes() {
        let yaml = "info: see /a: first\npaths:\n  /b/a:\n    get: {}\n  /a:\n    post:\n      summary: get: it\n    get: {}\n  \
                    /c: {$ref: c.yaml}\n  /d:\n    get: {}";
        assert_eq!([line(yaml, "GET", "/a"), line(yaml, "POST", "/a"), line(yaml, "GET", "/c")], [8, 6, 9]);
        assert_eq!(line("{\"paths\": {\n\t\"/a/{id}\" : {\n\t\t\"put\": {}}}}", "PUT", "/a/{id}"), 3);
    }
}
