//! The exchange with a hook in a client that opens no socket, such as MockMvc. Bodies are in Base64.
//!
//! 1. The hook sends `request`, the method, the URL, the body, and the name and value of each header.
//! 2. Antigen may send `call`, with a parameter to leave out, the query and the body. The parameter is empty for the
//!    test's own request. The hook calls the application, and answers `reply` or `none`.
//! 3. Antigen ends with `reply`, the status, the body and the headers, or with `none`. After `none`, the test gets what
//!    the application gave, which may be an exception.

use std::io;

use antigen_runner::Channel;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{CONTENT_LENGTH, HeaderMap};
use hyper::http::request::Parts;
use url::Url;

use super::upstream::{NoReply, Upstream};
use super::{Reply, Request};

/// Where a request is sent if no recording answers it.
pub enum Destination<'a> {
    Network,
    Hook(&'a mut Channel),
}

impl Destination<'_> {
    /// `without` is the parameter that a probe has left out.
    pub async fn send(&mut self, upstream: &Upstream, request: &Request, without: &str) -> Result<Reply, NoReply> {
        let Self::Hook(channel) = self else { return upstream.forward(request).await };
        upstream.note_use(request);
        let (query, body) = (request.query.clone().unwrap_or_default(), STANDARD.encode(&request.body));
        channel.send(&["call".to_owned(), without.to_owned(), query, body]).await.map_err(|_| NoReply::Broken)?;
        let answer = channel.receive().await.map_err(|_| NoReply::Broken)?;
        let [_, status, body, headers @ ..] = &answer[..] else { return Err(NoReply::Broken) };
        let (status, body) = status.parse().ok().zip(STANDARD.decode(body).ok()).ok_or(NoReply::Broken)?;
        Ok(upstream.read_reply(request, status, &header_map(headers), body))
    }
}

pub async fn receive_request(channel: &mut Channel) -> io::Result<(Parts, Bytes)> {
    let message = channel.receive().await?;
    let [_, method, url, body, headers @ ..] = &message[..] else { return Err(io::ErrorKind::InvalidData.into()) };
    // A client that opens no socket may not have encoded its URL.
    let url = Url::parse(url).map_err(io::Error::other)?;
    let request = hyper::Request::builder().method(&**method).uri(url.as_str()).body(()).map_err(io::Error::other)?;
    let mut head = request.into_parts().0;
    head.headers = header_map(headers);
    Ok((head, STANDARD.decode(body).map_err(io::Error::other)?.into()))
}

pub async fn send_reply(channel: &mut Channel, reply: Option<Reply>) -> io::Result<()> {
    let Some(mut reply) = reply.filter(|reply| !reply.is_broken) else {
        return channel.send(&["none".to_owned()]).await;
    };
    let body = reply.encoded_body();
    if ![StatusCode::NO_CONTENT, StatusCode::NOT_MODIFIED].contains(&reply.status) {
        reply.headers.entry(CONTENT_LENGTH).or_insert(body.len().into());
    }
    let mut message = vec!["reply".to_owned(), reply.status.as_u16().to_string(), STANDARD.encode(body)];
    for (name, value) in &reply.headers {
        message.extend([name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()]);
    }
    channel.send(&message).await
}

/// A header that HTTP does not allow is left out.
fn header_map(names_and_values: &[String]) -> HeaderMap {
    let header = |pair: &[String]| Some((pair[0].parse().ok()?, pair[1].as_bytes().try_into().ok()?));
    names_and_values.chunks_exact(2).filter_map(header).collect()
}
