//! The user's requirements, and the comment by which a test says that it covers one.

use antigen_base::{Secrets, pattern};
use antigen_syntax::Member;
use regex::Captures;

#[derive(Clone, Default)]
pub struct Requirements {
    /// Masked.
    pub texts: Vec<String>,
}

impl Requirements {
    pub fn new(texts: &[String], secrets: &Secrets) -> Self {
        Self { texts: texts.iter().map(|text| secrets.mask(text)).collect() }
    }

    pub fn numbered(&self, index: usize) -> String {
        format!("R{}: {}", index + 1, self.texts[index])
    }

    /// Turns `// Covers R2` into the requirement's own words, which stay right when the list is reordered.
    pub fn spell_out(&self, source: &str) -> String {
        let spelled = |found: &Captures| {
            let numbers =
                found[2].split(|letter: char| !letter.is_ascii_digit()).filter_map(|it| it.parse::<usize>().ok());
            let known: Vec<String> =
                numbers.filter_map(|it| self.texts.get(it.checked_sub(1)?)).map(|it| quoted(it)).collect();
            if known.is_empty() { found[0].to_owned() } else { format!("{}Covers {}", &found[1], known.join(" and ")) }
        };
        let claim = pattern!(
            r"(?im)^(\s*(?://|#|/?\*+)\s*)(?:covers?|requirements?)[: ]+(?:requirements? )?(R\d+(?:[, ]+(?:and )?R\d+)*)"
        );
        claim.replace_all(source, spelled).into_owned()
    }

    pub fn is_claimed_by(&self, index: usize, test: &Member) -> bool {
        let quoted = quoted(&self.texts[index]);
        test.code.comments.iter().any(|comment| comment.contains(&quoted))
    }
}

pub fn claims_any(test: &Member) -> bool {
    test.code.comments.iter().any(|comment| comment.contains("Covers \""))
}

/// Nothing in it can end a comment. Java reads a backslash and a `u` as an escape even there.
fn quoted(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    format!("\"{}\"", words.join(" ").replace('\\', "/").replace("*/", "* /"))
}

#[cfg(test)]
mod tests {
    use antigen_syntax::{Language, SuiteFile};

    use super::*;

    #[test]
    fn a_claim_is_spelled_out_as_a_comment_whatever_the_requirement_holds() {
        let texts = ["Pages", "Pages */ twice\n\\u000a } $1", "Sorts"].map(str::to_owned);
        let requirements = Requirements::new(&texts, &Secrets::default());
        let source = "class A {\n/** covers: R2, R9 and R3 */\n@Test void a() { b(\"// Covers R1\"); }\n}";
        let class = &SuiteFile::parse(Language::Java, &requirements.spell_out(source))[0];
        assert_eq!(
            [0, 1, 2].map(|location| requirements.is_claimed_by(location, &class.members[0])),
            [false, true, true]
        );
        assert_eq!(class.members.len(), 1);
    }
}
