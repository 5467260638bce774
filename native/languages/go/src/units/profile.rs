//! Reads a cover profile. Go counts blocks of statements, and no branches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use antigen_base::paths::file_in;
use antigen_base::pattern;
use antigen_events::unit::Unit;
use antigen_events::{CoverageItem, CoveredLine, MeasuredFile};
use antigen_syntax::go::{Position, statement_starts};

use antigen_scripts::LOADED;

#[derive(Debug, Clone)]
pub struct Block {
    pub start: Position,
    pub end: Position,
    has_run: bool,
}

#[derive(Default)]
pub struct Profile {
    /// By file, in the order of its text.
    pub blocks: HashMap<String, Vec<Block>>,
}

impl Block {
    pub fn name(&self) -> String {
        format!("{}.{}", self.start.0, self.start.1)
    }

    pub fn holds(&self, position: Position) -> bool {
        (self.start..self.end).contains(&position)
    }
}

impl Profile {
    /// The file is removed, so that a run that writes none is not given another's.
    pub fn take(path: &Path, folder: &str) -> Self {
        let (text, mut profile) = (fs::read_to_string(path).unwrap_or_default(), Self::default());
        let _ = fs::remove_file(path);
        for found in pattern!(r"(?m)([^/\n]+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$").captures_iter(&text) {
            let number = |index: usize| found[index].parse().unwrap_or(0);
            let block = Block { start: (number(2), number(3)), end: (number(4), number(5)), has_run: number(6) > 0 };
            profile.blocks.entry(file_in(folder, &found[1])).or_default().push(block);
        }
        profile.blocks.values_mut().for_each(|blocks| blocks.sort_by_key(|block| block.start));
        profile
    }

    fn of(&self, unit: &Unit) -> impl Iterator<Item = &Block> {
        self.blocks.get(&unit.file).into_iter().flatten()
    }

    pub fn coverage_items(&self, units: &[&Unit]) -> BTreeSet<CoverageItem> {
        let of = |unit: &&Unit| {
            let names = self.of(unit).filter(|block| block.has_run).map(Block::name).chain([LOADED.to_owned()]);
            names.map(|name| CoverageItem { file: unit.file.clone(), name }).collect::<Vec<_>>()
        };
        units.iter().flat_map(of).collect()
    }

    /// A line is one on which a statement starts. It is covered if all of them have run.
    pub fn measured(&self, unit: &Unit, reached: &BTreeSet<&CoverageItem>) -> MeasuredFile {
        let mut lines = BTreeMap::new();
        for start in statement_starts(&unit.source) {
            if let Some(block) = self.of(unit).filter(|block| block.holds(start)).last() {
                *lines.entry(start.0).or_insert(true) &=
                    reached.contains(&CoverageItem { file: unit.file.clone(), name: block.name() });
            }
        }
        let lines = lines.into_iter().map(|(line, covered)| CoveredLine { line, covered, ..CoveredLine::default() });
        MeasuredFile { file: unit.file.clone(), lines: lines.collect(), mutants: Vec::new() }
    }
}
