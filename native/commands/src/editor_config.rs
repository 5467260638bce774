//! What a project's .editorconfig asks of a file. One that cannot be read asks nothing.

use std::path::Path;

use antigen_runner::SuiteStyle;
use ec4rs::Properties;
use ec4rs::property::{EndOfLine, IndentSize, IndentStyle, MaxLineLen};

/// No one indents by more.
const MAX_INDENT: usize = 16;

fn properties(file: &Path) -> Properties {
    let mut properties = ec4rs::properties_of(file).unwrap_or_default();
    properties.use_fallbacks();
    properties
}

pub fn apply(file: &Path, style: &mut SuiteStyle) {
    let properties = properties(file);
    match (properties.get(), properties.get()) {
        (Ok(IndentStyle::Tabs), _) => style.indent = "\t".to_owned(),
        (_, Ok(IndentSize::Value(size @ 1..=MAX_INDENT))) => style.indent = " ".repeat(size),
        _ => {}
    }
    if let Ok(MaxLineLen::Value(width @ 1..)) = properties.get() {
        style.width = width;
    }
}

pub fn with_line_ends(file: &Path, text: &str) -> String {
    match properties(file).get() {
        Ok(EndOfLine::CrLf) => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => text.to_owned(),
    }
}
