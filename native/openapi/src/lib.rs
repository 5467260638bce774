//! Reads Swagger 2.0 and OpenAPI 3 files into one model.
//!
//! Real specs break their own standard, so the reader is lenient: what it cannot use becomes a warning and the rest
//! goes on.

mod address;
mod digest;
mod documents;
mod envelope;
mod lines;
pub mod lists;
mod media_type;
mod operation;
mod path_keys;
mod reader;
mod routes;
mod schema;
mod servers;
mod shape;
pub mod words;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use antigen_base::{Error, Result};

pub use address::Address;
use documents::Documents;
pub use media_type::is_json;
pub use operation::{Body, Credential, Location, Operation, Parameter, Response, ResponseLink, Style, is_xml};
pub use routes::parameter_names;
pub use schema::{JsonType, Limits, SchemaId, Xml};
pub use shape::Shape;

/// A reply with more different fields than this is a document, such as the API's own spec. A test of each of its
/// fields would be a copy of it, so only the outermost count.
pub const DOCUMENT_FIELDS: usize = 1500;

#[derive(Debug)]
pub struct Spec {
    /// In the order of the file.
    pub operations: Vec<Operation>,
    /// For each `METHOD /path`, a text that changes when what the spec demands of that operation does.
    pub digests: BTreeMap<String, String>,
    /// What was skipped, each with its file and line.
    pub warnings: Vec<String>,
    pub address: Address,
    /// Of the file at that address.
    pub text: String,
    /// False for Swagger 2.0, which has no way to say that a value may be null.
    pub can_say_null: bool,
    envelope: OnceLock<Option<String>>,
    /// With their variables filled in. May be relative.
    servers: Vec<String>,
    schemas: Vec<schema::Schema>,
}

impl Spec {
    pub fn load(file: &Path) -> Result<Self> {
        Self::read(Address::File(file.to_owned()), &[])
    }

    /// `headers` are sent for each file on the web. Must be called outside the async runtime.
    pub fn read(address: Address, headers: &[(String, String)]) -> Result<Self> {
        let documents = Documents::load(&address, headers)?;
        let root = documents.root();
        if root.get("openapi").or(root.get("swagger")).is_none() {
            let cause = "it has no `openapi` or `swagger` key";
            return Err(Error::bad_input(format!("{address}:1: This is not an OpenAPI file: {cause}"))
                .hint("Point `spec` or --spec at the API's Swagger 2.0 or OpenAPI 3 description."));
        }
        let (operations, schemas) = reader::read(&documents);
        let (servers, can_say_null) = (servers::read(root.value, &address), root.get("swagger").is_none());
        let nothing =
            operations.is_empty().then(|| format!("{}: The spec has no operations", documents.location(root, "paths")));
        let digests = digest::of_operations(&documents, &operations);
        let (text, warnings) = documents.finish();
        if let Some(summary) = nothing {
            return Err(Error::bad_input([vec![summary], warnings].concat().join("\n"))
                .hint("Describe at least one operation under `paths`."));
        }
        Ok(Self {
            operations,
            digests,
            warnings,
            address,
            text,
            can_say_null,
            envelope: OnceLock::new(),
            servers,
            schemas,
        })
    }

    /// The key under which most replies have their content, as in `{"status": …, "response": {…}}`.
    pub fn envelope(&self) -> Option<&str> {
        self.envelope.get_or_init(|| envelope::of(self)).as_deref()
    }

    /// The URL that the spec's paths follow, with no trailing slash. Unless `given` names one, it is never remote.
    pub fn base_url(&self, given: Option<&str>) -> Result<String> {
        match given {
            Some(given) => servers::complete(given, &self.servers),
            None => servers::first_loopback(&self.servers, &self.address),
        }
    }

    /// What may stand before the spec's paths on a server whose base URL is not known, the longest first.
    pub fn path_prefixes(&self) -> Vec<String> {
        let paths = self.servers.iter().map(|server| servers::path_of(server)).filter(|path| !path.is_empty());
        let mut prefixes: Vec<String> = paths.map(|path| format!("/{path}")).chain([String::new()]).collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
        prefixes
    }

    /// The line of the first file on which an operation is described, counted from 1.
    pub fn line_of(&self, operation: &Operation) -> usize {
        lines::of_operation(&self.text, operation)
    }

    /// The operation that a request belongs to. Literal segments beat parameters.
    pub fn find_operation(&self, method: &str, path_below_base: &str) -> Option<&Operation> {
        routes::find(&self.operations, method, path_below_base)
    }

    /// Where the thing with this id is, in the collection at that path.
    pub fn item_path(&self, collection: &str, id: &str) -> String {
        routes::item_path(&self.operations, collection.trim_end_matches('/'), id)
    }

    /// The position of one of this spec's operations among them.
    pub fn index_of(&self, operation: &Operation) -> usize {
        self.operations.element_offset(operation).unwrap_or_default()
    }

    /// The schema of the JSON body that `operation` answers `status` with.
    pub fn response_shape<'a>(&'a self, operation: &'a Operation, status: u16) -> Shape<'a> {
        self.shape(operation.response(status).and_then(|response| response.schema))
    }

    pub fn has_write_only_fields(&self) -> bool {
        self.schemas.iter().any(|schema| schema.write_only)
    }

    /// The texts of all its enums and constants.
    pub fn constants(&self) -> impl Iterator<Item = &str> {
        self.schemas.iter().flat_map(|schema| &schema.allowed).filter_map(|value| value.as_str())
    }

    pub fn shape(&self, schema: Option<SchemaId>) -> Shape<'_> {
        Shape::of(&self.schemas, schema)
    }
}
