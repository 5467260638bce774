//! The format of Java's `.properties` files.

use std::collections::BTreeMap;

use antigen_base::pattern;
use antigen_base::text::Captures;

pub fn parse(text: &str) -> BTreeMap<String, String> {
    let without_comments = pattern!(r"(?m)^[ \t]*[#!].*$").replace_all(text, "");
    // A backslash at the end of a line continues it, unless it is itself escaped.
    let joined = pattern!(r"(\\\\)|\\\r?\n[ \t]*").replace_all(&without_comments, "$1");
    let entry = pattern!(r"^\s*((?:[^\\\s:=]|\\.)+)\s*[:=]?\s*(.*)$");
    let entries = joined.lines().filter_map(|line| entry.captures(line)).map(|groups| groups.extract().1);
    entries.map(|[name, value]| (unescape(name), unescape(value))).collect()
}

fn unescape(text: &str) -> String {
    let letters = |escape: &Captures<'_>| {
        serde_json::from_str(&format!("\"{}\"", &escape[0])).unwrap_or_else(|_| escape[0][1..].to_owned())
    };
    pattern!(r"(?:\\u[0-9a-fA-F]{4})+|\\.").replace_all(text, letters).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_way_to_write_an_entry_is_read() {
        let text = "# a note\n a = one \\\n   two\nb:C\\:\\\\\nc\\ d Zo\\u00eb\n\nempty";
        let entries: Vec<String> = super::parse(text).iter().map(|(name, value)| format!("{name}>{value}")).collect();
        assert_eq!(entries, ["a>one two", "b>C:\\", "c d>Zoë", "empty>"]);
    }
}
