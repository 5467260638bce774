//! Tells a unit's layer from the marks of Spring, Jakarta EE and Ktor.

use antigen_engine::unit::{Layer, TypeKind, Unit};

const BY_ANNOTATION: [(Layer, &str); 5] = [
    (Layer::Controller, "RestController Controller RestControllerAdvice ControllerAdvice Path WebServlet"),
    (Layer::Repository, "Repository"),
    (Layer::Configuration, "Configuration SpringBootApplication AutoConfiguration ApplicationPath"),
    (Layer::Service, "Service Component Stateless Stateful Singleton ApplicationScoped RequestScoped Named"),
    (Layer::Model, "Entity Embeddable Document Data Serializable"),
];

pub fn layer_of(unit: &Unit) -> Layer {
    let annotations = unit.types.iter().flat_map(|it| &it.annotations).filter_map(|it| it[1..].split('(').next());
    let annotations: Vec<&str> = annotations.collect();
    let marked = BY_ANNOTATION.iter().find(|(_, names)| names.split(' ').any(|name| annotations.contains(&name)));
    let imports = |start: &str| unit.imports.iter().any(|it| it.contains(start));
    let is_data = |kind| matches!(kind, TypeKind::Record | TypeKind::Enum);
    match marked {
        Some((layer, _)) => *layer,
        None if imports("io.ktor.server.routing") => Layer::Controller,
        None if imports("io.ktor.server.application") || imports("io.ktor.server.engine") => Layer::Configuration,
        None if ["Repository", "Dao"].iter().any(|end| unit.name.ends_with(end)) => Layer::Repository,
        None if unit.name.ends_with("Service") => Layer::Service,
        None if !unit.types.is_empty() && unit.types.iter().all(|it| is_data(it.kind) || it.is_sealed) => Layer::Model,
        None => Layer::Plain,
    }
}
