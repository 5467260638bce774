//! Chooses the kind of tests that suits a unit.

use antigen_events::unit::{Layer, Method, Strategy, Technique, TypeKind, Unit};
use antigen_runner::units::Conventions;
use antigen_syntax::Catalog;

const SCALARS: [&str; 13] = [
    "str",
    "number",
    "int64",
    "float64",
    "int",
    "long",
    "double",
    "float",
    "short",
    "string",
    "bigdecimal",
    "biginteger",
    "char",
];

/// `forced` is the user's choice.
pub fn choose_strategy(
    unit: &Unit,
    catalog: &Catalog,
    conventions: &Conventions,
    forced: Option<Technique>,
) -> Strategy {
    let strategy = |technique, reason: String| Strategy { technique, reason, is_forced: forced.is_some() };
    if let Some(technique) = forced {
        return strategy(technique, "it was asked for".to_owned());
    }
    let collaborators = unit.dependencies.iter().filter(|it| catalog.is_collaborator(&it.type_name, unit));
    let collaborators: Vec<&str> = collaborators.map(|it| it.type_name.as_str()).collect();
    let is_open =
        unit.main_type().is_some_and(|it| matches!(it.kind, TypeKind::Abstract | TypeKind::Interface) && !it.is_sealed);
    let implementations = catalog.subtypes(&unit.name).len();
    let mut public = unit.methods.iter().filter(|it| !it.is_private && !it.is_trivial && !it.is_constructor).peekable();
    let is_stateless = unit.layer == Layer::Plain && unit.types.iter().all(|it| it.fields.is_empty());

    let suitable = [
        (
            unit.layer == Layer::Controller,
            Technique::Integration,
            "a controller's routes and status codes show only through the framework".to_owned(),
        ),
        (
            unit.layer == Layer::Configuration,
            Technique::Architecture,
            "it only wires other classes together".to_owned(),
        ),
        (!collaborators.is_empty(), Technique::MockBased, format!("it works through {}", collaborators.join(", "))),
        (is_open && implementations > 1, Technique::Contract, format!("{implementations} classes must keep to it")),
        (
            is_stateless && public.peek().is_some() && public.all(takes_scalars),
            Technique::PropertyBased,
            "it holds no state, and its methods take only numbers and text".to_owned(),
        ),
    ];
    let mut lacking = String::new();
    for (_, technique, reason) in suitable.into_iter().filter(|(applies, ..)| *applies) {
        if conventions.techniques.contains(&technique) {
            return strategy(technique, reason + &lacking);
        }
        lacking += &format!("; {} tests would suit it, and the project has no library for them", technique.name());
    }
    strategy(Technique::Example, format!("it can be called as it is{lacking}"))
}

fn takes_scalars(method: &Method) -> bool {
    let is_scalar = |name: &str| SCALARS.contains(&name.to_lowercase().as_str());
    !method.signature.contains("void ")
        && !method.parameters.is_empty()
        && method.parameters.iter().all(|it| is_scalar(&it.type_name))
}
