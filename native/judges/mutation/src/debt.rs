//! Ranks the code that is untested or weakly tested.

use std::path::Path;

use antigen_events::Measurement;
use antigen_events::unit::{Debt, Method, Unit};
use antigen_process::git;

/// The worst first. `options` follow each command, so that it finds the project.
pub fn rank(project: &Path, targets: &[Unit], measurement: &Measurement, options: &str) -> Vec<Debt> {
    let churn = git::churn(project);
    let debt = |unit: &Unit| {
        let file = measurement.file(&unit.file)?;
        let weight = |method: &Method| {
            let figures = file.part(|line| method.lines.range().contains(&line)).figures();
            f64::from(method.complexity) * (1.0 - figures.overall().share())
        };
        let mut weak: Vec<(&Method, f64)> =
            unit.methods.iter().filter(|it| !it.is_trivial).map(|it| (it, weight(it))).collect();
        weak.retain(|(_, weight)| *weight > 0.0);
        weak.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        let churn = churn.get(&unit.file).copied().unwrap_or(0);
        let score = weak.iter().map(|(_, weight)| weight).sum::<f64>() * (1.0 + (churn as f64).ln_1p());
        let figures = file.figures();
        (!weak.is_empty()).then(|| Debt {
            file: unit.file.clone(),
            score: (score * 10.0).round() / 10.0,
            is_untested: figures.lines.covered == 0,
            complexity: weak.iter().map(|(method, _)| method.complexity).sum(),
            churn,
            figures,
            methods: weak.iter().map(|(method, _)| format!("{}:{}", method.name, method.lines.first)).collect(),
            command: format!("antigen unit{options} --target {}", shlex::try_quote(&unit.file).unwrap_or_default()),
        })
    };
    let mut debts: Vec<Debt> = targets.iter().filter_map(debt).collect();
    debts.sort_by(|one, other| other.score.total_cmp(&one.score).then(one.file.cmp(&other.file)));
    debts
}
