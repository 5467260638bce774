//! Brings a file's imports in line with methods that have come or gone, and leaves all other lines as they are.

use std::collections::HashSet;
use std::ops::Range;

use antigen_base::pattern;

use crate::script::imports;
use crate::tree::{children, descendants, is_comment, text};
use crate::{Language, Splitter};

/// One import statement.
struct Statement {
    lines: Range<usize>,
    /// Each brings one name.
    imports: Vec<String>,
    has_comment: bool,
}

struct File<'s> {
    source: &'s str,
    language: Language,
    statements: Vec<Statement>,
    imports_start: usize,
    /// The identifiers outside the imports.
    used: HashSet<&'s str>,
}

impl<'s> File<'s> {
    fn read(split: Splitter, source: &'s str) -> Option<Self> {
        let parts = split(source)?;
        let (language, tree) = (parts.language, parts.language.parse(source)?);
        let (mut statements, mut used) = (Vec::new(), HashSet::new());
        for node in children(tree.root_node()) {
            let Some(lines) = parts.imports.iter().find(|lines| lines.start == node.start_byte()).cloned() else {
                let names = descendants(node).filter(|it| it.kind().ends_with("identifier") && it.child_count() == 0);
                used.extend(names.map(|name| text(name, source)));
                continue;
            };
            let imports = match language {
                Language::Java => vec![text(node, source).to_owned()],
                _ => imports::of(language, node, source, true)?,
            };
            let has_comment =
                descendants(node).any(is_comment) || !source[node.end_byte()..lines.end].trim().is_empty();
            statements.push(Statement { lines, imports, has_comment });
        }
        Some(Self { source, language, statements, imports_start: parts.imports_start, used })
    }

    fn is_used(&self, import: &str) -> bool {
        self.language.imported_name(import).is_none_or(|name| self.used.contains(name))
    }

    fn has(&self, import: &str) -> bool {
        let name = self.language.imported_name(import);
        // Java may import methods of one name from two classes, and Python two modules of one package.
        let is_by_name = self.language.is_node() || import.starts_with("from ");
        let is_same = |own: &String| {
            plain(own) == plain(import) || is_by_name && name.is_some() && self.language.imported_name(own) == name
        };
        self.statements.iter().flat_map(|it| &it.imports).any(is_same)
    }

    /// The statement that imports from where `import` does.
    fn statement_like(&self, import: &str) -> Option<&Statement> {
        let frame = |import: &str| match imports::list_parts(self.language, import) {
            Some((start, _, end)) => (plain(start), plain(end)),
            None => (plain(import), String::new()),
        };
        self.statements.iter().find(|it| it.imports.iter().any(|own| frame(own) == frame(import)))
    }

    fn replaced(&self, lines: Range<usize>, new: &str) -> String {
        [&self.source[..lines.start], new, &self.source[lines.end..]].concat()
    }

    fn lines_of(&self, imports: &[String]) -> String {
        let imports: Vec<&str> = imports.iter().map(String::as_str).collect();
        imports::in_their_order(self.language, &imports).iter().map(|statement| format!("{statement}\n")).collect()
    }

    /// With the first import of `origin` that it uses and lacks, placed as it is there.
    fn with_one_more(&self, origin: &Self) -> Option<String> {
        let all = origin.statements.iter().enumerate().flat_map(|(at, it)| it.imports.iter().map(move |one| (at, one)));
        let (index, import) = all.into_iter().find(|(_, import)| self.is_used(import) && !self.has(import))?;
        let list = |import| imports::list_parts(self.language, import);
        if let Some((own, (_, name, _))) = self.statement_like(import).filter(|it| !it.has_comment).zip(list(import))
            && let Some((start, _, end)) = own.imports.last().and_then(|last| list(last))
        {
            let joined = if self.language.is_node() {
                format!("{start}{{ {name} }}{end}")
            } else {
                format!("{start} import {name}")
            };
            let name_of = |import| self.language.imported_name(import);
            let order = |import| origin.statements[index].imports.iter().position(|it| name_of(it) == name_of(import));
            let mut imports = own.imports.clone();
            imports
                .insert(own.imports.iter().position(|it| order(it) > order(import)).unwrap_or(imports.len()), joined);
            return Some(self.replaced(own.lines.clone(), &self.lines_of(&imports)));
        }
        let (wanted, line) = (&origin.statements[index], self.lines_of(std::slice::from_ref(import)));
        let own = |other: &Statement| self.statement_like(other.imports.first()?);
        let is_apart = |range: Range<usize>| pattern!(r"\n\s*\n").is_match(&origin.source[range]);
        let before = origin.statements[..=index].iter().rev().find_map(|it| Some((it, own(it)?)));
        let after = origin.statements[index + 1..].iter().find_map(|it| Some((it, own(it)?)));
        let before = before.map(|(it, own)| (own.lines.end, is_apart(it.lines.start..wanted.lines.end)));
        let after = after.map(|(it, own)| (own.lines.start, is_apart(wanted.lines.start..it.lines.end)));
        let (at, lines) = match (before, after) {
            (Some((at, false)), _) | (_, Some((at, false))) => (at, line),
            (Some((at, true)), _) => (at, format!("\n{line}")),
            (_, Some((at, true))) => (at, format!("{line}\n")),
            (None, None) => (self.statements.last().map_or(self.imports_start, |last| last.lines.end), line),
        };
        Some(self.replaced(at..at, &lines))
    }
}

/// Whatever its quotes and semicolons.
fn plain(import: &str) -> String {
    import.replace('\'', "\"").trim_end_matches(';').to_owned()
}

/// `source` with the imports of `origin` that it uses and lacks.
pub fn completed(split: Splitter, source: &str, origin: &str) -> String {
    let mut source = source.to_owned();
    let Some(origin) = File::read(split, origin) else { return source };
    for _ in origin.statements.iter().flat_map(|it| &it.imports) {
        let Some(next) = File::read(split, &source).and_then(|file| file.with_one_more(&origin)) else { break };
        source = next;
    }
    source
}

/// `source` without the imports that `earlier` used and it does not. Linters refuse those.
pub fn pruned(split: Splitter, source: &str, earlier: &str) -> String {
    let mut result = source.to_owned();
    let Some((file, earlier)) = File::read(split, source).zip(File::read(split, earlier)) else { return result };
    for statement in file.statements.iter().rev().filter(|it| !it.has_comment) {
        let mut imports = statement.imports.clone();
        imports.retain(|import| file.is_used(import) || !earlier.is_used(import));
        if imports.len() < statement.imports.len() {
            let Range { start, mut end } = statement.lines;
            let is_alone = (start == 0 || result[..start].ends_with("\n\n")) && result[end..].starts_with('\n');
            end += usize::from(imports.is_empty() && is_alone);
            result.replace_range(start..end, &file.lines_of(&imports));
        }
    }
    result
}
