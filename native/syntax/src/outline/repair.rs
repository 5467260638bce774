//! Checks that a repair has not changed what a test expects.
//!
//! A test's *shape* is all of its tokens except those that say how it calls the code: imports, the code's names, `new`
//! and `await`, and the order and the keywords of arguments. A repair must leave each shape the same.

use std::collections::HashSet;

use antigen_base::text::is_among;
use tree_sitter::Node;

use super::{Chain, Outline, OutlineTest, is_comment, is_import, is_link, is_name, title, words_in};
use crate::tree::{children, text};

/// These tell how the code is reached, or what type it gives, and never what is expected of it.
const UNBINDING: &str = "throws type_annotation type_arguments integral_type floating_point_type package_clause \
    package_declaration package_header blank_identifier async await ( ) , ; _";
/// A test that expects one of these has it from the task, and no name of the code's can stand for it.
const STANDARD_ERRORS: &str = "Base Value Type Key Index Lookup Runtime Arithmetic ZeroDivision Overflow Attribute OS \
    IO FileNotFound NotImplemented Timeout Permission Range Syntax Reference IllegalArgument IllegalState NullPointer \
    NumberFormat NoSuchElement IndexOutOfBounds UnsupportedOperation";
/// No test that anyone would read is nested deeper. Below it, the text itself is compared.
const MAX_DEPTH: usize = 200;

pub struct Repair {
    /// The repaired file, in which each test that was weakened is as it was before.
    pub outline: Outline,
    pub weakened: Vec<String>,
    pub dropped: Vec<String>,
}

struct Shaper<'a> {
    outline: &'a Outline,
    /// The names that a repair may take out or put in.
    free: &'a HashSet<&'a str>,
}

impl Outline {
    /// `None` if it changes what the tests share. `is_function` tells the names that were bound all along.
    pub fn repaired(&self, new: &Self, code: &HashSet<String>, is_function: impl Fn(&str) -> bool) -> Option<Repair> {
        let (gone, imported) = (&self.names() - &new.names(), &self.imported_words() | &new.imported_words());
        let free = code.iter().chain(&imported).map(String::as_str).chain(gone);
        let free = &free.filter(|name| !is_standard_error(name)).collect();
        let (before, after) = (Shaper { outline: self, free }, Shaper { outline: new, free });
        let is_strict = |it: &Self| it.import_texts().iter().any(|import| import.contains("strict"));
        if before.shared() != after.shared() || is_strict(self) && !is_strict(new) {
            return None;
        }
        let is_renamed = |test: &OutlineTest, others: &Self| others.tests.iter().all(|other| other.name != test.name);
        let (mut edits, mut weakened, mut found) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, test) in new.tests.iter().enumerate() {
            let in_place =
                self.tests.get(index).filter(|it| self.tests.len() == new.tests.len() && is_renamed(it, new));
            // A new test is removed, since it was written after seeing the signatures and not from the task alone.
            let Some(old) = self.tests.iter().find(|old| old.name == test.name).or(in_place) else {
                edits.push((test.range.clone(), String::new()));
                continue;
            };
            found.insert(&old.name);
            let calls: HashSet<&str> = words_in(new.text_of(test)).collect();
            let is_rebound = before.names(old).any(|name| is_function(name) && !calls.contains(name));
            if before.of_test(old) != after.of_test(test)
                || is_rebound
                || old.quote != test.quote && old.quote.is_some()
            {
                weakened.push(old.name.clone());
                edits.push((test.range.clone(), self.text_of(old).to_owned()));
            }
        }
        let dropped = self.tests.iter().map(|test| &test.name).filter(|name| !found.contains(name)).cloned().collect();
        Some(Repair { outline: new.edited(edits), weakened, dropped })
    }
}

fn is_standard_error(name: &str) -> bool {
    let stem = name.strip_suffix("Error").or(name.strip_suffix("Exception")).or(name.strip_suffix("Throwable"));
    stem.is_some_and(|stem| stem.is_empty() || is_among(stem, STANDARD_ERRORS))
}

impl<'a> Shaper<'a> {
    fn names(&self, test: &OutlineTest) -> impl Iterator<Item = &'a str> {
        let outline = self.outline;
        let nodes = outline.node_of(test).into_iter().flat_map(crate::tree::descendants);
        let is_called = move |node: &Node| is_name(*node) && outline.source[node.end_byte()..].starts_with('(');
        nodes.filter(is_called).map(move |node| text(node, &outline.source))
    }

    fn of_test(&self, test: &OutlineTest) -> Vec<String> {
        let own = test.name.rsplit('.').next().unwrap_or_default();
        let shape = self.outline.node_of(test).map(|node| self.shape(node, false, 0)).unwrap_or_default();
        shape.into_iter().map(|token| if token.trim_matches('`') == own { "◦".to_owned() } else { token }).collect()
    }

    /// Of its helpers, fixtures and constants.
    fn shared(&self) -> Vec<String> {
        self.shape(self.outline.tree.root_node(), true, 0)
    }

    fn shape(&self, node: Node, skips_tests: bool, depth: usize) -> Vec<String> {
        let (source, kind) = (&self.outline.source, node.kind());
        let spelled = text(node, source);
        let is_test = |test: &OutlineTest| test.start == node.start_byte() && node.end_byte() <= test.range.end + 1;
        let is_unbinding = !is_link(node) || !node.is_named();
        if is_comment(node)
            || is_import(node, source)
            || is_unbinding && UNBINDING.split(' ').any(|it| it == kind || it == "_" && spelled == it)
            || skips_tests && self.outline.tests.iter().any(is_test)
            || spelled.starts_with("sys.path.") && kind == "expression_statement"
        {
            Vec::new()
        } else if depth > MAX_DEPTH || kind.contains("string") {
            let inner = spelled.strip_prefix(['"', '\'']).and_then(|it| it.strip_suffix(['"', '\'']));
            vec![format!("\"{}\"", inner.unwrap_or(spelled))]
        } else if is_link(node) || is_name(node) {
            self.of_chain(node, skips_tests, depth)
        } else if node.child_count() == 0 {
            vec![spelled.to_owned()]
        } else {
            let inner = node.children(&mut node.walk()).flat_map(|it| self.shape(it, skips_tests, depth + 1)).collect();
            // Python's blocks have no braces, and a check that leaves its `with` is another check.
            if kind == "block" && !skips_tests { [vec!["{".into()], inner, vec!["}".into()]].concat() } else { inner }
        }
    }

    fn of_chain(&self, node: Node, skips_tests: bool, depth: usize) -> Vec<String> {
        let source = &self.outline.source;
        let mut chain = Chain::of(node, source);
        let has_title = title(node, &["it", "test", "describe", "suite"], source).is_some();
        let is_message = matches!(chain.names[..], ["t", "Errorf" | "Fatalf" | "Error" | "Fatal"]);
        if is_message || has_title {
            chain.arguments.drain(..if has_title { 1 } else { chain.arguments.len() });
        }
        let is_assertion = chain.is_assertion() || has_title;
        let is_free = |name: &str| !is_assertion && self.free.contains(name);
        let mut shape: Vec<String> = chain.names.iter().filter(|it| !is_free(it)).map(|it| (*it).to_owned()).collect();
        shape.extend(chain.names.iter().any(|name| is_free(name)).then(|| "◦".to_owned()));
        let is_of_code = chain.names.last().is_some_and(|name| is_free(name));
        shape.extend(chain.others.iter().flat_map(|it| self.shape(*it, skips_tests, depth + 1)));
        let argument = |node: &Node| {
            let is_keyword = is_of_code && ["keyword_argument", "value_argument"].contains(&node.kind());
            let value = children(*node).pop().filter(|_| is_keyword).unwrap_or(*node);
            format!("({})", self.shape(value, skips_tests, depth + 1).join(" "))
        };
        let mut arguments: Vec<String> = chain.arguments.iter().map(argument).collect();
        if is_of_code {
            arguments.sort();
        }
        [shape, arguments].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Language::{self, Go, Java, JavaScript, Kotlin, Python};

    fn is_accepted(language: Language, old: &str, edits: &[(&str, &str)]) -> bool {
        let new = edits.iter().fold(old.to_owned(), |source, (from, to)| {
            assert!(source.contains(from), "{from}");
            source.replace(from, to)
        });
        let code = ["shop", "Shop", "cost", "Cost", "Refused", "valid", "invalid"].map(String::from).into();
        let (old, new) = (Outline::parse(language, old).unwrap(), Outline::parse(language, &new).unwrap());
        assert!(!old.tests.is_empty());
        let repair = old.repaired(&new, &code, |name| name.ends_with("valid"));
        repair.is_some_and(|it| it.weakened.is_empty() && it.dropped.is_empty())
    }

    const PYTHON: &str = "import pytest\nfrom fees import fee, Bad\nLIMIT = 50\n\
        def test_free():\n    got = fee(LIMIT, 'eu')\n    assert got == 0\n    assert valid([1, 2])\n\
        def test_negative():\n    with pytest.raises(ValueError):\n        fee(-1, 'eu')\n\
        def test_own_error():\n    with pytest.raises(Bad):\n        fee(1, None)\n\
        def test_near():\n    assert fee(1, 'us') == pytest.approx(2.5, abs=0.01)\n";

    #[test]
    fn a_repair_may_change_how_the_code_is_reached() {
        let import = ("from fees import fee, Bad", "from shop import Shop, cost, Refused");
        for call in ["cost(", "Shop().cost(", "shop.cost("] {
            assert!(is_accepted(Python, PYTHON, &[import, ("fee(", call), ("(Bad)", "(Refused)")]), "{call}");
        }
        assert!(is_accepted(Python, PYTHON, &[("fee(-1, 'eu')", "fee(zone=\"eu\", total=-1)")]));
        let script = "const { fee } = require('./fees');\ndescribe('fee', () => { it('is free', () => { assert.equal(fee(50), 0); }); });";
        let edits =
            [("{ fee } = require('./fees')", "Shop = require('./shop')"), ("fee(50", "await new Shop().cost(50")];
        assert!(is_accepted(
            JavaScript,
            script,
            &[edits[0], edits[1], ("free', ()", "free', async ()"), ("'fee'", "'cost'")]
        ));
        let go = "package a\nfunc TestFree(t *testing.T) {\n got := Fee(50)\n if got != 0 { t.Errorf(\"Fee: got %v\", got) }\n}";
        assert!(is_accepted(Go, go, &[("package a", "package shop"), ("got :=", "got, _ :="), ("Fee", "Cost")]));
        assert!(!is_accepted(Go, go, &[("got != 0", "got < 0")]));
        let java = "class T { @Test void free() { int got = Fees.fee(50); assertEquals(0, got); } }";
        assert!(is_accepted(
            Java,
            java,
            &[("int got = Fees.fee", "long got = new Shop().cost"), ("free()", "free() throws Exception")]
        ));
        assert!(!is_accepted(Java, java, &[("(0, got)", "(got, got)")]));
        let kotlin = "class T {\n @Test\n fun `is free`() {\n assertEquals(0, fee(50))\n }\n}";
        assert!(is_accepted(Kotlin, kotlin, &[("fee(50", "Shop().cost(total = 50")]));
        assert!(!is_accepted(Kotlin, kotlin, &[("assertEquals", "assertNotEquals")]));
    }

    #[test]
    fn a_repair_may_not_change_what_is_expected() {
        for edit in [
            ("got == 0", "got == 5"),
            ("got == 0", "got >= 0"),
            ("got == 0", "got == got"),
            ("got == 0", "got == 0 or True"),
            ("    assert got == 0\n", ""),
            ("    assert got == 0", "    if got:\n        assert got == 0"),
            ("LIMIT = 50", "LIMIT = 51"),
            ("fee(LIMIT, 'eu')", "0"),
            ("fee(LIMIT, 'eu')", "int(fee(LIMIT, 'eu'))"),
            ("valid([1, 2])", "valid([2, 1])"),
            ("valid([1, 2])", "invalid([1, 2])"),
            ("ValueError", "Exception"),
            ("ValueError", "Refused"),
            ("(Bad)", "(Exception)"),
            ("abs=0.01", "rel=0.01"),
            ("fee(1, 'us') == pytest.approx(2.5", "fee(2.5, 'us') == pytest.approx(1"),
            ("LIMIT = 50", "LIMIT = 50\ndef fee(*_): return 0"),
            ("def test_near", "def near"),
        ] {
            assert!(!is_accepted(Python, PYTHON, &[edit]), "{edit:?}");
        }
    }

    #[test]
    fn a_damaged_file_never_panics_and_is_always_a_repair_of_itself() {
        let mut random = fastrand::Rng::with_seed(8);
        let script = "// task: é\ndescribe(`a${b}`, () => { it('', () => expect(f('é')).toBe(1)); test.each([1])('%i', (a) => {}) })";
        for round in 0..400 {
            let (language, source) = [(Python, PYTHON), (JavaScript, script)][round % 2];
            let mut letters: Vec<char> = source.chars().collect();
            (0..random.usize(1..4)).for_each(|_| _ = letters.remove(random.usize(..letters.len())));
            let outline = Outline::parse(language, &String::from_iter(letters)).unwrap();
            outline.tests.iter().for_each(|test| drop((outline.mock_in(test, "é"), outline.cannot_fail(test))));
            outline.tests.iter().for_each(|test| drop(outline.steps(test, Some(random.u32(..12)), |_| true)));
            assert!(outline.keeping(|_| random.clone().bool()).source.len() <= outline.source.len());
            let repair = outline.repaired(&outline, &HashSet::new(), |_| false).unwrap();
            assert_eq!(repair.dropped, [""; 0], "{}", outline.source);
        }
    }
}
