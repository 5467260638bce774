//! The Landlock rules that stand behind the supervisor.

use std::os::fd::OwnedFd;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};

use super::files::DEVICES;
use crate::Policy;

/// `None` where the kernel has no Landlock, or only its first version, which forbids all moves between folders.
pub fn of(policy: &Policy) -> Result<Option<OwnedFd>, RulesetError> {
    // It would forbid nothing but mounts, which an agent needs for a sandbox of its own.
    if policy.allows_everything() {
        return Ok(None);
    }
    let Ok(ruleset) = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::Refer)
    else {
        return Ok(None);
    };
    let writing = AccessFs::from_write(ABI::V3);
    let mut ruleset = ruleset.set_compatibility(CompatLevel::BestEffort).handle_access(writing)?;
    if !policy.is_network_open {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    // A rule needs a folder that exists. The supervisor keeps to the exact path.
    let folders = policy.write.iter().filter_map(|path| path.ancestors().find(|folder| folder.is_dir()));
    let ruleset = ruleset
        .create()?
        .add_rules(path_beneath_rules(folders, writing))?
        .add_rules(path_beneath_rules(DEVICES, writing))?
        // The supervisor allows these for a JVM's attach socket alone.
        .add_rules(path_beneath_rules(["/tmp"], AccessFs::MakeSock | AccessFs::RemoveFile))?;
    Ok(ruleset.into())
}
