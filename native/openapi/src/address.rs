//! Where a file of a spec is, and getting its text.

use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use antigen_api_client::{blocking_client, describe_failure};
use antigen_base::{Error, Result, files};
use percent_encoding::percent_decode_str;
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Address {
    File(PathBuf),
    Web(Url),
}

impl Address {
    /// What a reference in this file names. It never leads from the disk to the web, or to another host.
    pub(crate) fn join(&self, name: &str) -> Result<Self, String> {
        let is_remote = name.contains("://") || name.starts_with("//") || name.starts_with("\\\\");
        match self {
            Self::File(_) if is_remote => {
                Err("Antigen fetches no remote file. Save it beside the spec and refer to that".to_owned())
            }
            Self::File(file) => {
                let folder = file.parent().map(PathBuf::from).unwrap_or_default();
                Ok(Self::File(folder.join(&*percent_decode_str(name).decode_utf8_lossy())))
            }
            Self::Web(url) => on_same_server(url, name).map(Self::Web).ok_or_else(|| "it is on another server".into()),
        }
    }

    /// The same for every spelling of one file.
    pub(crate) fn identity(&self) -> Self {
        match self {
            Self::File(file) => Self::File(files::resolve(file).unwrap_or_else(|_| file.clone())),
            Self::Web(_) => self.clone(),
        }
    }

    /// `headers` go with a request for it.
    pub(crate) fn read(&self, headers: &[(String, String)]) -> Result<String> {
        match self {
            Self::File(file) => files::read_user_text(file, "spec"),
            Self::Web(url) => files::user_text(&self.fetch(url.clone(), headers)?, &format!("spec {self}")),
        }
    }

    fn fetch(&self, mut url: Url, headers: &[(String, String)]) -> Result<Vec<u8>> {
        let message = |cause: &str| format!("Cannot fetch the spec {self}: {cause}");
        let down = |cause: &str| Error::unavailable(message(cause)).hint("Check the URL, and that its server is up.");
        let client = blocking_client(url.as_str(), TIME_LIMIT)?;
        for _ in 0..=MAX_REDIRECTS {
            let request = headers.iter().fold(client.get(url.clone()), |it, (name, value)| it.header(name, value));
            let reply = request.timeout(TIME_LIMIT).send().map_err(|failure| down(&describe_failure(&failure)))?;
            let (status, location) = (reply.status(), reply.headers().get("location").and_then(|it| it.to_str().ok()));
            match location.filter(|_| status.is_redirection()).map(|location| on_same_server(&url, location)) {
                Some(Some(next)) => url = next,
                Some(None) => {
                    return Err(Error::bad_input(message("it redirects to another server"))
                        .hint("Give the URL that it redirects to."));
                }
                None if status.is_success() => {
                    let mut bytes = Vec::new();
                    let read = reply.take(files::MAX_TEXT_BYTES + 1).read_to_end(&mut bytes);
                    return read.map(|_| bytes).map_err(|cause| down(&cause.to_string()));
                }
                None => {
                    return Err(Error::bad_input(message(&format!("the server answered {status}")))
                        .hint("Check the URL. The headers of `auth` are sent only to the base URL's own server."));
                }
            }
        }
        Err(down("it redirects without end"))
    }
}

fn on_same_server(url: &Url, reference: &str) -> Option<Url> {
    url.join(reference).ok().filter(|next| next.origin() == url.origin())
}

/// A URL is shown without its query, which may hold a key.
impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(formatter),
            Self::Web(url) => formatter.write_str(&url[..url::Position::AfterPath]),
        }
    }
}
