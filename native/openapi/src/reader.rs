//! Reads the operations of a document. The differences between Swagger 2.0 and OpenAPI 3 end here.

use antigen_base::pattern;
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::documents::{Documents, Node};
use crate::schema::{Schema, SchemaTable};
use crate::{
    Body, Credential, Location, Operation, Parameter, Response, ResponseLink, Style, is_json, parameter_names, servers,
};
use crate::{path_keys, words};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const JSON_API: &str = "application/vnd.api+json";
const DATA: &str = "data";
const MULTIPART: &str = "multipart/form-data";

pub(crate) fn read(documents: &Documents) -> (Vec<Operation>, Vec<Schema>) {
    let mut reader = Reader { documents, root: documents.root(), schemas: SchemaTable::new(documents) };
    let paths = reader.root.get("paths").and_then(|paths| documents.resolve(paths));
    let mut operations = Vec::new();
    for (path, entry) in paths.into_iter().flat_map(Node::entries).filter(|(path, _)| !path.starts_with("x-")) {
        let Some(item) = documents.resolve(entry) else { continue };
        if !path.starts_with(|first: char| first == '/' || first.is_alphanumeric()) || !item.value.is_object() {
            documents.warn(entry, path, &format!("Skipped {path}: a path begins with / and holds a map of methods"));
            continue;
        }
        let usual = item.entries().filter(|(key, _)| METHODS.contains(&key.to_lowercase().as_str()));
        for (method, node) in usual.chain(item.map("additionalOperations")) {
            let method = method.to_uppercase();
            match documents.resolve(node) {
                Some(node) if node.value.is_object() => {
                    let own = node.get("servers").or(item.get("servers")).map(|servers| servers.value);
                    match own.map_or(Some(String::new()), |own| servers::prefix_below_root(reader.root.value, own)) {
                        Some(prefix) => {
                            let slash = if prefix.is_empty() || path.starts_with('/') { "" } else { "/" };
                            operations.push(reader.operation(method, &format!("{prefix}{slash}{path}"), item, node))
                        }
                        None => documents.warn(
                            entry,
                            path,
                            &format!("Skipped {method} {path}: its `servers` lead away from the base URL"),
                        ),
                    }
                }
                _ => documents.warn(entry, path, &format!("Skipped {method} {path}: it is not an operation object")),
            }
        }
    }
    (operations, reader.schemas.finish())
}

struct Reader<'a> {
    documents: &'a Documents,
    root: Node<'a>,
    schemas: SchemaTable<'a>,
}

impl<'a> Reader<'a> {
    fn operation(&mut self, method: String, path: &str, item: Node<'a>, node: Node<'a>) -> Operation {
        let mut declared = IndexMap::new();
        for parameter in item.list("parameters").chain(node.list("parameters")) {
            let Some(parameter) = self.documents.resolve(parameter) else { continue };
            match parameter.text("in").zip(parameter.text("name")) {
                Some(key) => drop(declared.insert(key, parameter)),
                None => {
                    let problem = format!("Skipped a parameter of {method} {path}: it needs `name` and `in`");
                    self.documents.warn(self.root, path, &problem);
                }
            }
        }
        let pattern_of = |name: &str| {
            let (_, parameter) = declared.iter().find(|(key, _)| **key == ("path", name))?;
            Some(parameter.get("schema").unwrap_or(*parameter).text("pattern").unwrap_or_default())
        };
        let (written_path, path) = (path.to_owned(), path_keys::template(path, pattern_of));
        let declared: Vec<Node<'a>> = declared.into_values().collect();
        let mut parameters: Vec<Parameter> = declared.iter().filter_map(|&node| self.parameter(node)).collect();
        parameters.retain(|it| it.location != Location::Path || parameter_names(&path).any(|name| name == it.name));
        for name in parameter_names(&path) {
            if !parameters.iter().any(|known| known.location == Location::Path && known.name == name) {
                parameters.push(undeclared_path_parameter(name));
            }
        }
        let text = |key| node.text(key).map(str::to_owned);
        let operation = Operation {
            usual_method: String::new(),
            method,
            path,
            written_path,
            id: text("operationId"),
            summary: text("summary"),
            description: text("description"),
            tags: node.list("tags").filter_map(|tag| tag.value.as_str().map(str::to_owned)).collect(),
            parameters,
            body: self.request_body(node).or_else(|| self.swagger_body(node, &declared)),
            responses: node.map("responses").filter_map(|(status, node)| self.response(status, node)).collect(),
            credentials: self.credentials(node),
        };
        let has_sibling = |method: &str| item.get(method).is_some();
        Operation { usual_method: usual_method(&operation, has_sibling).to_owned(), ..operation }
    }

    fn parameter(&mut self, node: Node<'a>) -> Option<Parameter> {
        let location = match node.text("in")? {
            "path" => Location::Path,
            "query" => Location::Query,
            "header" => Location::Header,
            "cookie" => Location::Cookie,
            _ => return None,
        };
        let nested = node.get("schema").or_else(|| node.map("content").find_map(|(_, media)| media.get("schema")));
        let separator = match node.text("collectionFormat").or(node.text("style")) {
            Some("multi") => None,
            Some("ssv" | "spaceDelimited") => Some(' '),
            Some("pipes" | "pipeDelimited") => Some('|'),
            Some("tsv") => Some('\t'),
            _ if nested.is_none() || location != Location::Query => Some(','),
            _ => (node.value.get("explode") == Some(&Value::Bool(false))).then_some(','),
        };
        Some(Parameter {
            name: node.text("name")?.to_owned(),
            location,
            description: node.text("description").map(str::to_owned),
            required: location == Location::Path || node.flag("required"),
            // Swagger 2.0 writes the schema's keywords on the parameter itself.
            schema: Some(self.schemas.add(nested.unwrap_or(node))),
            examples: self.examples(node),
            separator,
            names_members: node.flag("explode"),
            style: match node.text("style") {
                Some("label") => Style::Label,
                Some("matrix") => Style::Matrix,
                Some("deepObject") => Style::DeepObject,
                _ if node.map("content").any(|(media_type, _)| is_json(media_type)) => Style::Json,
                _ => Style::Plain,
            },
        })
    }

    fn request_body(&mut self, operation: Node<'a>) -> Option<Body> {
        let body = self.documents.resolve(operation.get("requestBody")?)?;
        let upload =
            body.map("content").find(|(media_type, media)| *media_type == MULTIPART && self.needs_file(*media));
        let preferred = || body.map("content").min_by_key(|(media_type, _)| preference(media_type));
        // Such a spec repeats its schema for plain JSON, which takes another form.
        let bare =
            body.map("content").find(|(media_type, media)| *media_type == JSON_API && self.is_bare_resource(*media));
        let (media_type, media) = upload.or(bare).or_else(preferred)?;
        let mut body = Body {
            media_type: concrete(media_type),
            required: body.flag("required"),
            schema: media.get("schema").map(|schema| self.schemas.add(schema)),
            examples: self.examples(media),
            part_types: media.map("encoding").filter_map(part_type).collect(),
        };
        if let Some(resource) = body.schema.filter(|_| media_type == JSON_API && self.is_bare_resource(media)) {
            body.schema = Some(self.schemas.add_object([(DATA.to_owned(), resource)].into(), vec![DATA.to_owned()]));
            body.examples.iter_mut().filter(|it| it.get(DATA).is_none()).for_each(|it| *it = json!({DATA: it}));
        }
        Some(body)
    }

    /// JSON:API sends each resource under `data`, which some generators leave out of the spec.
    fn is_bare_resource(&self, media: Node<'a>) -> bool {
        let fields = media.get("schema").and_then(|schema| self.documents.resolve(schema)?.get("properties"));
        fields.is_some_and(|it| it.get("type").is_some() && it.get("attributes").is_some() && it.get(DATA).is_none())
    }

    /// Some frameworks offer every body as JSON too, though only a part can carry a file.
    fn needs_file(&self, media: Node<'a>) -> bool {
        let Some(schema) = media.get("schema").and_then(|schema| self.documents.resolve(schema)) else { return false };
        let mut required =
            schema.list("required").filter_map(|name| schema.get("properties")?.get(name.value.as_str()?));
        required.any(|field| field.text("format") == Some("binary"))
    }

    fn swagger_body(&mut self, operation: Node<'a>, parameters: &[Node<'a>]) -> Option<Body> {
        let located = |location| parameters.iter().filter(move |parameter| parameter.text("in") == Some(location));
        let owner = if operation.get("consumes").is_some() { operation } else { self.root };
        let consumes: Vec<&str> = owner.list("consumes").filter_map(|media_type| media_type.value.as_str()).collect();
        if let Some(body) = located("body").next() {
            let media_type = consumes.iter().min_by_key(|media_type| preference(media_type));
            return Some(Body {
                media_type: concrete(media_type.unwrap_or(&JSON)),
                required: body.flag("required"),
                schema: body.get("schema").map(|schema| self.schemas.add(schema)),
                examples: Vec::new(),
                part_types: Vec::new(),
            });
        }
        located("formData").next()?;
        let name = |field: &Node<'a>| field.text("name").unwrap_or_default().to_owned();
        let fields = located("formData").map(|field| (name(field), self.schemas.add(*field))).collect();
        let required: Vec<String> = located("formData").filter(|field| field.flag("required")).map(name).collect();
        let uploads = located("formData").any(|field| field.text("type") == Some("file")) || consumes == [MULTIPART];
        Some(Body {
            media_type: if uploads { MULTIPART } else { FORM }.to_owned(),
            required: !required.is_empty(),
            schema: Some(self.schemas.add_object(fields, required)),
            examples: Vec::new(),
            part_types: Vec::new(),
        })
    }

    fn response(&mut self, status: &str, node: Node<'a>) -> Option<Response> {
        if status.starts_with("x-") {
            return None;
        }
        let node = self.documents.resolve(node).unwrap_or(node);
        let json = node.map("content").filter(|(media_type, _)| is_json(&concrete(media_type)));
        let media = json.min_by_key(|(media_type, _)| preference(media_type)).map_or(node, |(_, media)| media);
        Some(Response {
            status: status.to_uppercase(),
            description: node.text("description").map(str::to_owned),
            schema: media.get("schema").map(|schema| self.schemas.add(schema)),
            links: node.map("links").filter_map(|(_, link)| self.documents.resolve(link)).flat_map(links).collect(),
            headers: node.map("headers").map(|(name, _)| name.to_owned()).collect(),
        })
    }

    fn examples(&self, node: Node<'a>) -> Vec<Value> {
        let named = node.map("examples").filter_map(|(_, example)| self.documents.resolve(example)?.get("value"));
        node.get("example").into_iter().chain(named).map(|example| example.value.clone()).collect()
    }

    fn credentials(&self, operation: Node<'a>) -> Vec<Credential> {
        let owner = if operation.get("security").is_some() { operation } else { self.root };
        if owner.list("security").any(|requirement| requirement.entries().next().is_none()) {
            return Vec::new();
        }
        let components = self.root.get("components").and_then(|components| components.get("securitySchemes"));
        let schemes = components.or(self.root.get("securityDefinitions"));
        let scheme = |name| self.documents.resolve(schemes?.get(name)?);
        let names = owner.list("security").flat_map(Node::entries).map(|(name, _)| name);
        names.map(|name| scheme(name).map_or(Credential::Other, credential)).collect()
    }
}

/// Of several, the first.
fn part_type((name, encoding): (&str, Node<'_>)) -> Option<(String, String)> {
    Some((name.to_owned(), encoding.text("contentType")?.split(',').next()?.trim().to_owned()))
}

fn links(link: Node<'_>) -> Vec<ResponseLink> {
    let by_pointer = || {
        let (path, method) = link.text("operationRef")?.split_once("#/paths/")?.1.rsplit_once('/')?;
        let path = percent_decode_str(path).decode_utf8_lossy().replace("~1", "/").replace("~0", "~");
        Some(format!("{} {path}", method.to_uppercase()))
    };
    let target = link.text("operationId").map(str::to_owned).or_else(by_pointer);
    let of_parameter = |(name, value): (&str, Node)| {
        let name =
            ["path.", "query.", "header."].iter().find_map(|location| name.strip_prefix(location)).unwrap_or(name);
        let expression = value.value.as_str()?.trim_matches(['{', '}']).to_owned();
        Some(ResponseLink { target: target.clone()?, parameter: name.to_owned(), expression })
    };
    link.map("parameters").filter_map(of_parameter).collect()
}

fn credential(scheme: Node<'_>) -> Credential {
    let kind = scheme.text("scheme").or(scheme.text("type")).unwrap_or_default();
    match (kind.to_lowercase().as_str(), scheme.text("in"), scheme.text("name")) {
        ("bearer" | "oauth2" | "openidconnect", ..) => Credential::Bearer,
        ("basic", ..) => Credential::Basic,
        ("apikey", Some("header"), Some(name)) => Credential::Header {
            name: name.to_owned(),
            prefix: stated_prefix(scheme.text("description").unwrap_or_default()),
        },
        _ => Credential::Other,
    }
}

/// Reads `with the prefix "Token"`, `Authorization: Token abc` and `"Bearer <key>"`.
fn stated_prefix(description: &str) -> String {
    let patterns = [
        pattern!(r#"(?i:prefix|prepend|preced)\w*(?: with| by| the| word)*:? *["'`]([A-Za-z][\w-]*) ?["'`]"#),
        pattern!(r"Authorization: *([A-Za-z][\w-]*) +\S"),
        pattern!(r#"(?:^|["'`]|: )([A-Z][\w-]*) +[<{\[]"#),
        pattern!(r#"["'`]([A-Z][\w-]*)(?: [\w.-]*)?["'`]"#),
    ];
    let stated =
        patterns.iter().find_map(|pattern| pattern.captures(description).filter(|it| &it[1] != "Authorization"));
    stated.map_or(String::new(), |found| format!("{} ", &found[1]))
}

fn undeclared_path_parameter(name: &str) -> Parameter {
    let (location, examples) = (Location::Path, Vec::new());
    Parameter {
        name: name.to_owned(),
        location,
        description: None,
        required: true,
        schema: None,
        examples,
        separator: Some(','),
        style: Style::Plain,
        names_members: false,
    }
}

/// Lower is better.
fn preference(media_type: &str) -> u8 {
    match media_type {
        JSON => 0,
        _ if media_type.contains("json-patch") => 3,
        _ if is_json(media_type) => 1,
        "*/*" => 2,
        FORM => 4,
        MULTIPART => 5,
        _ => 6,
    }
}

fn concrete(media_type: &str) -> String {
    let is_open = matches!(media_type, "*/*" | "application/*" | "application/*+json");
    if is_open { JSON } else { media_type }.to_owned()
}

fn usual_method(operation: &Operation, has_sibling: impl Fn(&str) -> bool) -> &str {
    let Some(last) = words::outline(&operation.path).pop() else { return &operation.method };
    let successes: Vec<&str> =
        operation.responses.iter().map(|it| &*it.status).filter(|it| it.starts_with('2')).collect();
    let first_word = |title: &String| words::split(title).first().map(|word| words::singular(word));
    let mut verbs = operation.summary.iter().chain(&operation.id).filter_map(first_word);
    let says_update = verbs.any(|verb| words::among(&verb, "update edit modify"));
    match &*operation.method {
        "PUT" if words::singular(last) != last && successes == ["201"] && !has_sibling("post") && !says_update => {
            "POST"
        }
        "POST" if last == "{}" && says_update && !has_sibling("put") && !has_sibling("patch") => "PUT",
        method => method,
    }
}
