//! The files that `go test -overlay` uses instead of Go's own and the project's. Their line numbers stay the same.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use antigen_base::{Result, files, pattern};
use antigen_process::ProcessTree;
use antigen_syntax::Language;
use antigen_syntax::tree::{children, descendants, field_text, text};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

/// Each is the first line of a function in `testing.go`, and the statement that is added to that line.
const IN_TESTING: [(&str, &str); 6] = [
    ("func tRunner(t *T, fn func(t *T)) {", "fn = antigenWatch(t, fn)"),
    // A request belongs to the test that is running, so only one may be.
    ("func (t *T) Parallel() {", "if antigenIsRunning() { return }"),
    ("func (c *common) Cleanup(f func()) {", "f = antigenGuard(c, f)"),
    ("func (c *common) Fail() {", "antigenFail()"),
    ("func (c *common) log(s string) {", "antigenLog(s)"),
    ("examples []InternalExample) *M {", "antigenStart()"),
];
const IN_HTTPTEST: [(&str, &str); 1] = [("func (s *Server) goServe() {", "antigenWatch(s)")];

/// Each file with its new text. Empty if the project has no Go module, or if this version of Go is not supported.
pub async fn files_for(project: &Path) -> Result<Vec<(PathBuf, String)>> {
    let is_manifest = |name: &String| ["go.mod", "go.work"].contains(&antigen_base::paths::name_of(name));
    let is_in_module = project.ancestors().any(|folder| antigen_base::paths::holds(folder, &["go.mod", "go.work"]));
    let names = if which::which("go").is_ok() { antigen_sandbox::copy::files_of(project)? } else { Vec::new() };
    if !is_in_module && !names.iter().any(is_manifest) {
        return Ok(Vec::new());
    }
    let Some(mut overlay) = standard_library(project).await else { return Ok(Vec::new()) };
    for file in
        names.iter().filter(|name| name.ends_with(".go") && !name.starts_with("vendor/")).map(|name| project.join(name))
    {
        let patched = std::fs::read_to_string(&file)
            .ok()
            .filter(|it| it.contains("httptest."))
            .and_then(|source| with_watched_recorders(&source));
        overlay.extend(patched.map(|text| (file, text)));
    }
    Ok(overlay)
}

async fn standard_library(project: &Path) -> Option<Vec<(PathBuf, String)>> {
    let mut go = Command::new("go");
    go.args(["env", "GOROOT", "GOMODCACHE"]).current_dir(project);
    let ((_process, _input, mut output), mut printed) = (ProcessTree::spawn_piped(go).ok()?, String::new());
    output.read_to_string(&mut printed).await.ok()?;
    let [root, modules] = printed.lines().map(Path::new).collect::<Vec<_>>()[..] else { return None };
    // Go refuses to replace a file of a toolchain that it has downloaded itself.
    let sources = Some(root.join("src")).filter(|_| !root.starts_with(modules))?;
    let patch = |name: &str, statements: &[(&str, &str)]| {
        let add = |text: String, (line, statement): &(&str, &str)| {
            text.contains(line).then(|| text.replacen(line, &format!("{line} {statement};"), 1))
        };
        statements.iter().try_fold(String::from_utf8(files::read(&sources.join(name)).ok()?).ok()?, add)
    };
    let (testing, run_tests) = (patch("testing/testing.go", &IN_TESTING)?, pattern!(r"testOk := (runTests\(.*\))"));
    let looped = run_tests.replace(&testing, "testOk := antigenRun(m, func() (bool, bool) { return $1 })");
    // Go 1.20 has all that the added files use.
    let is_recent = sources.join("net/http/responsecontroller.go").is_file();
    let overlay = [
        ("testing/testing.go", (is_recent && looped != testing).then(|| looped.into_owned())?),
        ("testing/antigen.go", include_str!("../../hooks/testing.go.txt").to_owned()),
        ("net/http/httptest/server.go", patch("net/http/httptest/server.go", &IN_HTTPTEST)?),
        ("net/http/httptest/antigen.go", include_str!("../../hooks/httptest.go.txt").to_owned()),
    ];
    Some(overlay.map(|(name, text)| (sources.join(name), text)).into())
}

/// A recorder is plain data, with no moment at which it is complete. So each statement that gives a handler a recorder
/// and a request is put inside `httptest.AntigenServe`. `None` if the file has no such statement.
fn with_watched_recorders(source: &str) -> Option<String> {
    let named = |pattern: &antigen_base::text::Regex| -> HashSet<&str> {
        pattern
            .captures_iter(source)
            .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
            .collect()
    };
    let recorders = named(pattern!(r"(\w+) :?= httptest\.NewRecorder\(\)|(\w+) \*httptest\.ResponseRecorder"));
    let requests = named(pattern!(r"(\w+)(?:, \w+)? :?= http(?:test)?\.NewRequest|(\w+) \*http\.Request"));
    let tree = Language::Go.parse(source).filter(|_| !recorders.is_empty())?;
    let (mut patched, mut copied) = (String::new(), 0);
    for call in descendants(tree.root_node()).filter(|node| node.kind() == "call_expression") {
        let arguments = call.child_by_field_name("arguments").map(children).unwrap_or_default();
        let [writer, request] = arguments[..] else { continue };
        let (handler, writer, request) =
            (field_text(call, "function", source), text(writer, source), text(request, source));
        let is_request = handler.ends_with(".ServeHTTP")
            || requests.contains(request.split(".WithContext(").next().unwrap_or_default())
            || request.starts_with("httptest.NewRequest");
        let is_statement = call.parent().is_some_and(|parent| parent.kind() == "expression_statement");
        if is_statement && is_request && recorders.contains(writer) && call.start_byte() >= copied {
            let served = format!(
                "httptest.AntigenServe({writer}, {request}, func(antigenRequest *httptest.AntigenRequest) {{ \
                 {handler}({writer}, antigenRequest) }}"
            );
            let lost_lines = text(call, source).matches('\n').count() - served.matches('\n').count();
            patched += &format!("{}{served},{})", &source[copied..call.start_byte()], "\n".repeat(lost_lines));
            copied = call.end_byte();
        }
    }
    (copied > 0).then(|| patched + &source[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_with_a_recorder_and_a_request_is_watched_and_no_line_moves() {
        let source = "package a\nfunc f() {\nw := httptest.NewRecorder()\nr, _ := http.NewRequest(a)\ncheck(w, 200)\n\
                      Users(db)(w, r)\nmux.ServeHTTP(\nw,\nmake(),\n)\n}";
        let patched = with_watched_recorders(source).unwrap();
        assert_eq!(patched.lines().count(), source.lines().count());
        assert_eq!(patched.matches("AntigenServe(w, ").count(), 2);
        assert!(patched.contains("check(w, 200)") && patched.contains("{ Users(db)(w, antigenRequest) }"));
        assert_eq!(with_watched_recorders("package a\nfunc f(w http.ResponseWriter) { next.ServeHTTP(w, r) }"), None);
    }
}
