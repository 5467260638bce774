//! `antigen init`, and what else a new user meets first.

use std::process::Command;

use crate::support::fixture_text;
use crate::support::libraries::{has_program, provided};
use crate::support::project::Project;
use crate::support::run::{Finished, Running};

const SPRING_CLASS: &str =
    "package com.acme;\n/** The class Shop. */\n@SpringBootApplication(exclude = A.class)\nclass App {}";

fn project_of(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    files.iter().for_each(|(name, content)| project.write(name, content));
    project
}

/// With no package manager on the PATH, so that each command is printed and nothing is downloaded.
fn init_offline(project: &Project, options: &[&str]) -> Finished {
    let mut command = project.bare_command(&[&["init"], options].concat());
    command.env("PATH", project.outside("nothing"));
    Running::start(command, project.folder()).finish().exits(0)
}

#[track_caller]
fn assert_holds(project: &Project, name: &str, parts: &[&str]) {
    let text = project.read(name);
    parts.iter().for_each(|part| assert!(text.contains(part), "{name} lacks {part:?}:\n{text}"));
}

/// Returns the lines that were added.
#[track_caller]
fn assert_only_grew(project: &Project, name: &str, before: &str) -> String {
    let (after, mut old) = (project.read(name), before.split_inclusive('\n').peekable());
    let added: String = after.split_inclusive('\n').filter(|line| old.next_if_eq(line).is_none()).collect();
    assert_eq!(old.next(), None, "{after}");
    added
}

#[test]
fn the_manuals_first_commands_lead_from_an_empty_folder_to_a_proved_suite() {
    if !has_program("mvn") {
        return;
    }
    let project = Project::new();
    project.write("openapi.yaml", &fixture_text("notes.yaml"));
    let page =
        include_str!("../../../../docs/getting-started.md").replace("http://localhost:8080", &project.server.url);
    let lines: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("antigen ")).collect();
    let [init, generate] = lines[..] else { panic!("{lines:?}") };

    project.run_line(&format!("{init} --build-tool maven")).exits(0).says(&["Wrote pom.xml", "run `antigen generate`"]);

    project.run_line(&format!("{generate} --author builtin --no-held-out")).exits(0).says(&["=== SUCCESS ==="]);
}

#[test]
fn it_finds_the_spec_and_replaces_nothing() {
    let project = Project::new();
    project.run_line("init").exits(2).says(&["no OpenAPI file and no code", "--spec"]);
    project.write("src/test/resources/old.json", r#"{"swagger": "2.0", "paths": {}}"#);
    project.write("docs/my api.yaml", &fixture_text("notes.yaml"));
    project.write(".gitignore", "mine");

    project.run_line("init --build-tool gradle").exits(0).says(&["It is docs/my api.yaml", "old.json", "gradlew"]);

    assert_eq!(project.read(".gitignore"), "mine");
    project.run_line("plan").exits(0).says(&["POST /notes"]);
    project.run_line("init").exits(2).says(&["antigen.yml is there already"]);
}

#[test]
fn the_schema_accepts_what_init_writes_with_its_comments_switched_on_and_refuses_a_misspelt_key() {
    let (project, Some(modules)) = (Project::new(), provided("ANTIGEN_TEST_NODE_MODULES")) else { return };
    project.write("main.py", "print()");
    project.run_line("init").exits(0).says(&["antigen debt"]);
    let config =
        antigen_base::pattern!(r"(?m)^# (\s*[a-z]\w*:)").replace_all(&project.read("antigen.yml"), "$1").into_owned();
    let check =
        "const check = new (require('ajv'))({allowUnionTypes: true}).compile(require('./.antigen.schema.json'));
        process.exit(check(require('js-yaml').load(process.argv[1])) ? 0 : 7)";
    let status = |text: &str| {
        Command::new("node")
            .args(["-e", check, text])
            .env("NODE_PATH", &modules)
            .current_dir(project.folder())
            .status()
            .unwrap()
            .code()
    };

    assert!(config.contains("\n  mutationThreshold: 70"), "{config}");
    assert_eq!([&config, "auth: {login: {pth: /}}", "author: nobody"].map(status), [Some(0), Some(7), Some(7)]);
}

#[test]
fn a_pom_gets_what_fits_its_spring_boot_and_keeps_its_own_bytes() {
    let parent = |version| {
        format!("<parent><artifactId>spring-boot-starter-parent</artifactId><version>{version}</version></parent>")
    };
    let imported = "<properties><boot>3.3.1</boot></properties><dependencyManagement><dependencies><dependency>\
        <artifactId>spring-boot-dependencies</artifactId><version>${boot}</version></dependency></dependencies></dependencyManagement>";
    for (boot, after_validator, springdoc, is_spelt_out) in [
        (parent("3.5.16"), "<scope>", "2.8.17", false),
        (parent("4.0.5"), "<version>6.3.0", "3.0.3", false),
        (imported.to_owned(), "<scope>", "2.6.0", true),
    ] {
        let pom = format!(
            "\u{feff}<project>\r\n\t{boot}\r\n\t<!-- Zoë's </dependencies> -->\r\n\t<dependencies>\r\n\t\t<dependency><groupId>b</groupId>\
             <artifactId>spring-boot-starter-webflux</artifactId></dependency>\r\n\t</dependencies>\r\n</project>\r\n"
        );
        let project = project_of(&[
            ("pom.xml", &pom),
            ("src/main/java/App.java", SPRING_CLASS),
            ("src/main/resources/application.properties", "spring.webflux.base-path=/hidden"),
            ("src/test/resources/application.properties", "spring.profiles.active=qa"),
            ("src/main/resources/application-qa.yml", "spring:\n  webflux.basePath: ${BASE:/shop/}"),
        ]);
        init_offline(&project, &["--no-edit"]).says(&["--no-edit is given", "<artifactId>rest-assured</artifactId>"]);
        assert_eq!(project.read("pom.xml"), pom);

        std::fs::remove_file(project.path("antigen.yml")).unwrap();
        init_offline(&project, &[]).says(&["Added to pom.xml: spring-boot-starter-test, rest-assured"]);

        let added = assert_only_grew(&project, "pom.xml", &pom);
        assert!(!added.replace("\r\n", "").contains(['\n', ' ']), "{added:?}");
        assert_eq!([added.contains("<classesDirectory>"), added.contains("<goal>verify")], [is_spelt_out; 2]);
        let validator = format!("json-schema-validator</artifactId>\r\n\t\t\t{after_validator}");
        let springdoc = format!("starter-webflux-api</artifactId>\r\n\t\t\t<version>{springdoc}<");
        assert_holds(&project, "pom.xml", &[&validator, &springdoc, "maven-failsafe-plugin"]);
        let config =
            ["spec: \"http://localhost:{port}/shop/v3/api-docs\"", "\n  springBootApplication: com.acme.App\n"];
        assert_holds(&project, "antigen.yml", &config);
        project.run_line("config").exits(0);

        std::fs::remove_file(project.path("antigen.yml")).unwrap();
        assert!(!init_offline(&project, &[]).text.contains("Added"));
    }
}

#[test]
fn the_context_path_comes_once_in_the_base_url() {
    for (server, path, expected) in
        [("/", "/a", "/app"), ("/app/v1", "/a", "/app/v1"), ("/v1", "/a", "/app/v1"), ("/", "/app/a", "")]
    {
        let spec =
            format!("openapi: 3.0.3\nservers: [{{url: {server}}}]\npaths:\n  {path}: {{get: {{responses: {{}}}}}}");
        let project = project_of(&[
            ("build.gradle", "plugins { id 'org.springframework.boot' version '3.5.16' }"),
            ("src/main/kotlin/App.kt", "package com.acme\n@SpringBootApplication\n@RestController\nopen class App"),
            ("src/main/resources/application.properties", "server.servlet.context-path=/app/"),
            ("openapi.yaml", &spec),
        ]);
        init_offline(&project, &[]);
        assert_holds(&project, "antigen.yml", &[&format!("baseUrl: \"http://localhost:{{port}}{expected}\"\n")]);
    }
}

#[test]
fn a_build_keeps_running_the_tests_that_it_has() {
    let (spec, options) = (fixture_text("notes.yaml"), ["--base-url", "http://localhost:8080"]);
    let init = |library: &str| {
        let pom = format!(
            "<project><dependencies><dependency><groupId>a</groupId><artifactId>{library}</artifactId></dependency></dependencies><build/></project>"
        );
        let project = project_of(&[("pom.xml", &pom), ("openapi.yaml", &spec), ("src/main/java/A.java", "")]);
        (init_offline(&project, &options), project.read("pom.xml") == pom, project)
    };
    let (_, _, project) = init("junit");
    assert_holds(&project, "pom.xml", &["junit-vintage-engine", "<build>\n  <plugins>", "maven-surefire-plugin"]);
    assert!(!project.read("pom.xml").contains("failsafe"));

    let (finished, is_unchanged, _) = init("testng");
    finished.says(&["would stop its TestNG tests", "<artifactId>junit-jupiter</artifactId>"]);
    assert!(is_unchanged);
}

#[test]
fn gradle_runs_the_suite_apart_with_the_main_code_and_the_resources_of_the_tests() {
    let Some(gradle) = provided("ANTIGEN_TEST_GRADLE") else { return };
    let script = "plugins { id(\"java\") }\nrepositories { mavenCentral() }\n// dependencies {\ndependencies {\n  testImplementation(libs.rest.assured)\n}\n";
    let test = r#"class ATest { @org.junit.jupiter.api.Test void reads() throws Exception {
        org.assertj.core.api.Assertions.assertThat(A.class.getResourceAsStream("/whose")).hasContent("test"); } }"#;
    let project = project_of(&[
        ("settings.gradle", "include 'groovy', 'kotlin'"),
        (
            "gradle/libs.versions.toml",
            "versions.ra = '5.5.7'\n[libraries]\nrest-assured = {module = 'io.rest-assured:rest-assured', version.ref = 'ra'}",
        ),
        ("openapi.yaml", &fixture_text("notes.yaml")),
    ]);
    for (module, name) in [("groovy", "build.gradle"), ("kotlin", "build.gradle.kts")] {
        let sources = [("src/main/java/A.java", "class A {}"), ("src/apiTest/java/ATest.java", test), (name, script)];
        for (name, content) in
            sources.into_iter().chain([("src/main/resources/whose", "main"), ("src/test/resources/whose", "test")])
        {
            project.write(&format!("{module}/{name}"), content);
        }
        init_offline(&project, &["--project", module, "--spec", "openapi.yaml"])
            .says(&["junit-jupiter, json-schema-validator, assertj-core"]);
        assert!(!assert_only_grew(&project, &format!("{module}/{name}"), script).contains("check"));
    }

    let mut command = Command::new(gradle);
    command.args(["--no-daemon", "-Dorg.gradle.jvmargs=-Xmx1g -XX:TieredStopAtLevel=1", "apiTest"]);
    let output = command.current_dir(project.folder()).output().unwrap();

    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    for module in ["groovy", "kotlin"] {
        assert_holds(&project, &format!("{module}/build/test-results/apiTest/TEST-ATest.xml"), &[r#"tests="1""#]);
    }
}

#[test]
fn an_application_that_makes_its_own_tables_gets_an_empty_database() {
    let main = "url = os.getenv('DB', 'sqlite+aiosqlite:///dev.db')\napp = FastAPI()\n";
    for (more, is_replaced) in [("Base.metadata.create_all(engine)\n", true), ("", false)] {
        let project = project_of(&[("main.py", &format!("{main}{more}"))]);
        project.run(&["init", "--no-edit"]).exits(0);
        let config = project.read("antigen.yml");
        assert_eq!(
            config.contains(r#"env: {DB: "sqlite+aiosqlite:///{tempDir}/api-tests.db"}"#),
            is_replaced,
            "{config}"
        );
    }
}

#[test]
fn it_finds_how_to_start_fastapi() {
    let factory = "def make(debug: bool = False) -> FastAPI:\n    app = FastAPI()\n\n    return app\n";
    let prefixed =
        "from app.config import s\nimport x\napi: FastAPI = FastAPI(\n  openapi_url=f\"{s.V1}/spec.json\")\n";
    for (files, target, spec) in [
        (
            &[("main.py", "app = fastapi.FastAPI()"), ("tests/app.py", "app = FastAPI()")][..],
            r#""main:app""#,
            "/openapi.json",
        ),
        (&[("src/shop/__init__.py", factory)], r#""shop:make", --factory, --app-dir, src"#, "/openapi.json"),
        (&[("shop/__init__.py", factory), ("shop/asgi.py", "web = make()")], r#""shop.asgi:web""#, "/openapi.json"),
        (
            &[("app/main.py", prefixed), ("app/config.py", "class S:\n    V1: str = '/v1'")],
            r#""app.main:api""#,
            "/v1/spec.json",
        ),
    ] {
        let project = project_of(files);
        init_offline(&project, &[]).says(&["python -m venv .venv"]);
        let command = format!(r#"command: [python, -m, uvicorn, {target}, --port, "{{port}}"]"#);
        assert_holds(&project, "antigen.yml", &[&command, &format!("{{port}}{spec}\"")]);
    }
}

#[test]
fn python_packages_are_declared_where_the_project_has_its_own() {
    for (name, before, after) in [
        (
            "pyproject.toml",
            "[dependency-groups]\r\ndev = [\r\n\t'pytest'  # mine\r\n]\r\n",
            "[dependency-groups]\r\ndev = [\r\n\t'pytest',  # mine\r\n\t\"httpx\",\r\n\t\"jsonschema\"\r\n]\r\n",
        ),
        (
            "pyproject.toml",
            "\u{feff}[project.optional-dependencies]\ntest = ['Requests>2', 'pytest',]",
            "\u{feff}[project.optional-dependencies]\ntest = ['Requests>2', 'pytest', \"jsonschema\",]",
        ),
        (
            "pyproject.toml",
            "project.dependencies = ['httpx', 'pytest']",
            "project.dependencies = ['httpx', 'pytest']\n\n[dependency-groups]\ndev = [\n    \"jsonschema\",\n]\n",
        ),
        ("pyproject.toml", "[tool.poetry.dependencies]\nhttpx = '*'", "[tool.poetry.dependencies]\nhttpx = '*'"),
        ("requirements-dev.txt", "# httpx\r\npytest==8", "# httpx\r\npytest==8\r\nhttpx\r\njsonschema\r\n"),
    ] {
        let project = project_of(&[(name, before), ("a.py", ""), ("openapi.yaml", &fixture_text("notes.yaml"))]);
        let finished = init_offline(&project, &[]);
        assert_eq!(project.read(name), after);
        assert_eq!(finished.text.contains("poetry add --group dev pytest jsonschema"), before == after);
    }
}

#[test]
fn a_node_project_is_started_from_its_sources_and_gets_packages_from_its_own_manager() {
    for (scripts, lock, command, install) in [
        (
            r#""start": "node dist/a.js", "dev": "tsx watch a.ts""#,
            "package-lock.json",
            "[npx, tsx, a.ts]",
            "npm install --save-dev",
        ),
        (r#""start": "node a.js", "dev": "nodemon a.js""#, "pnpm-lock.yaml", "[pnpm, run, start]", "pnpm add -D"),
        (
            r#""start": "node dist/a.js", "build": "tsc""#,
            "yarn.lock",
            r#""yarn run build && yarn run start""#,
            "yarn add -D",
        ),
    ] {
        let manifest = |more| {
            format!(
                "{{\r\n\t\"scripts\": {{\r\n\t\t{scripts}{more}\r\n\t}}, \"dependencies\": {{\"express\": \"5\", \"prettier\": \"3\", \"jest\": \"^29.7\", \"typescript\": \"5\"}}}}"
            )
        };
        let spec = fixture_text("notes.yaml");
        let project = project_of(&[
            ("package.json", &manifest("")),
            (lock, ""),
            ("a.ts", "listen(env.PORT)"),
            ("openapi.yaml", &spec),
        ]);

        init_offline(&project, &[]).says(&[install, "ajv@8 @jest/globals@29 ts-jest@29"]);

        assert_holds(&project, ".gitignore", &["/build/antigen/\n"]);
        assert_eq!(
            project.read("package.json"),
            manifest(",\r\n\t\t\"test:api\": \"jest --config tests/generated/jest.config.cjs\"")
        );
        assert_holds(&project, "antigen.yml", &[&format!("\n  command: {command}\n  env: {{PORT: \"{{port}}\"}}")]);
    }
}

#[test]
fn a_folder_with_no_code_gets_a_project_in_the_language_that_is_asked_for() {
    for (language, manifest, part) in
        [("python", "pyproject.toml", "jsonschema"), ("typescript", "package.json", "vitest run")]
    {
        let project = project_of(&[("openapi.yaml", &fixture_text("notes.yaml"))]);
        init_offline(&project, &["--language", language]);
        assert_holds(&project, manifest, &[part]);
        assert_holds(&project, ".gitignore", &["\nfault_simulation_report.json\n"]);
    }
}

#[test]
fn completions_work_in_bash() {
    let script = format!(
        r#"eval "$('{}' completions bash)"; COMP_WORDS=(antigen unit --mut); COMP_CWORD=2; _antigen antigen --mut unit; echo "${{COMPREPLY[*]}}""#,
        env!("CARGO_BIN_EXE_antigen")
    );
    let output = Command::new("bash").args(["-c", &script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--mutation-threshold\n");
}
