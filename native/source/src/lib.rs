//! Reads and rearranges source files by their syntax tree.

mod class;
mod code;
pub mod disabled;
mod doc_comment;
pub mod go;
mod language;
mod parts;
mod script;
mod test_file;
pub mod tree;
mod unit;

pub use class::{Class, Import, Member, Place, Role};
pub use code::Code;
pub use doc_comment::{DocComment, doc_comments};
pub use language::Language;
pub use parts::split_java;
pub use script::Group;
pub use test_file::{Joined, TestFile};
pub use unit::{cases_of, read_unit, surroundings};
