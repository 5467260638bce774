//! The reads that go with another request, as the generated client makes them.

use std::time::{Duration, Instant};

use antigen_base::Result;
use antigen_ownership::Effect;
use url::Url;

use super::connection::Connection;
use super::wire::Request;
use crate::run::Exchange;
use crate::{BuiltinSettings, words};

/// How long the work that a 202 stands for may take.
pub const MAX_WAIT_FOR_WORK: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const UNFINISHED: &str = "pending queued accepted running processing inprogress creating provisioning";

pub fn add_current_etag(connection: &mut Connection, settings: &BuiltinSettings, request: &mut Request) -> Result<()> {
    let url = request.url.split('?').next().unwrap_or_default().to_owned();
    if let Some(tag) = read(connection, settings, request, url)?.as_ref().and_then(|it| it.headers["etag"].as_str()) {
        request.add_header("If-Match", tag.to_owned());
    }
    Ok(())
}

/// After a 202, waits as long as it asks, and then until its `Location` shows a thing that is no longer under way.
pub fn await_work(
    connection: &mut Connection,
    settings: &BuiltinSettings,
    request: &Request,
    accepted: &Exchange,
) -> Result<()> {
    if accepted.status != 202 {
        return Ok(());
    }
    let (started, asked) = (Instant::now(), accepted.headers["retry-after"].as_str().and_then(|it| it.parse().ok()));
    std::thread::sleep(Duration::from_secs(asked.unwrap_or(0)).min(MAX_WAIT_FOR_WORK));
    let location = accepted.headers["location"].as_str().filter(|_| request.method != "DELETE");
    let Some(url) = location.and_then(|location| Url::parse(&request.url).ok()?.join(location).ok()) else {
        return Ok(());
    };
    while read(connection, settings, request, url.to_string())?.is_some_and(|it| is_under_way(&it))
        && started.elapsed() < MAX_WAIT_FOR_WORK
    {
        connection.stop_if_cancelled()?;
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}

fn is_under_way(poll: &Exchange) -> bool {
    let says_so = |key| {
        poll.reply
            .as_ref()
            .and_then(|it| it[key].as_str())
            .is_some_and(|it| words::among(&words::squash(it), UNFINISHED))
    };
    matches!(poll.status, 202 | 404) || says_so("status") || says_so("state")
}

/// With the credentials of `like`. `None` unless the spec has a plain read at that address.
fn read(
    connection: &mut Connection,
    settings: &BuiltinSettings,
    like: &Request,
    url: String,
) -> Result<Option<Exchange>> {
    let BuiltinSettings { spec, api, ownership, .. } = settings;
    let operation =
        url.strip_prefix(&api.base_url).filter(|it| it.starts_with('/')).and_then(|it| spec.find_operation("GET", it));
    if !operation.is_some_and(|it| {
        ownership.index.effect(spec.index_of(it)) == Effect::Read && !api.exclusions.matches("GET", &it.path)
    }) {
        return Ok(None);
    }
    let mut read = Request { method: "GET".to_owned(), url, headers: like.headers.clone(), body: None };
    read.headers.retain(|(name, _)| !["content-type", "if-match"].contains(&name.to_lowercase().as_str()));
    api.auth.main.query.iter().for_each(|(name, value)| read.add_query(name, value));
    let mut exchange = Exchange::default();
    connection.transmit(&read, &mut exchange).map(|_| Some(exchange))
}
