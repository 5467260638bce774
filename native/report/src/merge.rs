//! Joins the reports of all shards into one.

use std::path::{Path, PathBuf};

use antigen_base::paths::name_of;
use antigen_base::{Error, Result, files};
use antigen_events::TestNote;

use crate::shard::Share;
use crate::{Goal, Report, Verdict};

struct Part {
    file: PathBuf,
    share: Share,
    report: Report,
}

/// Each path is a shard's file, or a folder that holds some at any depth.
pub fn merge(paths: &[PathBuf], goal: &Goal) -> Result<Report> {
    let mut parts = shard_files(paths)?.into_iter().map(read_part).collect::<Result<Vec<_>>>()?;
    parts.sort_by_key(|part| part.share.shard.index);
    check(&parts, paths)?;

    let mut whole = Report { shard: None, faults: Vec::new(), reference: None, ..parts[0].report.clone() };
    let (mut faults, mut behaviours) = (Vec::new(), Vec::new());
    for Part { share, report, .. } in parts {
        faults.extend(share.indexes.into_iter().zip(report.faults));
        behaviours.extend(share.behaviour_indexes.into_iter().zip(report.behaviours));
        whole.operation_lines.extend(report.operation_lines);
        add_notes(&mut whole.brittle, report.brittle);
        add_notes(&mut whole.strict, report.strict);
        add_notes(&mut whole.set_aside, report.set_aside);
        if let Some(check) = report.reference {
            let all = whole.reference.get_or_insert_default();
            all.sampled += check.sampled;
            all.disagreements.extend(check.disagreements);
        }
    }
    [whole.faults, whole.behaviours] = [faults, behaviours].map(|mut faults| {
        faults.sort_by_key(|(location, _)| *location);
        faults.into_iter().map(|(_, fault)| fault).collect()
    });
    // If one shard set a test aside, its catches in the other shards do not count either.
    for fault in whole.faults.iter_mut().chain(&mut whole.behaviours) {
        let is_unfit = |test| whole.set_aside.iter().any(|note| note.test == test);
        if let Some(catch) = fault.tests.last_mut().filter(|last| last.caught && is_unfit(last.test.clone())) {
            catch.caught = false;
            (fault.verdict, fault.reason) =
                (Verdict::Inconclusive, Some(format!("{} was set aside in another shard", catch.test)));
        }
    }
    whole.settle(goal);
    Ok(whole)
}

fn shard_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_shard = |name: &&String| name.ends_with(".json") && name_of(name).starts_with("shard-");
    let in_path = |path: &PathBuf| match path.is_dir() {
        true => Ok(files::list(path)?.iter().filter(is_shard).map(|name| path.join(name)).collect()),
        false => Ok(vec![path.clone()]),
    };
    Ok(paths.iter().map(in_path).collect::<Result<Vec<_>>>()?.concat())
}

fn read_part(file: PathBuf) -> Result<Part> {
    let mut report = Report::read(&file)?;
    let fits =
        |it: &Share| [it.indexes.len(), it.behaviour_indexes.len()] == [report.faults.len(), report.behaviours.len()];
    let share = report.shard.take().filter(fits).ok_or_else(|| {
        Error::bad_input(format!("{} is not the report of a shard", file.display()))
            .hint("Give the shard-I-of-N.json files that `antigen simulate --shard I/N` writes.")
    })?;
    Ok(Part { file, share, report })
}

fn check(parts: &[Part], paths: &[PathBuf]) -> Result<()> {
    let show = Path::display;
    let Some(first) = parts.first() else {
        let indexes: Vec<String> = paths.iter().map(|path| show(path).to_string()).collect();
        return Err(Error::bad_input(format!("There is no shard-I-of-N.json in {}", indexes.join(", ")))
            .hint("Name the files that `antigen simulate --shard I/N` wrote, or their folder."));
    };
    let count = first.share.shard.count;
    if let Some(other) =
        parts.iter().find(|part| part.share.plan != first.share.plan || part.share.shard.count != count)
    {
        return Err(Error::bad_input(format!(
            "{} and {} are shards of different runs",
            show(&first.file),
            show(&other.file)
        ))
        .hint(
            "Run every shard with the same N, tests, settings and --recording, and leave out files of earlier runs.",
        ));
    }
    if let Some([one, other]) = parts.windows(2).find(|pair| pair[0].share.shard == pair[1].share.shard) {
        let message = format!("{} and {} are both shard {}", show(&one.file), show(&other.file), one.share.shard);
        return Err(Error::bad_input(message).hint("Give each shard once."));
    }
    if let Some(index) = (1..=count).find(|&index| parts.iter().all(|part| part.share.shard.index != index)) {
        return Err(Error::bad_input(format!(
            "Shard {index}/{count} is missing: {} of {count} were given",
            parts.len()
        ))
        .hint("Run it, and give its file too. The rate needs the results of all shards."));
    }
    let mut indexes: Vec<usize> = parts.iter().flat_map(|part| part.share.indexes.iter().copied()).collect();
    indexes.sort_unstable();
    if !indexes.into_iter().eq(0..first.share.planned) {
        return Err(Error::bad_input(format!(
            "The shards do not hold each of the {} faults once",
            first.share.planned
        ))
        .hint("Run them again, and give their files unchanged."));
    }
    Ok(())
}

fn add_notes(notes: &mut Vec<TestNote>, more: Vec<TestNote>) {
    let new: Vec<TestNote> =
        more.into_iter().filter(|note| notes.iter().all(|known| known.test != note.test)).collect();
    notes.extend(new);
}
