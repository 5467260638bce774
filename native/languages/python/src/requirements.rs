//! The packages that a Python project declares, and adding to those for development.

use antigen_base::{Result, pattern};
use antigen_runner::editor::{Edit, Editor, append, apply, extend_list, insert};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

pub const PYPROJECT: &str = "pyproject.toml";
pub const MAIN_FILES: [&str; 2] = ["requirements.txt", "requirements/base.txt"];
pub const DEV_FILES: [&str; 7] = [
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements/dev.txt",
    "requirements-test.txt",
    "test-requirements.txt",
    "requirements/test.txt",
];
const GROUPS: &str = "dependency-groups";
const DEV_TABLES: [&[&str]; 2] = [&[GROUPS], &["project", "optional-dependencies"]];
const DEV_NAMES: [&str; 4] = ["dev", "test", "tests", "testing"];

pub struct Requirements {
    pub pyproject: Value,
    /// Each as pip takes it.
    pub main: Vec<String>,
    pub dev: Vec<String>,
    /// Those of pyproject.toml among both.
    pub listed: Vec<String>,
    pub files: Vec<&'static str>,
}

impl Requirements {
    pub fn read(editor: &Editor) -> Self {
        let read =
            |name| antigen_base::files::read_user_text(&editor.project.join(name), "manifest").unwrap_or_default();
        let pyproject = Value::Table(read(PYPROJECT).parse().unwrap_or_default());
        let at = |path: &[&str]| path.iter().try_fold(&pyproject, |value, key| value.get(key));
        let list = |path: &[&str]| -> Vec<String> {
            let items = at(path).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            items.filter(|it| !name_of(it).is_empty()).map(str::to_owned).collect()
        };
        let mut main = list(&["project", "dependencies"]);
        let lists = DEV_TABLES.iter().flat_map(|table| DEV_NAMES.map(|name| list(&[table, &[name][..]].concat())));
        let mut dev: Vec<String> = lists.flatten().chain(list(&["tool", "uv", "dev-dependencies"])).collect();
        let listed = [&main[..], &dev].concat();

        let lines = |name| -> Vec<String> {
            let text = read(name);
            let lines = text.lines().filter_map(|line| line.split(" #").next()).map(|it| it.trim_matches([' ', '\\']));
            lines.filter(|it| !name_of(it).is_empty()).map(str::to_owned).collect()
        };
        main.extend(MAIN_FILES.into_iter().flat_map(lines));
        dev.extend(DEV_FILES.into_iter().flat_map(lines));
        // Poetry and Pipenv have the names as keys.
        let pipfile = Value::Table(read("Pipfile").parse().unwrap_or_default());
        let keys = |table: Option<&Value>| -> Vec<String> {
            table
                .and_then(Value::as_table)
                .into_iter()
                .flat_map(Table::keys)
                .filter(|it| *it != "python")
                .cloned()
                .collect()
        };
        main.extend([at(&["tool", "poetry", "dependencies"]), pipfile.get("packages")].into_iter().flat_map(keys));
        let groups = DEV_NAMES.map(|name| at(&["tool", "poetry", "group", name, "dependencies"]));
        let others = [at(&["tool", "poetry", "dev-dependencies"]), pipfile.get("dev-packages")];
        dev.extend(groups.into_iter().chain(others).flat_map(keys));

        let files = MAIN_FILES.into_iter().chain(DEV_FILES).filter(|it| editor.project.join(it).is_file()).collect();
        Self { pyproject, main, dev, listed, files }
    }

    /// As it is declared.
    pub fn find(&self, package: &str) -> Option<&str> {
        self.main.iter().chain(&self.dev).find(|it| name_of(it) == package).map(String::as_str)
    }

    /// Whether it is declared, or comes with one of FastAPI's extras.
    pub fn has(&self, package: &str) -> bool {
        let has_extras = self.find("fastapi").is_some_and(|it| pattern!(r"\[.*\b(standard|all)\b").is_match(it));
        self.find(package).is_some() || has_extras && ["uvicorn", "httpx"].contains(&package)
    }

    /// Returns whether the file was changed.
    pub fn add(&self, editor: &mut Editor, packages: &[&str]) -> Result<bool> {
        let (what, lines) = (packages.join(", "), packages.join("\n") + "\n");
        let own_file = DEV_FILES.into_iter().find(|it| self.files.contains(it));
        if own_file.is_none()
            && editor.project.join(PYPROJECT).is_file()
            && (self.files.is_empty() || !self.listed.is_empty())
        {
            let items: Vec<String> = packages.iter().map(|it| format!("\"{it}\"")).collect();
            let group = format!("dev = [\n    {},\n]\n", items.join(",\n    "));
            let edits = edits_of_pyproject(&editor.read(PYPROJECT), &items, &group);
            return editor.add(PYPROJECT, &what, edits, &format!("[{GROUPS}]\n{group}"));
        }
        let name = own_file.unwrap_or(DEV_FILES[0]);
        let text = editor.read(name);
        let main = self.files.first().filter(|_| own_file.is_none()).map(|it| format!("-r {it}\n"));
        let lines = main.unwrap_or_default() + &lines;
        let edits = if text.contains("--hash=") || text.contains("autogenerated by") {
            Err("a tool compiles it".to_owned())
        } else {
            Ok(vec![append(&text, &lines)])
        };
        editor.add(name, &what, edits, &lines)
    }
}

pub fn name_of(requirement: &str) -> String {
    let name = pattern!(r"^[A-Za-z0-9][\w.-]*").find(requirement.trim()).map_or("", |it| it.as_str());
    name.to_lowercase().replace(['_', '.'], "-")
}

fn edits_of_pyproject(text: &str, items: &[String], group: &str) -> Result<Vec<Edit>, String> {
    let top = DeTable::parse(text).map_err(|cause| format!("it is not TOML ({})", cause.message()))?;
    let top = DeValue::Table(top.into_inner());
    let list_in = |table: &[&str], name: &str| {
        let list = table.iter().try_fold(&top, |value, key| Some(value.get(*key)?.get_ref()))?.get(name)?;
        Some((list.span(), list.get_ref().as_array()?.last().map(|it| it.span())))
    };
    let list = DEV_TABLES.iter().find_map(|table| DEV_NAMES.iter().find_map(|name| list_in(table, name)));
    let header = pattern!(r"(?m)^\[dependency-groups\].*\n").find(text);
    let edits = match (list, header) {
        (Some((list, last)), _) => extend_list(text, list, last, items),
        (None, Some(header)) => vec![insert(header.end(), group.to_owned())],
        (None, None) => vec![append(text, &format!("\n[{GROUPS}]\n{group}"))],
    };
    let is_well_formed = DeTable::parse(&apply(text, edits.clone())).is_ok();
    if is_well_formed { Ok(edits) } else { Err("its dependency groups are in an unusual form".to_owned()) }
}
