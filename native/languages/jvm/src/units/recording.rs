//! Runs the explorer on a unit's code, and reads its results.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use antigen_base::{Result, lock};
use antigen_events::unit::{Method, Technique, Unit};
use antigen_runner::Child;
use antigen_runner::units::{Module, Recording};
use antigen_syntax::Language;

use crate::path_list;
use crate::units::module_state::{JvmModule, PreparedModule, source_key};
use crate::units::promises::{Promise, promises};
use crate::units::samples::samples;
use crate::units::session::uses_lombok;
use crate::units::test_class::{Recorded, assemble};
use crate::units::text;
use crate::units::work_dir::start_jvm;

/// The explorer ends its own search long before this.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Each costs a JVM and some seconds.
const MAX_STUCK: usize = 4;

#[derive(Default)]
struct ExplorerResults {
    tests: Vec<Recorded>,
    /// Whole methods that the tests call.
    helpers: Vec<String>,
    /// Each with its method.
    obstacles: Vec<(String, String)>,
    stuck: Option<String>,
}

impl JvmModule {
    pub(crate) async fn explore(&self, unit: &Unit, with_trivial: bool) -> Result<Recording> {
        let (prepared, events, started) = (self.prepared()?, &self.settings.events, std::time::Instant::now());
        let mut order = self.order(prepared, unit, with_trivial);
        for _ in 0..MAX_STUCK {
            let idle = self.explorers.lock().await.pop();
            let mut explorer = if let Some(explorer) = idle { explorer } else { self.start_explorer(prepared).await? };
            let results = match tokio::time::timeout(TIME_LIMIT, hear(&mut explorer, &order, unit)).await {
                Ok(Ok(results)) => results,
                Ok(Err(_)) => {
                    events.warning(format!(
                        "{}: running its code ended the JVM, so it gets no tests.\n{}",
                        unit.file,
                        explorer.last_words().await
                    ));
                    return Ok(Recording::default());
                }
                Err(_) => break,
            };
            if let Some(method) = results.stuck {
                order.push(format!("banned\t{method}"));
                continue;
            }
            self.explorers.lock().await.push(explorer);
            tracing::debug!("{} gave {} tests in {:?}", unit.name, results.tests.len(), started.elapsed());
            results
                .obstacles
                .iter()
                .for_each(|(method, obstacle)| events.notice(format!("{method} gets no test: it {obstacle}.")));
            let style = self.style(unit);
            let test_location = self.sources.test_location(unit, style.suffix);
            let recording = assemble(&results.tests, &results.helpers, &unit.name, &test_location, style);
            lock(&self.recorded).extend(recording.tests.iter().map(|name| test_location.name_of(name)));
            return Ok(recording);
        }
        events.warning(format!("{}: its code does not come to an end, so it gets no tests.", unit.file));
        Ok(Recording::default())
    }

    /// The explorer gets none of the user's variables, so no recorded test can contain their values.
    async fn start_explorer(&self, prepared: &PreparedModule) -> Result<Child> {
        let (tool_jvm, sandbox) = (&prepared.tool_jvm, &prepared.work_dir.explorer);
        let mockito = format!("-javaagent:{}", text(tool_jvm.tool("mockito-core")?));
        let options = [
            &*tool_jvm.fence(),
            &mockito,
            "-ea",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            // What a class reads once, as it loads, then differs from what the tests will see, and is not kept.
            if cfg!(windows) { "-Dline.separator=\n" } else { "-Dline.separator=\r\n" },
            "-Xmx768m",
            "-XX:-OmitStackTraceInFastThrow",
            "-Djava.awt.headless=true",
            "-Dfile.encoding=UTF-8",
        ];
        let main = ["-cp", &tool_jvm.class_path(), "io.antigen.explorer.Explorer"];
        let arguments: Vec<String> = options.into_iter().chain(main).map(String::from).collect();
        start_jvm(&tool_jvm.jdk, sandbox, &arguments, sandbox.sandbox.temp(), &BTreeMap::new()).await
    }

    /// What `Order.java` reads.
    fn order(&self, prepared: &PreparedModule, unit: &Unit, with_trivial: bool) -> Vec<String> {
        let (style, key, facts) = (self.style(unit), source_key(unit), &prepared.facts);
        let label =
            |method: &Method| format!("{}.{}", method.owner, if method.is_constructor { "new" } else { &method.name });
        let is_left_out = |method: &&Method| {
            !with_trivial
                && !method.is_constructor
                && unit.methods.iter().all(|it| it.name != method.name || it.is_trivial)
        };
        let wants_examples =
            unit.strategy.as_ref().is_some_and(|it| it.technique == Technique::Example && it.is_forced);
        let has_framework = self.is_application();
        // An application's tests may hold fixtures and builders to make its objects with.
        let own_suite = prepared.suites.first().filter(|suite| has_framework && suite.build_dir == facts.build_dir);
        let test_classes = own_suite.into_iter().flat_map(|suite| &suite.test_classes);
        let flags = [
            ("kotlin", style.language == Language::Kotlin),
            ("mocks", style.mocks.is_some() && !wants_examples),
            ("injects", self.libraries.has("spring-test")),
            ("framework", has_framework),
            ("generated", uses_lombok(unit)),
        ];
        let services = prepared.module_paths.iter().flatten().map(|it| &it.services);
        let mut order = vec![
            format!(
                "classPath\t{}",
                path_list(
                    facts.code.classes.iter().chain(test_classes).chain(&facts.runtime_classpath).chain(services)
                )
            ),
            format!("package\t{}", self.sources.test_location(unit, style.suffix).package),
            format!("assertions\t{}", style.assertions),
            format!("release\t{}", facts.release.or(prepared.tool_jvm.jdk.version()).unwrap_or(8)),
        ];
        order.extend(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| format!("{flag}\t")));
        order.extend(
            prepared
                .classes
                .iter()
                .map(|class| &class.name)
                .chain(&prepared.siblings)
                .map(|name| format!("project\t{name}")),
        );
        order.extend(
            prepared.classes.iter().filter(|class| class.source == key).map(|class| format!("class\t{}", class.name)),
        );
        order.extend(unit.methods.iter().map(|method| format!("method\t{}", label(method))));
        let deciding = unit.methods.iter().filter(|method| method.complexity > 1);
        order.extend(deciding.map(|method| format!("deciding\t{}", label(method))));
        let support = self
            .tests()
            .iter()
            .map(|(_, file)| file)
            .filter(|file| own_suite.is_some() && file.tests().next().is_none());
        order.extend(
            support
                .map(|file| format!("support\t{}", format!("{}.{}", file.package, file.name).trim_start_matches('.'))),
        );
        order.extend(unit.methods.iter().filter(is_left_out).map(|method| format!("trivial\t{}", label(method))));
        for promise in promises(unit) {
            let Promise { method, parameter, condition, exception, sentence } = &promise;
            let (name, arity) = (label(method), method.parameters.len());
            order.push(format!("promise\t{name}\t{arity}\t{parameter}\t{condition}\t{exception}\t{sentence}"));
            order.push(format!("case\t{}\t{parameter}\t{}", method.name, promise.example()));
        }
        for method in &unit.methods {
            let arguments = method.cases.iter().filter_map(|case| case.argument.as_ref());
            order.extend(arguments.map(|it| format!("case\t{}\t{}\t{}", method.name, it.parameter, it.value)));
        }
        order
    }
}

async fn hear(explorer: &mut Child, order: &[String], unit: &Unit) -> io::Result<ExplorerResults> {
    explorer.channel.send(order).await?;
    let mut results = ExplorerResults::default();
    loop {
        match &explorer.channel.receive().await?.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["samples", patterns @ ..] => {
                let texts: Vec<String> =
                    patterns.iter().flat_map(|pattern| samples(pattern)).chain(unit.examples.iter().cloned()).collect();
                explorer.channel.send(&texts).await?;
            }
            &["test", subject, verb, rest, throws, deprecated, main, imports, fixture, body, source] => {
                results.tests.push(Recorded {
                    title: [subject, verb, rest].map(String::from),
                    throws: throws.into(),
                    is_deprecated: !deprecated.is_empty(),
                    is_main_path: !main.is_empty(),
                    imports: imports.into(),
                    fixture: fixture.into(),
                    body: body.into(),
                    source: source.into(),
                })
            }
            &["helper", code] if results.helpers.iter().all(|it| it != code) => results.helpers.push(code.to_owned()),
            ["helper", _] => {}
            &["obstacle", method, obstacle] => {
                let said = (method.to_owned(), obstacle.to_owned());
                results.obstacles.extend(
                    Some(said).filter(|said| !results.obstacles.contains(said)).into_iter().collect::<Vec<_>>(),
                );
            }
            &["stuck", method, frames] => {
                tracing::debug!("{method} is stuck in {frames}");
                return Ok(ExplorerResults { stuck: Some(method.to_owned()), ..results });
            }
            _ => return Ok(results),
        }
    }
}
