//! Reads Swagger 2.0 and OpenAPI 3 files into one model.
//!
//! Real specs break their own standard, so the reader is lenient: what it cannot use becomes a warning and the rest
//! goes on. It reads local files only.

mod documents;
mod lines;
mod operation;
mod reader;
mod routes;
mod schema;
mod servers;
mod shape;
mod yaml;

use std::path::{Path, PathBuf};

use antigen_engine::{Error, Result};

use documents::Documents;
pub use operation::{Body, Credential, Location, Operation, Parameter, Response, is_json};
pub use routes::parameter_names;
pub use schema::{JsonType, Limits, SchemaId};
pub use shape::Shape;

#[derive(Debug)]
pub struct Spec {
    /// In the order of the file.
    pub operations: Vec<Operation>,
    /// What was skipped, each with its file and line.
    pub warnings: Vec<String>,
    file: PathBuf,
    /// With their variables filled in. May be relative.
    servers: Vec<String>,
    schemas: Vec<schema::Schema>,
}

impl Spec {
    pub fn load(file: &Path) -> Result<Self> {
        let documents = Documents::load(file)?;
        let root = documents.root();
        if root.get("openapi").or(root.get("swagger")).is_none() {
            let cause = "it has no `openapi` or `swagger` key";
            return Err(Error::bad_input(format!("{}:1: This is not an OpenAPI file: {cause}", file.display()))
                .hint("Point `spec` or --spec at the API's Swagger 2.0 or OpenAPI 3 description."));
        }
        let (operations, schemas) = reader::read(&documents);
        let servers = servers::read(root.value);
        if operations.is_empty() {
            let summary = format!("{}: The spec has no operations", documents.place(root, "paths"));
            let lines: Vec<String> = std::iter::once(summary).chain(documents.into_warnings()).collect();
            return Err(Error::bad_input(lines.join("\n")).hint("Describe at least one operation under `paths`."));
        }
        Ok(Self { operations, warnings: documents.into_warnings(), file: file.to_owned(), servers, schemas })
    }

    /// The URL that the spec's paths follow, with no trailing slash. Unless `given` names one, it is never remote.
    pub fn base_url(&self, given: Option<&str>) -> Result<String> {
        match given {
            Some(given) => servers::complete(given, &self.servers),
            None => servers::first_loopback(&self.servers, &self.file),
        }
    }

    /// What may stand before the spec's paths on a server whose base URL is not known, the longest first.
    pub fn path_prefixes(&self) -> Vec<String> {
        let paths = self.servers.iter().map(|server| servers::path_of(server)).filter(|path| !path.is_empty());
        let mut prefixes: Vec<String> = paths.map(|path| format!("/{path}")).chain([String::new()]).collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
        prefixes
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The line of [`Self::file`] on which each of these operations is described, counted from 1.
    pub fn lines_of(&self, operations: &[&Operation]) -> Vec<usize> {
        let text = antigen_engine::files::read_user_text(&self.file, "spec").unwrap_or_default();
        operations.iter().map(|operation| lines::of_operation(&text, operation)).collect()
    }

    /// The operation that a request belongs to. Literal segments beat parameters.
    pub fn find_operation(&self, method: &str, path_below_base: &str) -> Option<&Operation> {
        routes::find(&self.operations, method, path_below_base)
    }

    /// The schema of the JSON body that `operation` answers `status` with.
    pub fn response_shape<'a>(&'a self, operation: &'a Operation, status: u16) -> Shape<'a> {
        self.shape(operation.response(status).and_then(|response| response.schema))
    }

    pub fn shape(&self, schema: Option<SchemaId>) -> Shape<'_> {
        Shape::of(&self.schemas, schema)
    }
}
