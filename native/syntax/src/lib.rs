//! Reads and rearranges source files by their syntax tree.

mod catalog;
mod class;
mod code;
pub mod disabled;
mod doc_comment;
mod expectation;
pub mod go;
mod language;
pub mod lint;
mod merge;
mod merged_imports;
mod outline;
mod parts;
mod script;
mod suite_file;
mod test_file;
pub mod tree;
mod unit;

pub use catalog::Catalog;
pub use class::{Group, Member, Role};
pub use code::{Code, Joined};
pub use doc_comment::{DocComment, doc_comments};
pub use expectation::{Evidence, Expectation, calls, expectations};
pub use language::Language;
pub use merge::{Digests, Merger, method_digest};
pub use outline::{Outline, OutlineTest, exports, words_in};
pub use parts::{Parts, Splitter, split_java, split_python, split_typescript};
pub use suite_file::{FilePart, Import, SuiteFile, is_run_of};
pub use test_file::TestFile;
pub use unit::{cases_of, read_unit};
