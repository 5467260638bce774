//! One running JVM, and the requests that it answers.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use antigen_base::{Error, Result};
use antigen_events::CompileError;
use antigen_runner::{Child, Run, Selection, TestEvent, WorkerSandbox};
use antigen_sandbox::Record;

use super::launch::{Host, Launch};

pub struct Worker {
    pub child: Child,
    /// `None` for the one that makes the live runs of a user's own tests.
    pub sandbox: Option<(Arc<WorkerSandbox>, Record)>,
    /// Why it may only compile, on a system that has no fence.
    pub refusal: Option<Error>,
    /// The classes that it has run tests of. The first of each may load libraries, or start a whole application.
    known_classes: HashSet<String>,
    /// Whether tests have left so much in it that it should be replaced.
    pub is_worn: bool,
}

impl Worker {
    pub async fn boot(launch: &Launch, sandbox: Option<Arc<WorkerSandbox>>) -> Result<Self> {
        let prefers_java = std::env::var("ANTIGEN_WORKER_HOST").is_ok_and(|host| host == "java");
        let mut cause = String::new();
        for host in [Host::Jni, Host::Java].into_iter().skip(prefers_java.into()) {
            let Some((mut command, _options)) = launch.command(host, sandbox.as_deref())? else { continue };
            let confined = sandbox.as_ref().map(|it| launch.confine(&mut command, &it.sandbox)).transpose();
            let (record, refusal) = confined.map_or_else(|error| (None, Some(error)), |record| (record, None));
            match Child::start(command).await {
                Ok(child) => {
                    tracing::debug!("a worker is up, hosted by {host:?}");
                    return Ok(Self {
                        child,
                        sandbox: sandbox.zip(record),
                        refusal,
                        known_classes: HashSet::new(),
                        is_worn: false,
                    });
                }
                Err(failure) => cause = failure.to_string(),
            }
        }
        Err(super::does_not_start(&cause))
    }

    /// `arguments` are those of `SuiteCompiler.compile`. The errors name files as javac does.
    pub async fn compile(&mut self, arguments: Vec<String>) -> io::Result<Vec<CompileError>> {
        self.child.channel.send(&[vec!["compile".to_owned()], arguments].concat()).await?;
        let mut errors = Vec::new();
        while let Ok([_, file, line, message]) = <[String; 4]>::try_from(self.child.channel.receive().await?) {
            errors.push(CompileError { file, line: line.parse().unwrap_or(0), message });
        }
        Ok(errors)
    }

    pub async fn warm_up(&mut self) -> io::Result<()> {
        if self.known_classes.is_empty() {
            self.child.channel.send(&["warm up".to_owned()]).await?;
            self.child.channel.receive().await?;
        }
        Ok(())
    }

    pub fn is_warm_for(&self, selection: Selection) -> bool {
        matches!(selection, Selection::Ids(ids) if ids.iter().all(|id| self.known_classes.contains(class_in(id))))
    }

    /// `suite` is the file that describes the compiled suite.
    pub async fn run(
        &mut self,
        suite: &str,
        run: Run<'_>,
        observer: &mut (dyn FnMut(TestEvent) + Send),
    ) -> io::Result<()> {
        let head = ["run".to_owned(), suite.to_owned(), format!("{:?}", run.mode), run.route.proxy_port.to_string()];
        let api = run.route.api.as_ref().map(|api| [api.host.clone(), api.port.to_string(), api.base_url.clone()]);
        self.child.channel.send(&[&head[..], &api.unwrap_or_default(), &run.selection.words()].concat()).await?;
        let (known_classes, sandbox) = (&mut self.known_classes, &self.sandbox);
        let mut observer = |event: TestEvent| {
            if let TestEvent::Started(node) = &event {
                known_classes.insert(class_in(&node.id).to_owned());
            }
            if let (Some((sandbox, record)), Selection::Matching(_)) = (sandbox, run.selection) {
                sandbox.report_removals(record, observer);
            }
            match sandbox {
                Some((sandbox, record)) => sandbox.forward(event, record, run.route, observer),
                None => observer(event),
            }
        };
        self.is_worn = !self.child.channel.follow(&mut observer).await?;
        Ok(())
    }
}

/// The start of a JUnit id, up to its outermost class: `[engine:junit-jupiter]/[class:UserTest]`.
fn class_in(id: &str) -> &str {
    id.match_indices('/').nth(1).map_or(id, |(end, _)| &id[..end])
}
