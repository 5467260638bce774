//! Reads and rearranges source files by their syntax tree.

mod class;
mod code;
mod language;
mod parts;
mod test_file;
mod tree;
mod unit;

pub use class::{Class, Import, Member, Place, Role};
pub use code::Code;
pub use language::Language;
pub use parts::split_java;
pub use test_file::{Joined, TestFile};
pub use unit::{cases_of, read_unit};
