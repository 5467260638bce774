//! What the tests are written from, and which of its sentences stands behind a test.

use std::collections::HashSet;

use antigen_base::text::single_spaced;
use antigen_base::{Error, Result, pattern};

/// Models drop or change a word when they quote. A quote with less than this share of its words in the task is made up.
const LEAST_SHARE_QUOTED: f64 = 0.7;
const MAX_TASK_BYTES: usize = 200_000;

pub enum Subject {
    Task(String),
    Change { text: String, files: Vec<String> },
}

impl Subject {
    /// `origin` names the option or the file that gave it.
    pub fn task(text: &str, origin: &str) -> Result<Self> {
        if words(text).is_empty() {
            return Err(Error::bad_input(format!("The task in {origin} is empty"))
                .hint("Say what the code must do, and name its files and functions."));
        }
        if text.len() > MAX_TASK_BYTES {
            return Err(Error::bad_input(format!("The task in {origin} is longer than 200 kB"))
                .hint("Challenge one part of it at a time."));
        }
        Ok(Self::Task(text.trim().to_owned()))
    }

    pub fn text(&self) -> &str {
        let (Self::Task(text) | Self::Change { text, .. }) = self;
        text
    }

    /// The sentence of the task that a quote comes from, if there is one. A change has no sentences, so any claim about
    /// it is accepted.
    pub(crate) fn cited(&self, quote: &str) -> Option<String> {
        let Self::Task(task) = self else { return Some(quote.to_owned()) };
        let (quoted, sentences) = (words(quote), sentences(task));
        let is_in = |text: &str| !quoted.is_empty() && words(text).windows(quoted.len()).any(|run| run == quoted);
        let whole = (1..=4).flat_map(|count| sentences.windows(count)).map(|run| run.join(" ")).find(|it| is_in(it));
        let share = |sentence: &String| {
            let own = words(sentence);
            quoted.iter().filter(|word| own.contains(word)).count() as f64 / quoted.len().max(1) as f64
        };
        // A quote with another number in it is another requirement.
        let has_numbers = |sentence: &&String| {
            quoted.iter().filter(|it| it.starts_with(char::is_numeric)).all(|it| words(sentence).contains(it))
        };
        let near = sentences.iter().filter(has_numbers).max_by(|one, other| share(one).total_cmp(&share(other)));
        whole.or_else(|| near.filter(|sentence| share(sentence) >= LEAST_SHARE_QUOTED).cloned())
    }

    /// The sentence that shares most with a test that cites none.
    pub(crate) fn closest(&self, test: &str) -> String {
        let Self::Task(task) = self else { return String::new() };
        let own: HashSet<String> = words(&pattern!(r"([a-z])([A-Z])").replace_all(test, "$1 $2")).into_iter().collect();
        let shared = |sentence: &String| {
            words(sentence).into_iter().filter(|it| it.len() > 2 && own.contains(it)).collect::<HashSet<_>>().len()
        };
        sentences(task).into_iter().rev().max_by_key(shared).unwrap_or_default()
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase).collect()
}

/// A line that is only wrapped goes on with its sentence. An item of a list or a row of a table starts another.
fn sentences(task: &str) -> Vec<String> {
    let blocks = pattern!(r"\n\s*\n|(?m)^\s*(?:[-*+|]|#+|\d+[.)])\s").split(task);
    let blocks = blocks.map(single_spaced);
    let marked = blocks.map(|block| pattern!(r"([.!?]) ([\p{Lu}`])|(。)").replace_all(&block, "$1$3\n$2").into_owned());
    marked.flat_map(|block| block.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_leads_to_the_tasks_own_sentence_and_a_made_up_one_to_none() {
        let task = "Write `fee(total)`. Orders of 50.00 or\nmore ship free, e.g. 50.\n\n- A negative total is an error\n- Else 5";
        let task = Subject::task(task, "--task").unwrap();
        let free = "Orders of 50.00 or more ship free, e.g. 50.";
        assert_eq!(task.cited("orders of 50.00 or more ship free").unwrap(), free);
        assert_eq!(task.cited("Orders of 50.00 or more are shipped free").unwrap(), free);
        assert_eq!(task.cited("Orders of 60.00 or more ship free"), None);
        assert_eq!(task.cited("None is treated as zero"), None);
        assert_eq!(task.closest("void negativeTotal() {}"), "A negative total is an error");
    }
}
