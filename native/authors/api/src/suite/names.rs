//! Hands out names that differ from each other, from the language's own words and from the helpers.

use std::collections::BTreeSet;
use std::rc::Rc;

use antigen_openapi::words::{camel_case, split};

/// How a language spells a name, given in camelCase.
pub type Spelling = fn(&str) -> String;

#[derive(Clone)]
pub struct Scope {
    spelling: Spelling,
    reserved: Rc<BTreeSet<String>>,
    taken: BTreeSet<String>,
}

impl Scope {
    pub fn new(spelling: Spelling, reserved: BTreeSet<String>) -> Self {
        Self { spelling, reserved: Rc::new(reserved), taken: BTreeSet::new() }
    }

    #[must_use]
    pub fn spelled(&self, spelling: Spelling) -> Self {
        Self { spelling, ..self.clone() }
    }

    /// A scope within this one. It is cheap to copy, however many names this has.
    pub fn inner(&self) -> Self {
        Self::new(self.spelling, &*self.reserved | &self.taken)
    }

    pub fn spell(&self, name: &str) -> String {
        (self.spelling)(name)
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    /// The first of `choices` that is free, or else the first with a number.
    pub fn claim(&mut self, choices: &[&str]) -> String {
        let first = camel_case(choices.first().unwrap_or(&""));
        let names = choices.iter().map(|choice| camel_case(choice)).chain((2..).map(|n| format!("{first}{n}")));
        let is_free = |name: &String| !self.taken.contains(name) && !self.reserved.contains(name);
        let name = names.map(|name| (self.spelling)(&name)).find(is_free).unwrap_or_default();
        self.reserve(&name);
        name
    }
}

pub fn snake_case(name: &str) -> String {
    split(name).join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_name_of_its_own() {
        let identifier = regex::Regex::new("^[a-z][A-Za-z0-9_]*$").unwrap();
        let pieces = ["\\", "u", "0022", "\"", "\n", "7", "é", "😀", "*/", " ", "class", "A"];
        let mut random = fastrand::Rng::with_seed(4);
        for spelling in [str::to_owned as Spelling, snake_case] {
            let (mut scope, mut seen) = (Scope::new(spelling, ["class".to_owned()].into()), BTreeSet::new());
            for _ in 0..500 {
                let text: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
                let name = scope.claim(&[&text]);
                assert!(identifier.is_match(&name) && name != "class" && seen.insert(name.clone()), "{name}");
            }
        }
    }
}
