//! All types of a project, from which a unit learns the cases that other files call for.

use std::collections::HashMap;

use antigen_events::unit::{Argument, Case, CaseKind, TypeKind, TypeOutline, Unit};

use crate::Language;

pub struct Catalog<'a> {
    /// By simple name.
    types: HashMap<&'a str, Vec<(&'a Unit, &'a TypeOutline)>>,
    subtypes: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Catalog<'a> {
    pub fn of(units: impl IntoIterator<Item = &'a Unit>) -> Self {
        let mut catalog = Self { types: HashMap::new(), subtypes: HashMap::new() };
        for (unit, outline) in units.into_iter().flat_map(|unit| unit.types.iter().map(move |it| (unit, it))) {
            catalog.types.entry(&outline.name).or_default().push((unit, outline));
            for supertype in &outline.supertypes {
                catalog.subtypes.entry(simple_name(supertype)).or_default().push(&outline.name);
            }
        }
        catalog
    }

    /// The type that `from` means by this name.
    pub fn find(&self, type_name: &str, from: &Unit) -> Option<(&'a Unit, &'a TypeOutline)> {
        let name = simple_name(type_name);
        let language = language_of(from);
        let is_imported = |unit: &Unit| match language.is_jvm() {
            true => from.imports.iter().any(|it| it.contains(&format!(" {}.", unit.package))),
            false => {
                let names = [name, &unit.name, unit.package.rsplit('.').next().unwrap_or_default()];
                from.imports.iter().filter_map(|it| language.imported_name(it)).any(|it| names.contains(&it))
            }
        };
        let is_another = |unit: &Unit| {
            let names_it = |import: &&String| import.trim_end_matches(';').ends_with(&format!(".{name}"));
            from.imports.iter().find(names_it).is_some_and(|import| !import.contains(&format!(" {}.", unit.package)))
        };
        let visible = self
            .types
            .get(name)?
            .iter()
            .filter(|(unit, _)| language_of(unit).mixes_with(language))
            .filter(|(unit, _)| !is_another(unit) && (unit.package == from.package || is_imported(unit)));
        visible.min_by_key(|(unit, _)| (unit.file != from.file, unit.package != from.package)).copied()
    }

    pub fn subtypes(&self, name: &str) -> &[&'a str] {
        self.subtypes.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn variants(&self, outline: &TypeOutline) -> Vec<String> {
        match outline.is_sealed && outline.variants.is_empty() {
            true => self.subtypes(&outline.name).iter().map(|name| (*name).to_owned()).collect(),
            false => outline.variants.clone(),
        }
    }

    /// Whether a test would mock this type instead of creating it.
    pub fn is_collaborator(&self, type_name: &str, from: &Unit) -> bool {
        let roles = ["Repository", "Service", "Client", "Gateway", "Template", "Publisher", "Manager", "Dao", "Mapper"];
        match self.find(type_name, from) {
            Some((_, outline)) if outline.is_sealed || matches!(outline.kind, TypeKind::Enum | TypeKind::Record) => {
                false
            }
            Some((_, outline)) if outline.kind == TypeKind::Interface && self.subtypes(&outline.name).len() < 2 => true,
            Some((unit, _)) if unit.layer.is_component() => true,
            _ => roles.iter().any(|role| simple_name(type_name).ends_with(role)),
        }
    }

    /// With a case for each variant of a parameter's type, and for each rule on its fields.
    pub fn completed(&self, unit: &Unit) -> Unit {
        let mut completed = unit.clone();
        completed.types.iter_mut().for_each(|outline| outline.variants = self.variants(outline));
        for method in &mut completed.methods {
            let mut cases = Vec::new();
            for parameter in &method.parameters {
                let Some((_, outline)) = self.find(&parameter.type_name, unit) else { continue };
                let name = &parameter.name;
                for value in self.variants(outline) {
                    let is_this = |case: &Case| {
                        case.description
                            .trim_end_matches('`')
                            .rsplit(['`', ' ', '.'])
                            .next()
                            .map(|it| it.replace('\'', "\""))
                            == Some(value.clone())
                    };
                    method.cases.retain(|case| case.kind != CaseKind::Variant || !is_this(case));
                    let (description, argument) =
                        (format!("{name} is {value}"), Argument { parameter: name.clone(), value });
                    cases.push(Case { kind: CaseKind::Variant, description, argument: Some(argument) });
                }
                let is_validated = parameter.annotations.iter().any(|it| it.starts_with("@Valid"))
                    || outline.kind == TypeKind::Record && !language_of(unit).is_jvm();
                let of_fields = outline.fields.iter().filter(|_| is_validated).flat_map(crate::cases_of);
                cases
                    .extend(of_fields.map(|case| Case { description: format!("{name}.{}", case.description), ..case }));
            }
            method.cases.splice(..0, cases);
            let nothing = format!(" is {}", language_of(unit).nothing());
            let nulls = method.cases.iter_mut().filter(|case| case.description.ends_with(" is null"));
            nulls.for_each(|case| case.description = case.description.replace(" is null", &nothing));
        }
        completed
    }
}

fn language_of(unit: &Unit) -> Language {
    Language::of(&unit.file).unwrap_or_default()
}

fn simple_name(type_name: &str) -> &str {
    let plain = type_name.split('<').next().unwrap_or_default().trim_end_matches('?');
    plain.rsplit(['.', '$']).next().unwrap_or_default()
}
