//! Adds members and imports to a test script. Each byte that it had stays.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::{Script, imports};
use crate::code::{indent_of, next_line};
use crate::tree::{descendants, text};
use crate::{Joined, Language, Member, Role};

/// Text to put in at an offset, with what it is.
struct Piece {
    offset: usize,
    text: String,
    member: Option<usize>,
    imports: Vec<String>,
}

impl Piece {
    fn plain(offset: usize, text: impl Into<String>) -> Self {
        Self { offset, text: text.into(), member: None, imports: Vec::new() }
    }
}

impl Script {
    /// A member goes last in the group of its title, which is begun if the file lacks it.
    pub fn joined(&self, source: &str, imports: &[&str], members: &[&Member]) -> Joined {
        let mut pieces = self.import_pieces(source, imports);
        let holder = |member: &Member| {
            let leads_to_it =
                |titles: &[String]| member.within.iter().map(|it| &it.title).take(titles.len()).eq(titles);
            let holders = self.ends.iter().enumerate().filter(|(_, (titles, ..))| leads_to_it(titles));
            holders.max_by_key(|(_, (titles, ..))| titles.len()).map(|(offset, _)| offset)
        };
        // Where groups end at the same offset, the innermost is added to first.
        let mut ends: Vec<_> = self.ends.iter().enumerate().collect();
        ends.sort_by_key(|(_, (titles, ..))| std::cmp::Reverse(titles.len()));
        for (number, (titles, end, indent)) in ends {
            let own: Vec<_> =
                members.iter().copied().enumerate().filter(|(_, it)| holder(it) == Some(number)).collect();
            if own.is_empty() {
                continue;
            }
            let is_all_top = titles.is_empty() && *end < self.imports_end || source.trim().is_empty();
            let offset = if is_all_top { self.imports_end } else { *end };
            let has_company = !source.trim().is_empty() || !imports.is_empty();
            let starts_a_line = is_all_top && (source[..offset].ends_with('\n') || !imports.is_empty());
            let gap = match titles.is_empty() {
                true if !has_company => 0,
                true => self.gap(0) - usize::from(starts_a_line),
                false if source[..offset].ends_with('{') => 1,
                false => self.gap(1),
            };
            pieces.push(Piece::plain(offset, "\n".repeat(gap)));
            self.lay_out(&own, titles.len(), indent, offset, &mut pieces);
            if !source[offset..].trim_start_matches([' ', '\t', '\r']).starts_with('\n') || is_all_top {
                pieces.push(Piece::plain(offset, "\n"));
            }
        }
        assembled(source, pieces, members.len())
    }

    /// The line ends between two members.
    fn gap(&self, depth: usize) -> usize {
        if self.language == Language::Python && depth == 0 { 3 } else { 2 }
    }

    fn lay_out(
        &self,
        members: &[(usize, &Member)],
        depth: usize,
        indent: &str,
        offset: usize,
        pieces: &mut Vec<Piece>,
    ) {
        let (mut waiting, mut last_role) = (members.to_vec(), None);
        // What a group calls must be declared before it.
        waiting.sort_by_key(|(_, it)| it.role == Role::Test || it.within.len() > depth);
        if self.language == Language::Go && depth == 0 {
            waiting.sort_by_key(|(number, _)| *number);
        }
        while let Some(&(number, member)) = waiting.first() {
            let role = if member.within.len() > depth { Role::Test } else { member.role };
            let is_close = role == Role::Field && last_role == Some(role) && self.language != Language::Go;
            let gap = last_role.replace(role).map_or(0, |_| if is_close { 1 } else { self.gap(depth) });
            pieces.push(Piece::plain(offset, "\n".repeat(gap)));
            let Some(group) = member.within.get(depth) else {
                let code = self.shifted(&member.code.text, indent);
                pieces.push(Piece { member: Some(number), ..Piece::plain(offset, code) });
                waiting.remove(0);
                continue;
            };
            let is_in_it = |member: &Member| member.within.get(depth).is_some_and(|it| it.title == group.title);
            let inside: Vec<_> = waiting.extract_if(.., |(_, member)| is_in_it(member)).collect();
            let step = group.indent.strip_prefix(indent_of(&group.head.text)).filter(|it| !it.is_empty());
            pieces.push(Piece::plain(offset, self.shifted(&group.head.text, indent) + "\n"));
            self.lay_out(&inside, depth + 1, &format!("{indent}{}", step.unwrap_or("    ")), offset, pieces);
            pieces.extend((!group.tail.is_empty()).then(|| Piece::plain(offset, format!("\n{indent}{}", group.tail))));
        }
    }

    /// Changes the indentation. Lines inside a string are part of its value, so they stay as they are.
    fn shifted(&self, code: &str, indent: &str) -> String {
        let (own, code) = (indent_of(code), code.replace("\r\n", "\n"));
        if own == indent {
            return code;
        }
        let tree = self.language.parse(&code);
        let strings =
            tree.iter().flat_map(|tree| descendants(tree.root_node())).filter(|it| it.kind().contains("string"));
        let fixed: HashSet<usize> =
            strings.flat_map(|it| it.start_position().row + 1..=it.end_position().row).collect();
        let line = |(row, line): (usize, &str)| match line.strip_prefix(own) {
            Some(rest) if !fixed.contains(&row) && !rest.is_empty() => format!("{indent}{rest}"),
            _ => line.to_owned(),
        };
        code.lines().enumerate().map(line).collect::<Vec<_>>().join("\n")
    }

    fn import_pieces(&self, source: &str, new: &[&str]) -> Vec<Piece> {
        let (offset, is_go) = (self.imports_end, self.language == Language::Go);
        if let Some(pieces) = is_go.then(|| into_go_block(source, new)).flatten().or(new.is_empty().then(Vec::new)) {
            return pieces;
        }
        let is_block = is_go && new.len() > 1;
        let piece = |(statement, held): (String, Vec<&str>)| {
            let start = if !is_go || held.is_empty() {
                ""
            } else if is_block {
                "\t"
            } else {
                "import "
            };
            let imports = held.into_iter().map(str::to_owned).collect();
            Piece { imports, ..Piece::plain(offset, format!("{start}{statement}\n")) }
        };
        let (before, mut pieces) = (&source[..offset], Vec::new());
        let has_imports = super::read(self.language, before).is_some_and(|it| !it.imports.is_empty());
        let gap =
            usize::from(offset > 0 && !before.ends_with('\n')) + usize::from(offset > 0 && (is_go || !has_imports));
        pieces.push(Piece::plain(offset, "\n".repeat(gap) + if is_block { "import (\n" } else { "" }));
        pieces.extend(imports::statements(self.language, new).into_iter().map(piece));
        pieces.extend(is_block.then(|| Piece::plain(offset, ")\n")));
        pieces.extend((offset == 0 && !source.trim().is_empty()).then(|| Piece::plain(offset, "\n")));
        pieces
    }
}

/// In the order that gofmt wants. `None` if the file has no block of imports.
fn into_go_block(source: &str, new: &[&str]) -> Option<Vec<Piece>> {
    let tree = Language::Go.parse(source)?;
    let block =
        descendants(tree.root_node()).find(|it| it.kind() == "import_spec_list" && text(*it, source).contains('\n'))?;
    let own: Vec<_> = descendants(block).filter(|it| it.kind() == "import_spec").collect();
    let kind = |import: &str| imports::kind(Language::Go, import);
    let mut new = new.to_vec();
    new.sort_by_key(|import| (kind(import), imports::path_of(import)));
    let piece = |import: &str| {
        let mut kin = own.iter().filter(|it| kind(text(**it, source)) == kind(import)).peekable();
        let kin = if kin.peek().is_some() { kin.collect::<Vec<_>>() } else { own.iter().collect() };
        let later = kin.iter().find(|it| imports::path_of(text(***it, source)) > imports::path_of(import));
        let offset = match (later, kin.last()) {
            (Some(later), _) => source[..later.start_byte()].rfind('\n').map_or(0, |at| at + 1),
            (None, last) => next_line(source, last.map_or(block.start_byte() + 1, |it| it.end_byte())),
        };
        Piece { imports: vec![import.to_owned()], ..Piece::plain(offset, format!("\t{import}\n")) }
    };
    Some(new.into_iter().map(piece).collect())
}

fn assembled(source: &str, mut pieces: Vec<Piece>, members: usize) -> Joined {
    pieces.sort_by_key(|piece| piece.offset);
    let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let mut joined = Joined { source: String::new(), lines: vec![0..=0; members], imports: Vec::new() };
    let (mut done, mut line) = (0, 1);
    let count = |text: &str| text.matches('\n').count() as u32;
    for piece in pieces {
        joined.source += &source[done..piece.offset];
        line += count(&source[done..piece.offset]);
        let lines: RangeInclusive<u32> = line..=line + count(piece.text.trim_end());
        piece.member.into_iter().for_each(|member| joined.lines[member] = lines.clone());
        joined.imports.extend(piece.imports.into_iter().map(|import| (lines.clone(), import)));
        joined.source += &piece.text.replace("\r\n", "\n").replace('\n', line_end);
        (done, line) = (piece.offset, line + count(&piece.text));
    }
    joined.source += &source[done..];
    joined
}
