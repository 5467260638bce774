//! Adds what models often leave out: imports, and the tag or marker that lets a build leave the tests out.

use antigen_runner::SuiteFramework;
use antigen_syntax::{Import, Language, Member, SuiteFile};

use super::Candidates;

const JAVA_IMPORTS: &str = "org.junit.jupiter.api.Test, org.junit.jupiter.api.Tag, org.junit.jupiter.api.BeforeEach, \
    org.junit.jupiter.api.AfterEach, java.util.List, java.util.Map, java.util.UUID, java.util.Set, \
    java.util.Collections, java.util.ArrayList, java.util.HashMap, java.math.BigDecimal, java.time.Instant, \
    io.restassured.response.Response, io.restassured.http.ContentType, static io.restassured.http.ContentType.JSON, \
    static org.assertj.core.api.Assertions.assertThat, static io.restassured.RestAssured.given";
const MATCHERS: &str = "allOf anyOf closeTo contains containsInAnyOrder containsString empty emptyOrNullString \
    emptyString endsWith equalTo everyItem greaterThan greaterThanOrEqualTo hasItem hasItems hasKey hasSize instanceOf \
    is lessThan lessThanOrEqualTo not notNullValue nullValue oneOf startsWith";
const PYTHON_IMPORTS: &str = "import json, import os, import pytest, import re, import uuid, from decimal import Decimal, from typing import Any";
const TEST_FUNCTIONS: &str = "afterAll afterEach beforeAll beforeEach describe expect it test";
/// The draft's files whose members a test imports one by one.
const IMPORTED_FROM: [&str; 10] = [
    "ApiAssertions",
    "ApiUrls",
    "JsonBody",
    "RandomData",
    "RequestBodies",
    "client",
    "checks",
    "data",
    "steps",
    "bodies",
];
const PYTEST_MARKER: &str = "pytestmark = pytest.mark.api";

impl Candidates {
    pub(super) fn completed(&self, mut class: SuiteFile) -> SuiteFile {
        if class.tests().next().is_some() {
            add_tag(&mut class);
        }
        let known = self.known_imports();
        if !class.language.is_jvm() {
            // One wrong import would keep all tests of a script from loading.
            class.imports.retain(|own| !self.is_mistaken(own, &known));
        }
        let free = class.free_names();
        for import in known.into_iter().filter(|import| free.contains(import.simple_name())) {
            if self.current().all(|(_, other)| other.name != import.simple_name()) {
                class.import(import);
            }
        }
        class
    }

    /// Whether a helper or a test function is imported from the wrong place, or does not exist.
    fn is_mistaken(&self, import: &Import, known: &[Import]) -> bool {
        let (name, module) = (import.simple_name(), import.module().trim_end_matches(".js"));
        let file =
            format!("{}.{}", module.rsplit(['.', '/']).next().unwrap_or_default(), self.style.language().extension());
        let is_ours = module.starts_with('.') || module.starts_with(&self.layout.output.replace('/', "."));
        let is_known = known.iter().any(|it| it.simple_name() == name);
        if !is_ours {
            return is_known && ["vitest", "@jest/globals", "node:test"].contains(&module);
        }
        if self.people.files.contains_key(&file) || module == "." || module.starts_with("..") {
            return false;
        }
        let is_whole = name == "*" || import.statement().contains(" as ");
        is_known || self.draft.files.get(&file).is_none_or(|source| !is_whole && !source.contains(name))
    }

    /// The draft's helpers come first.
    fn known_imports(&self) -> Vec<Import> {
        let language = self.style.language();
        let mut imports = Vec::new();
        for name in IMPORTED_FROM {
            let file = format!("{name}.{}", language.extension());
            for helpers in self.draft.files.get(&file).into_iter().flat_map(|source| SuiteFile::read(&file, source)) {
                let offered = helpers.members.iter().filter(|member| member.signature.is_some());
                let offered = offered.filter(|member| !language.is_node() || member.code.text.contains("export "));
                imports.extend(offered.map(Some).chain([None]).filter_map(|member| self.import_of(name, member)));
            }
        }
        let script = |statement: String| Import::of(language, &statement);
        let functions = |from: &str| {
            TEST_FUNCTIONS.split(' ').map(|name| script(format!("import {{ {name} }} from \"{from}\";"))).collect()
        };
        imports.extend::<Vec<_>>(match self.style.framework {
            SuiteFramework::JUnit { .. } => {
                let matchers =
                    MATCHERS.split(' ').map(|it| Import::java(&format!("static org.hamcrest.Matchers.{it}")));
                JAVA_IMPORTS.split(", ").map(Import::java).chain(matchers).collect()
            }
            SuiteFramework::Pytest { uses_requests } => {
                let client = if uses_requests { "import requests" } else { "import httpx" };
                PYTHON_IMPORTS.split(", ").chain([client]).map(|it| script(it.to_owned())).collect()
            }
            SuiteFramework::Vitest { .. } => functions("vitest"),
            SuiteFramework::Jest { .. } => functions("@jest/globals"),
        });
        imports
    }

    /// The import of a member of one of the draft's files, or else of the whole file.
    fn import_of(&self, file: &str, member: Option<&Member>) -> Option<Import> {
        let starts_with =
            |word: &str| member.and_then(|it| it.signature.as_ref()).is_some_and(|it| it.starts_with(word));
        let name = member.map(|member| &member.name);
        let statement = match self.style.framework {
            SuiteFramework::JUnit { .. } => {
                let is_static = member?.signature.as_ref()?.contains("static ");
                return is_static.then_some(Import::java(&format!("static {}.{file}.{}", self.layout.package, name?)));
            }
            SuiteFramework::Pytest { .. } => {
                name.map_or(format!("from . import {file}"), |name| format!("from .{file} import {name}"))
            }
            SuiteFramework::Vitest { has_modules } | SuiteFramework::Jest { has_modules, .. } => {
                let keyword = if starts_with("interface ") || starts_with("type ") { "type " } else { "" };
                let binding = name.map_or(format!("* as {file}"), |name| format!("{keyword}{{ {name} }}"));
                format!("import {binding} from \"./{file}{}\";", if has_modules { ".js" } else { "" })
            }
        };
        Some(Import::of(self.style.language(), &statement))
    }
}

fn add_tag(class: &mut SuiteFile) {
    if class.language == Language::Python {
        let is_marker = |member: &Member| member.code.names.contains("pytestmark");
        // A marker that skips a test is left in, so that the test is rejected later.
        class.members.retain(|it| !is_marker(it) || it.code.names.contains("api") || it.is_disabled());
        if !class.members.iter().any(is_marker) {
            let marker = SuiteFile::parse(Language::Python, PYTEST_MARKER).into_iter().flat_map(|it| it.members);
            class.members.splice(..0, marker);
        }
    } else if class.language.is_jvm() && !class.head.literals.iter().any(|literal| literal == "api") {
        let declaration = class.head.text.rfind(&format!("class {}", class.name)).unwrap_or(0);
        let line = class.head.text[..declaration].rfind('\n').map_or(0, |end| end + 1);
        class.head.text.insert_str(line, "@Tag(\"api\")\n");
        class.head.names.insert("Tag".to_owned());
        class.head.literals.push("api".to_owned());
    }
}
