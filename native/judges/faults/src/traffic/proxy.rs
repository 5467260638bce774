//! A loopback HTTP proxy for one worker.

use std::io::{self};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use antigen_base::{Error, Result};
use antigen_runner::Channel;
use antigen_runner::Route;
use antigen_sandbox::OwnPort;
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::StatusCode;
use hyper::body::Incoming;
use hyper::header::UPGRADE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::LazyConfigAcceptor;

use super::gateway::Application;
use super::gateway::ProxyMode;
use super::in_process::{self, Destination};
use super::links::Links;
use super::upstream::{MAX_BODY_BYTES, NoReply, too_large};
use super::{Gateway, Probe, Reply, Request, ownership, probes, tunnel};

/// Decides what a test gets.
pub trait Listener: Send + Sync + 'static {
    fn refused(&self, reason: &str);

    fn running_class(&self) -> String;

    /// The loopback ports on which the tests' own process listens.
    fn own_ports(&self) -> Vec<u16>;

    /// Whether the run is one that is recorded, in which no reply is changed.
    fn only_records(&self) -> bool;

    /// Something was sent or answered that no recording can hold.
    fn unrecordable(&self, reason: &str);

    /// `None` sends the request on to the server.
    fn requested(&self, request: &Request) -> Option<Reply>;

    /// Whether each read is to be sent again without its parameters.
    fn wants_probes(&self) -> bool;

    fn forwarded(&self, request: Request, outcome: Forwarded) -> Reply;
}

pub struct Forwarded {
    /// An error if there was no connection.
    pub reply: Result<Reply>,
    pub overlaps: bool,
    pub probes: Vec<Probe>,
}

/// Stops when it is dropped.
pub struct Proxy {
    pub route: Route,
    task: JoinHandle<()>,
    _open: OwnPort,
}

struct Handler<L> {
    gateway: Arc<Gateway>,
    listener: Arc<L>,
    port: u16,
    /// `None` without a base URL.
    links: Option<Links>,
    in_flight: AtomicUsize,
    /// Those of them that are for the tests' own process.
    in_process: AtomicUsize,
}

/// Counts a request as awaiting its reply, even if its client hangs up.
struct InFlight<'a>(&'a AtomicUsize);

impl<'a> InFlight<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Proxy {
    pub async fn start(gateway: Arc<Gateway>, listener: Arc<impl Listener>) -> Result<Self> {
        let cannot_listen = |cause| {
            Error::unavailable(format!("Cannot open a port on 127.0.0.1: {cause}"))
                .hint("Antigen records tests through a local proxy. Allow it to listen on the loopback address.")
        };
        let socket = TcpListener::bind(("127.0.0.1", 0)).await.map_err(cannot_listen)?;
        let port = socket.local_addr().map_err(cannot_listen)?.port();
        let route = gateway.route(port);
        let links = route.api.as_ref().map(|api| Links::new(api, port));
        let handler = Arc::new(Handler { gateway, listener, port, links, in_flight: 0.into(), in_process: 0.into() });
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = socket.accept().await {
                connections.spawn(Arc::clone(&handler).receive(stream));
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { route, task, _open: OwnPort::new(port) })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl<L: Listener> Handler<L> {
    async fn receive(self: Arc<Self>, stream: TcpStream) {
        if let Err(cause) = self.unwrap(stream).await {
            tracing::debug!("a test's connection broke: {cause}");
        }
    }

    async fn unwrap(&self, stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        if tunnel::is_from_hook(&mut stream).await? {
            return self.serve_hook(Channel::over(stream)).await;
        }
        let tunnel = tunnel::open(&mut stream).await?;
        let proxy_mode = ProxyMode {
            is_tls: tunnel::starts_tls(&mut stream).await?,
            tunnel,
            proxy_port: self.port,
            is_from_hook: false,
        };
        if !proxy_mode.is_tls {
            return self.serve(stream, &proxy_mode).await;
        }
        let start = LazyConfigAcceptor::new(Default::default(), stream).await?;
        let asked =
            proxy_mode.tunnel.as_deref().and_then(|address| Some(address.rsplit_once(':')?.0.trim_matches(['[', ']'])));
        let server =
            self.gateway.authority.server_for(start.client_hello().server_name().or(asked).unwrap_or("localhost"));
        self.serve(start.into_stream(server.ok_or(io::ErrorKind::InvalidInput)?).await?, &proxy_mode).await
    }

    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin, proxy_mode: &ProxyMode) -> io::Result<()> {
        let service = service_fn(async |request| match self.answer(request, proxy_mode).await {
            reply if reply.is_broken => Err("the server gave no reply"),
            reply => Ok(into_response(reply)),
        });
        // A connection that stayed open after its run would carry state from one fault to the next.
        let mut server = http1::Builder::new();
        server.keep_alive(false).title_case_headers(true).auto_date_header(false);
        server.serve_connection(TokioIo::new(stream), service).await.map_err(io::Error::other)
    }

    async fn serve_hook(&self, mut channel: Channel) -> io::Result<()> {
        let (head, body) = in_process::receive_request(&mut channel).await?;
        let proxy_mode = ProxyMode { tunnel: None, is_tls: false, proxy_port: self.port, is_from_hook: true };
        let request = self.gateway.admit(head, body, &proxy_mode, &self.application()).map_err(io::Error::other)?;
        let reply = match self.listener.requested(&request) {
            Some(reply) => Some(reply),
            // A control gets its reply in the same way as a run with a fault. That shows that this way does not break
            // the test.
            None => {
                let reply = self.forward(request, Destination::Hook(&mut channel)).await;
                Some(reply).filter(|_| !self.listener.only_records())
            }
        };
        in_process::send_reply(&mut channel, reply).await
    }

    fn application(&self) -> Application {
        Application { ports: self.listener.own_ports(), is_serving: self.in_process.load(Ordering::Relaxed) > 0 }
    }

    async fn answer(&self, request: hyper::Request<Incoming>, proxy_mode: &ProxyMode) -> Reply {
        let (head, body) = request.into_parts();
        let links = self.links.as_ref().filter(|_| proxy_mode.calls_proxy(&head));
        if head.headers.get(UPGRADE).is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket")) {
            return self.give_up(&format!("{} is a WebSocket", head.uri.path()));
        }
        let body = match Limited::new(body, MAX_BODY_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(cause) if cause.is::<hyper::Error>() => return Reply::broken(),
            Err(_) => return self.give_up(&format!("A request to {} {}", head.uri.path(), too_large())),
        };
        let mut request = match self.gateway.admit(head, body, proxy_mode, &self.application()) {
            Ok(request) => request,
            Err(reason) => return self.refuse(&reason),
        };
        links.inspect(|links| links.lead_to_server(&mut request));
        let mut reply = match self.listener.requested(&request) {
            Some(reply) => reply,
            None => self.forward(request, Destination::Network).await,
        };
        links.inspect(|links| links.lead_to_proxy(&mut reply));
        reply
    }

    async fn forward(&self, request: Request, mut destination: Destination<'_>) -> Reply {
        let (overlaps, _counted) = (self.in_flight.load(Ordering::Relaxed) > 0, InFlight::new(&self.in_flight));
        let _served = request.is_in_process.then(|| InFlight::new(&self.in_process));
        let admitted = match ownership::admit(&self.gateway, &request, &self.listener.running_class()).await {
            Ok(admitted) => admitted,
            Err(refusal) => return self.refuse(&refusal.to_string()),
        };
        let reply = match destination.send(&self.gateway.upstream, &request, "").await {
            Ok(reply) => Ok(reply),
            Err(NoReply::Broken) => Ok(Reply::broken()),
            Err(NoReply::ServerDown(error)) => Err(error),
            Err(NoReply::Unrecordable(how)) => {
                return self.give_up(&format!("The reply to {} {how}", request.operation));
            }
        };
        if let Some((admitted, reply)) = admitted.zip(reply.as_ref().ok())
            && let Some(harm) = admitted.record(&self.gateway, reply).await
        {
            return self.refuse(&harm.to_string());
        }
        let probes = match &reply {
            Ok(reply) if self.listener.wants_probes() => {
                probes::take(&self.gateway, &mut destination, &request, reply).await
            }
            _ => Vec::new(),
        };
        self.listener.forwarded(request, Forwarded { reply, overlaps, probes })
    }

    fn refuse(&self, reason: &str) -> Reply {
        self.listener.refused(reason);
        Reply::made_up(StatusCode::FORBIDDEN, reason)
    }

    fn give_up(&self, what: &str) -> Reply {
        let reason = format!("{what}, which Antigen cannot record.");
        self.listener.unrecordable(&reason);
        Reply::made_up(StatusCode::NOT_IMPLEMENTED, &reason)
    }
}

fn into_response(reply: Reply) -> hyper::Response<Full<Bytes>> {
    let mut response = hyper::Response::new(Full::new(reply.encoded_body()));
    *response.status_mut() = reply.status;
    *response.headers_mut() = reply.headers;
    if let Some(reason) = reply.reason {
        response.extensions_mut().insert(reason);
    }
    response
}
