//! `antigen mcp`: `brief` and `check` as the tools of an MCP server, on standard input and output.

use std::sync::{Arc, Mutex};

use antigen_base::{Error, Result, lock};
use antigen_commands::options::{Brief, Check, Focus};
use antigen_commands::{Context, agent};
use antigen_events::{Event, Outcome, Summary};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

const INSTRUCTIONS: &str = "You write the tests, and Antigen judges them. Call `brief` for one class or one resource of the \
    API, write tests for what it lists, and call `check` on the test file. Repeat until nothing that matters is open. A test \
    that fails because the code is wrong is a finding: report it, and do not change the test to make it pass.";
const BRIEF: &str = "What the tests of one class or one API resource still miss, where new tests belong, the helpers and the \
    style to use, and for an API its operations and real replies.";
const CHECK: &str = "Compiles and runs one test file. Answers with its scores, failing tests, suspected bugs, uncovered lines, \
    surviving mutants, escaped faults and open behaviours.";
const HEARTBEAT: std::time::Duration = std::time::Duration::from_secs(5);

/// What the call that is under way has printed.
pub type Transcript = Arc<Mutex<Vec<String>>>;

enum Call {
    Brief(Brief),
    Check(Check),
}

/// Hands each call to the main task, since one run has the project to itself.
struct Tools {
    focus: Focus,
    calls: mpsc::UnboundedSender<(Call, oneshot::Sender<CallToolResult>)>,
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("antigen", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let text = |description: &str| json!({"type": "string", "description": description});
        let tool = |name, description, properties, required: &str| {
            Tool::new(
                name,
                description,
                rmcp::model::object(json!({"type": "object", "properties": properties, "required": [required]})),
            )
        };
        let subject = "A class or its source file, or a resource of the API or its path";
        let of_check = json!({"file": text("The test file, from the project's folder"), "for": text(&format!("{subject}. By default, the one that the file is named for"))});
        Ok(ListToolsResult::with_all_items(vec![
            tool("brief", BRIEF, json!({"name": text(subject)}), "name"),
            tool("check", CHECK, of_check, "file"),
        ]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let text = |name: &str| Some(request.arguments.as_ref()?.get(name)?.as_str()?.to_owned());
        let required =
            |name| text(name).ok_or_else(|| ErrorData::invalid_params(format!("`{name}` must be a text"), None));
        let focus = self.focus.clone();
        let call = match &*request.name {
            "brief" => Call::Brief(Brief { name: required("name")?, focus }),
            "check" => Call::Check(Check { file: required("file")?.into(), subject: text("for"), focus }),
            other => return Err(ErrorData::invalid_params(format!("There is no tool `{other}`"), None)),
        };
        let (reply, mut answer) = oneshot::channel();
        let ended = || ErrorData::internal_error("The call was not finished", None);
        self.calls.send((call, reply)).map_err(|_| ended())?;
        let start = std::time::Instant::now();
        loop {
            tokio::select! {
                result = &mut answer => return result.map(Into::into).map_err(|_| ended()),
                () = context.ct.cancelled() => return Err(ended()),
                () = tokio::time::sleep(HEARTBEAT) => if let Some(token) = context.meta.get_progress_token() {
                    let _ = context.peer.notify_progress(ProgressNotificationParam::new(token, start.elapsed().as_secs_f64())).await;
                },
            }
        }
    }
}

/// Ends when the client closes standard input. The compiler's JVM and the API's server stay up between calls.
pub async fn serve(focus: Focus, transcript: &Transcript, context: &Context) -> Result<Summary> {
    let (sender, mut calls) = mpsc::unbounded_channel();
    let service = Tools { focus, calls: sender }.serve(rmcp::transport::stdio()).await.map_err(|cause| {
        Error::bad_input(format!("No MCP client is on standard input: {cause}"))
            .hint("Add `antigen mcp` to your agent as a stdio server.")
    })?;
    antigen_jvm::keep_compilers_warm();
    let work = async {
        let mut stamp = String::new();
        while let Some((call, mut reply)) = calls.recv().await {
            if std::mem::replace(&mut stamp, agent::code_stamp(&context.global.project)) != stamp {
                context.server.stop().await;
            }
            lock(transcript).clear();
            tokio::select! {
                result = answer(call, transcript, context) => drop(reply.send(result)),
                () = reply.closed() => {}
            }
        }
    };
    tokio::select! {
        () = work => {}
        _ = service.waiting() => {}
    }
    Ok(Summary::new(Outcome::Success, None))
}

async fn answer(call: Call, transcript: &Transcript, context: &Context) -> CallToolResult {
    let result = match call {
        Call::Brief(options) => agent::brief(&options, context).await,
        Call::Check(options) => agent::check(&options, context).await,
    };
    let has_failed = result.is_err();
    context.events.emit(match result {
        Ok(summary) => Event::Finished(Box::new(summary)),
        Err(Error { message, hint, .. }) => Event::Error { message, hint },
    });
    let content = vec![ContentBlock::text(lock(transcript).join("\n"))];
    if has_failed { CallToolResult::error(content) } else { CallToolResult::success(content) }
}
