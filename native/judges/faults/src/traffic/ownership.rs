//! Enforces that an author's tests change only the records that this run created.

use std::sync::Arc;
use std::time::Duration;

use antigen_ownership::{Caller, Clearance, Ownership, Refusal};
use hyper::header::{CONTENT_TYPE, HeaderName, HeaderValue, LOCATION, SET_COOKIE};
use tokio::runtime::Handle;

use super::{Gateway, OperationName, Reply, Request, is_form, parts_of};

const READ_TIME: Duration = Duration::from_secs(10);

/// A request that may go on to the server. Its reply must be recorded.
pub struct Admitted {
    ownership: Arc<Ownership>,
    clearance: Clearance,
    described: antigen_ownership::Request,
    origin: String,
}

/// `None` where the rules do not apply: to people's own tests, and to a login on another server.
pub async fn admit(gateway: &Arc<Gateway>, request: &Request, class: &str) -> Result<Option<Admitted>, Refusal> {
    let Some(ownership) = gateway.ownership_over(class).filter(|_| !request.is_foreign && !request.is_in_process)
    else {
        return Ok(None);
    };
    let (gateway, described, origin) = (Arc::clone(gateway), describe(request, gateway), request.origin.clone());
    let work = move || {
        let spec = &ownership.index.spec;
        let operation = spec.find_operation(&described.method, &described.path).map(|it| spec.index_of(it));
        let caller = Caller { guesses: false, uses_permission: true };
        let clearance = ownership.admit(operation, &described, caller, Some(&mut |it| read(&gateway, &origin, it)))?;
        Ok(Some(Admitted { ownership, clearance, described, origin }))
    };
    off_the_runtime(work).await
}

impl Admitted {
    /// Returns the refusal that holds from now on, if the call changed something that was there before.
    pub async fn record(self, gateway: &Arc<Gateway>, reply: &Reply) -> Option<Refusal> {
        let (Self { ownership, clearance, described, origin }, gateway) = (self, Arc::clone(gateway));
        let reply = describe_reply(reply);
        let work = move || ownership.record(clearance, &described, &reply, Some(&mut |it| read(&gateway, &origin, it)));
        off_the_runtime(work).await.harm
    }
}

/// The rules read from the server while they hold a lock, and those reads need the runtime's thread.
async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
}

fn read(gateway: &Gateway, origin: &str, read: &antigen_ownership::Request) -> Option<antigen_ownership::Reply> {
    let header =
        |(name, value): &(String, String)| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    let url = read.url(gateway.base_path());
    let (path, query) = url.split_once('?').map_or((&*url, None), |(path, query)| (path, Some(query.to_owned())));
    let mut request = Request {
        operation: OperationName { method: read.method.clone(), ..OperationName::default() },
        origin: origin.to_owned(),
        path: path.to_owned(),
        query,
        headers: read.headers.iter().filter_map(header).collect(),
        ..Request::default()
    };
    if !read.body.is_null() {
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        request.body = read.body.to_string().into();
    }
    let forwarded = async { tokio::time::timeout(READ_TIME, gateway.upstream.forward(&request)).await };
    Handle::current().block_on(forwarded).ok()?.ok().map(|reply| describe_reply(&reply))
}

fn describe(request: &Request, gateway: &Gateway) -> antigen_ownership::Request {
    let pairs = |bytes: &[u8]| url::form_urlencoded::parse(bytes).into_owned().collect::<Vec<_>>();
    let text = |(name, value): (&HeaderName, &HeaderValue)| Some((name.to_string(), value.to_str().ok()?.to_owned()));
    // A server may act on this header in place of the method.
    let overridden = request.headers.get("x-http-method-override").and_then(|it| it.to_str().ok());
    let body = match parts_of(request) {
        Some(parts) => parts.into_iter().filter(|it| it.file_name.is_none()).map(|it| (it.name, it.text)).collect(),
        None if is_form(&request.headers) => pairs(&request.body).into_iter().collect(),
        None => serde_json::from_slice(&request.body).unwrap_or_default(),
    };
    antigen_ownership::Request {
        method: overridden.map_or(request.operation.method.clone(), str::to_uppercase),
        path: gateway.path_below_base(request),
        query: request.query_pairs(),
        headers: request.headers.iter().filter_map(text).collect(),
        body,
    }
}

fn describe_reply(reply: &Reply) -> antigen_ownership::Reply {
    let cookie = |header: &HeaderValue| Some(header.to_str().ok()?.split(';').next()?.split_once('=')?.1.to_owned());
    antigen_ownership::Reply {
        status: reply.status.as_u16(),
        location: reply.headers.get(LOCATION).and_then(|it| it.to_str().ok()).map(str::to_owned),
        cookies: reply.headers.get_all(SET_COOKIE).iter().filter_map(cookie).collect(),
        body: serde_json::from_slice(&reply.body)
            .unwrap_or_else(|_| antigen_ownership::bare_id(&String::from_utf8_lossy(&reply.body))),
    }
}
