//! Java's literals, names and line breaks. Text from a spec or a server enters the source only through here.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::Value;

pub use antigen_openapi::words::{camel_case, pascal_case};

/// The room for a statement: 120 columns, less the indentation of a method's body.
const WIDTH: usize = 112;
const CONTINUATION: &str = "        ";
const KEYWORDS: &str = "abstract assert boolean break byte case catch char class const continue default do double else \
    enum extends false final finally float for goto if implements import instanceof int interface long native new null \
    package private protected public return short static strictfp super switch synchronized this throw throws transient \
    true try var void volatile while yield";
/// The methods that every generated class inherits or imports.
const TAKEN_METHODS: &str = "clone equals finalize getClass hashCode notify notifyAll toString wait get post put patch \
    delete request authenticate deleteAfterTest cleanUp setting assertThat object unique random uuid hoursFromNow \
    daysFromNow letters joined origin authenticateInQuery renewCredentialsWith switchUser useCredentials \
    useOtherUsersCredentials signUpAndLogIn assumeDisposableServer requireOwn unusedId runAlone awaitTurn \
    switchBack credentialsOf credentialsFrom retryingIfChanged";

pub fn string(text: &str) -> String {
    /// A class file's constant has at most 65,535 bytes, and a character takes up to six of them.
    const MAX_CHARACTERS: usize = 10_000;
    let characters: Vec<char> = text.chars().collect();
    if characters.len() > MAX_CHARACTERS {
        let pieces: Vec<String> = characters.chunks(MAX_CHARACTERS).map(|it| string(&String::from_iter(it))).collect();
        return format!("String.join(\"\", {})", pieces.join(", "));
    }
    let mut literal = String::from('"');
    for unit in text.encode_utf16() {
        // The compiler expands `\u` escapes before it reads the literal, so those of ASCII would end it.
        let _ = match u8::try_from(unit) {
            Ok(byte @ (b'"' | b'\\')) => write!(literal, "\\{}", char::from(byte)),
            Ok(b'\n') => write!(literal, "\\n"),
            Ok(byte @ b' '..=b'~') => write!(literal, "{}", char::from(byte)),
            Ok(byte @ ..=0x7f) => write!(literal, "\\{byte:03o}"),
            _ => write!(literal, "\\u{unit:04x}"),
        };
    }
    literal + "\""
}

/// A string, number or boolean.
pub fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Number(number) => match number.as_i64() {
            Some(whole) if i32::try_from(whole).is_ok() => whole.to_string(),
            Some(whole) => format!("{whole}L"),
            None => format!("{:?}", number.as_f64().unwrap_or_default()),
        },
        Value::Bool(truth) => truth.to_string(),
        _ => string(&value.to_string()),
    }
}

/// Whether a line of code reads `variable`. Its strings and the names of its methods do not count.
pub fn uses(line: &str, variable: &str) -> bool {
    let unescaped = line.replace("\\\\", "").replace("\\\"", "");
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric();
    unescaped.split('"').step_by(2).any(|code| {
        code.match_indices(variable).any(|(at, _)| {
            let (before, after) = (&code[..at], &code[at + variable.len()..]);
            !before.ends_with(is_in_name)
                && !before.ends_with(['.', ':'])
                && !after.starts_with(is_in_name)
                && !after.starts_with('(')
        })
    })
}

/// Hands out names that differ from each other and from Java's own.
pub struct Scope {
    taken: BTreeSet<String>,
}

impl Scope {
    pub fn of_variables() -> Self {
        Self { taken: KEYWORDS.split_whitespace().map(str::to_owned).collect() }
    }

    pub fn of_methods() -> Self {
        Self { taken: KEYWORDS.split_whitespace().chain(TAKEN_METHODS.split_whitespace()).map(str::to_owned).collect() }
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// The first of `choices` that is free, or else the first with a number.
    pub fn claim(&mut self, choices: &[&str]) -> String {
        let first = camel_case(choices.first().unwrap_or(&""));
        let mut names = choices.iter().map(|choice| camel_case(choice)).chain((2..).map(|n| format!("{first}{n}")));
        let name = names.find(|name| !self.taken.contains(name)).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }
}

/// An expression that knows where it may be broken into lines.
#[derive(Debug, Clone, PartialEq)]
pub enum Code {
    Atom(String),
    Call(String, Vec<Code>),
    /// A receiver and the calls on it.
    Chain(Vec<Code>),
}

impl Code {
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::Call(name.to_owned(), arguments.into_iter().collect())
    }

    pub fn string(text: &str) -> Self {
        Self::Atom(string(text))
    }

    pub fn literal(value: &Value) -> Self {
        Self::Atom(literal(value))
    }

    /// Calls a method on this.
    pub fn then(self, name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let mut links = if let Self::Chain(links) = self { links } else { vec![self] };
        links.push(Self::call(name, arguments));
        Self::Chain(links)
    }

    /// `lead`, this and a semicolon, in as many lines as it takes.
    pub fn statement(&self, lead: &str) -> Vec<String> {
        let mut text = lead.to_owned();
        self.write(&mut text, 0, 1);
        (text + ";").lines().map(str::to_owned).collect()
    }

    pub fn flat(&self) -> String {
        let join = |parts: &[Self], separator| parts.iter().map(Self::flat).collect::<Vec<_>>().join(separator);
        match self {
            Self::Atom(text) => text.clone(),
            Self::Call(name, arguments) => format!("{name}({})", join(arguments, ", ")),
            Self::Chain(links) => join(links, "."),
        }
    }

    /// `trailing` counts the brackets and the like that must fit after it.
    fn write(&self, text: &mut String, depth: usize, trailing: usize) {
        let fits = |text: &str, piece: &str| {
            text.len() - text.rfind('\n').map_or(0, |at| at + 1) + piece.len() + trailing <= WIDTH
        };
        let new_line = format!("\n{}", CONTINUATION.repeat(depth + 1));
        let flat = self.flat();
        match self {
            Self::Chain(links) if !fits(text, &flat) => {
                for (position, link) in links.iter().enumerate() {
                    if position > 0 {
                        text.push_str(&new_line);
                        text.push('.');
                    }
                    link.write(
                        text,
                        depth + usize::from(position > 0),
                        if position + 1 == links.len() { trailing } else { 0 },
                    );
                }
            }
            Self::Call(name, arguments) if !fits(text, &flat) => {
                let _ = write!(text, "{name}(");
                let mut depth = depth;
                for (position, argument) in arguments.iter().enumerate() {
                    let is_long = argument.flat().len() + new_line.len() + trailing > WIDTH;
                    let opens_block = position + 1 == arguments.len() && is_long && !matches!(argument, Self::Atom(_));
                    text.push_str(if position > 0 { "," } else { "" });
                    if fits(text, &format!(" {},", argument.flat())) || opens_block {
                        text.push_str(if position > 0 { " " } else { "" });
                    } else {
                        text.push_str(&new_line);
                        depth = new_line.len() / CONTINUATION.len();
                    }
                    argument.write(text, depth, trailing + 1);
                }
                text.push(')');
            }
            _ => text.push_str(&flat),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        let pieces = ["\\", "u", "0022", "\"", "\n", "\r", "\0", "7", "é", "😀", "*/", " ", "class", "\u{2028}"];
        (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    }

    #[test]
    fn any_text_gives_a_literal_of_one_ascii_line() {
        let well_formed = regex::Regex::new(r#"^"([ !#-\[\]-~]|\\["\\n]|\\[01][0-7]{2}|\\u[0-9a-f]{4})*"$"#).unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        for text in (0..2000).map(|_| random_text(&mut random)) {
            assert!(well_formed.is_match(&string(&text)), "{text:?}");
        }
    }

    #[test]
    fn any_text_gives_a_name_of_its_own() {
        let identifier = regex::Regex::new("^[a-z][A-Za-z0-9]*$").unwrap();
        let (mut random, mut scope, mut seen) = (fastrand::Rng::with_seed(4), Scope::of_methods(), BTreeSet::new());
        for name in (0..500).map(|_| scope.claim(&[&random_text(&mut random)])) {
            assert!(identifier.is_match(&name) && name != "class" && seen.insert(name.clone()), "{name}");
        }
    }

    #[test]
    fn a_long_chain_breaks_before_each_call() {
        let with = |code: Code, key: &str| code.then("with", [Code::string(&key.repeat(50)), Code::Atom("1".into())]);
        let lines = ["a", "b"].into_iter().fold(Code::call("object", []), with).statement("return ");
        assert_eq!(
            lines.iter().map(|line| &line[..15]).collect::<Vec<_>>(),
            ["return object()", "        .with(\"", "        .with(\""]
        );
    }
}
