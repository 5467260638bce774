//! Tells a unit's layer from the marks of Spring, Jakarta EE, Ktor, NestJS, and the routers of Node, Go and Python.

use antigen_events::unit::{Layer, Method, TypeKind, Unit};

const BY_ANNOTATION: [(Layer, &str); 5] = [
    (Layer::Controller, "RestController Controller RestControllerAdvice ControllerAdvice Path WebServlet"),
    (Layer::Repository, "Repository"),
    (Layer::Configuration, "Configuration SpringBootApplication AutoConfiguration ApplicationPath Module"),
    (Layer::Service, "Service Component Stateless Stateful Singleton ApplicationScoped RequestScoped Named Injectable"),
    (Layer::Model, "Entity Embeddable Document Data Serializable"),
];

/// A parameter of one of these types makes a function the handler of a request.
const REQUESTS: [&str; 4] = ["gin.Context", "echo.Context", "http.ResponseWriter", "fiber.Ctx"];
const ROUTES: [&str; 6] = [".get(", ".post(", ".put(", ".patch(", ".delete(", ".route("];

fn handles_requests(method: &Method) -> bool {
    let is_routed = method.signature.starts_with('@') && ROUTES.iter().any(|it| method.signature.contains(it));
    let takes = |name: &str| method.parameters.iter().any(|it| it.name == name);
    is_routed
        || method.name.contains(" /")
        || takes("req") && takes("res")
        || method.signature.contains("http.Handler")
        || method.parameters.iter().any(|it| REQUESTS.contains(&it.type_name.as_str()))
}

pub fn layer_of(unit: &Unit) -> Layer {
    let annotations = unit.types.iter().flat_map(|it| &it.annotations).filter_map(|it| it[1..].split('(').next());
    let annotations: Vec<&str> = annotations.collect();
    let marked = BY_ANNOTATION.iter().find(|(_, names)| names.split(' ').any(|name| annotations.contains(&name)));
    let imports = |start: &str| unit.imports.iter().any(|it| it.contains(start));
    let is_data = |kind| matches!(kind, TypeKind::Record | TypeKind::Enum);
    let is_script = crate::Language::of(&unit.file).is_some_and(|it| !it.is_jvm());
    let is_named = |role: &str| {
        unit.types.iter().map(|it| &it.name).chain([&unit.name]).any(|it| it.to_lowercase().ends_with(role))
    };
    match marked {
        Some((Layer::Service, _)) if is_script && unit.name.ends_with("repository") => Layer::Repository,
        Some((layer, _)) => *layer,
        None if is_script && unit.methods.iter().any(handles_requests) => Layer::Controller,
        None if is_script && unit.name.ends_with("repository") => Layer::Repository,
        None if is_script && is_named("service") => Layer::Service,
        None if is_script && unit.methods.iter().any(|it| it.owner.is_empty()) => Layer::Plain,
        None if imports("io.ktor.server.routing") => Layer::Controller,
        None if imports("io.ktor.server.application") || imports("io.ktor.server.engine") => Layer::Configuration,
        None if ["Repository", "Dao"].iter().any(|end| unit.name.ends_with(end)) => Layer::Repository,
        None if unit.name.ends_with("Service") => Layer::Service,
        None if !unit.types.is_empty() && unit.types.iter().all(|it| is_data(it.kind) || it.is_sealed) => Layer::Model,
        None => Layer::Plain,
    }
}
