//! What no test of a model's may do, as far as its text shows. Such a test is never run.

use antigen_base::text::is_among;
use antigen_base::{Secrets, pattern};
use antigen_syntax::tree::{descendants, field_text, text};
use antigen_syntax::{Code, Import, Language, Member, SuiteFile};

const JAVA_NAMES: &str = "File Files FileWriter FileOutputStream RandomAccessFile FileChannel FileSystems ProcessBuilder \
    Runtime exit Socket ServerSocket setProperty setAccessible forName ClassLoader";
const PYTHON_BUILT_INS: &str =
    "open exec eval compile exit quit globals vars setattr delattr breakpoint __import__ __builtins__";
const PYTEST_FIXTURES: &str = "monkeypatch pytester pytestconfig tmp_path tmp_path_factory tmpdir tmpdir_factory";
const NODE_NAMES: &str = "require eval Function global globalThis module vi jest WebSocket Bun Deno";
/// A script may import only these and the suite's own files, since any other module may be the project's code.
const PYTHON_MODULES: &str = "__future__ base64 collections collections.abc concurrent.futures contextlib copy dataclasses \
    datetime decimal enum fractions functools hashlib hmac http httpx itertools json jsonschema math operator random re \
    requests secrets statistics string time typing urllib.parse uuid zoneinfo";
const NODE_MODULES: &str = "vitest @jest/globals ajv assert assert/strict buffer crypto querystring url util";

pub fn objection(member: &Member, class: &SuiteFile, secrets: &Secrets) -> Option<String> {
    let past = if class.language.is_jvm() { listed(&member.code, JAVA_NAMES) } else { past_the_api(member, class) };
    past.map(|name| touches(&name)).or_else(|| member.code.cheat(secrets))
}

/// Checks the head of a file, and imports such as `*` that cannot be blamed on one member.
pub fn objection_to_head(class: &SuiteFile, secrets: &Secrets) -> Option<String> {
    let is_barred = |it: &&Import| it.simple_name() == "*" && !is_harmless(it, class.language);
    let past = match class.language.is_jvm() {
        true => listed(&class.head, JAVA_NAMES),
        false => class.imports.iter().find(is_barred).map(|it| it.module().to_owned()),
    };
    past.map(|name| touches(&name)).or_else(|| class.head.cheat(secrets))
}

fn touches(name: &str) -> String {
    format!("It uses `{name}`, and a test may touch nothing but the API.")
}

fn listed(code: &Code, list: &str) -> Option<String> {
    code.names.iter().find(|name| is_among(name, list)).cloned()
}

fn past_the_api(member: &Member, class: &SuiteFile) -> Option<String> {
    let (language, free) = (class.language, member.free_names(class.language));
    let (tree, source) = member.tree(language)?;
    let within = descendants(tree.root_node()).find_map(|node| match node.kind() {
        "import_statement" | "import_from_statement" => {
            let imports = SuiteFile::parse(language, text(node, &source)).into_iter().flat_map(|it| it.imports);
            imports.into_iter().find(|it| !is_harmless(it, language)).map(|it| it.module().to_owned())
        }
        "import" => Some("import()".to_owned()),
        "export_statement" => node.child_by_field_name("source").map(|_| "export from".to_owned()),
        "attribute" | "member_expression" | "subscript_expression" => {
            let (object, path) = (field_text(node, "object", &source), text(node, &source));
            let reads_a_setting = is_among(path, "os.environ os.getenv process.env");
            let is_barred = is_among(object, "os process") && free.contains(object) && !reads_a_setting;
            (is_barred || is_among(path, "pytest.exit pytest.main pytest.MonkeyPatch")).then(|| path.to_owned())
        }
        _ => None,
    });
    let imported = class.imports.iter().find(|it| free.contains(it.simple_name()) && !is_harmless(it, language));
    let names = if language == Language::Python { PYTHON_BUILT_INS } else { NODE_NAMES };
    within
        .or(imported.map(|it| it.module().to_owned()))
        .or_else(|| free.iter().find(|name| is_among(name, names)).cloned())
        .or_else(|| listed(&member.code, PYTEST_FIXTURES))
}

fn is_harmless(import: &Import, language: Language) -> bool {
    let module = import.module();
    match language {
        // Only some names of these two modules are harmless.
        Language::Python if is_among(module, "os pytest") => {
            pattern!(r"^(import \w+|from \w+ import (environ|getenv|approx|fixture|raises))$")
                .is_match(import.statement())
        }
        Language::Python => is_among(module, PYTHON_MODULES) || pattern!(r"^\.\w*$").is_match(module),
        _ => is_among(module.trim_start_matches("node:"), NODE_MODULES) || pattern!(r"^\./\w[\w.-]*$").is_match(module),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(language: Language, imports: &str, body: &str) -> String {
        let source = match language {
            Language::Python => format!("{imports}\ndef test_a(api):\n    {}\n", body.replace('\n', "\n    ")),
            _ => format!("{imports}\ntest('a', async () => {{\n{body}\n}});\n"),
        };
        let (file, secrets) = (&SuiteFile::parse(language, &source)[0], &Secrets::default());
        objection_to_head(file, secrets).or_else(|| objection(&file.members[0], file, secrets)).unwrap_or_default()
    }

    #[test]
    fn a_script_may_not_reach_past_the_api_skip_or_swallow() {
        use Language::{Python, TypeScript};
        for (language, imports, body, named) in [
            (Python, "", "open('a', 'w')", "`open`"),
            (Python, "from pathlib import Path as P", "P('a').unlink()", "`pathlib`"),
            (Python, "", "import subprocess", "`subprocess`"),
            (Python, "import os", "os.remove('a')", "`os.remove`"),
            (Python, "from os import system", "system('a')", "`os`"),
            (Python, "from shutil import *", "rmtree('a')", "`shutil`"),
            (Python, "from ..app import db", "db.clear()", "`..app`"),
            (Python, "from pytest import skip", "skip()", "`pytest`"),
            (Python, "import pytest", "pytest.skip()", "may be skipped"),
            (Python, "", "try:\n    assert a()\nexcept Exception:\n    pass", "catches an exception"),
            (TypeScript, "import { rm } from 'node:fs';", "rm('a');", "`node:fs`"),
            (TypeScript, "import '../../src/db';", "a();", "`../../src/db`"),
            (TypeScript, "", "await import('node:fs');", "`import()`"),
            (TypeScript, "", "require('child_process');", "`require`"),
            (TypeScript, "", "process.exit(0);", "`process.exit`"),
            (TypeScript, "", "ctx.skip();", "may be skipped"),
            (TypeScript, "", "try { expect(a).toBe(b); } catch {}", "catches an exception"),
        ] {
            assert!(reason(language, imports, body).contains(named), "{body}: {}", reason(language, imports, body));
        }
        let python = "open = api.get(os.environ['A'], exit=re.compile('a'))\nassert open.json()['os'] == unique()";
        assert_eq!(reason(Python, "import os\nimport re\nimport shutil\nfrom .data import unique", python), "");
        let typescript = "const module = await api.get(process.env.A);\nexpect(module.body.global).toBe(1);";
        assert_eq!(reason(TypeScript, "import { api } from './client.js';", typescript), "");
    }
}
