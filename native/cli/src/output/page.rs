//! The lines that one event prints.

use std::fmt::Display;

/// How many items of a list are shown without --verbose.
pub const SHORT_LIST: usize = 10;

pub struct Page {
    pub lines: Vec<String>,
    pub is_verbose: bool,
}

impl Page {
    /// A server's text must not be able to steer the terminal.
    pub fn say(&mut self, text: impl AsRef<str>) {
        let harmless = |line: &str| line.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}");
        self.lines.extend(text.as_ref().lines().map(harmless));
    }

    pub fn list(&mut self, title: &str, items: &[impl Display]) {
        self.list_up_to(if self.is_verbose { usize::MAX } else { SHORT_LIST }, title, items);
    }

    pub fn list_up_to(&mut self, limit: usize, title: &str, items: &[impl Display]) {
        if items.is_empty() {
            return;
        }
        let shown = limit.min(items.len());
        self.say(format!("{title}:"));
        for item in &items[..shown] {
            let item = item.to_string();
            let lines: Vec<&str> = item.lines().filter(|line| !line.trim().is_empty()).collect();
            self.say(format!("  - {}", lines.join("\n      ")));
        }
        if shown < items.len() {
            self.say(format!("  … and {} more (--verbose lists all)", items.len() - shown));
        }
    }
}
