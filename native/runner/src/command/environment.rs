//! The variables that lead a command's HTTP to the proxy, and its test framework to the hooks.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use antigen_api_client::Setting;
use antigen_base::{Result, files};
use tokio::process::Command;

use super::support::HookVariable;
use crate::Route;

const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
const CERTIFICATES: &str = "certificates.pem";
const SYSTEM_CERTIFICATES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/// TLS that goes past the proxy, such as a database's, must still find its authorities.
pub fn write_certificates(folder: &Path, authority: &str) -> Result<()> {
    let own = std::env::var_os("SSL_CERT_FILE").map(PathBuf::from);
    let mut bundles = own.into_iter().chain(SYSTEM_CERTIFICATES.map(PathBuf::from));
    let others = bundles.find_map(|bundle| std::fs::read_to_string(bundle).ok()).unwrap_or_default();
    files::write(&folder.join(CERTIFICATES), format!("{authority}\n{others}"))
}

pub fn lead_to_proxy(command: &mut Command, route: &Route, folder: &Path) {
    let proxy = format!("http://127.0.0.1:{}", route.proxy_port);
    if let Some(api) = &route.api {
        // Some clients send nothing for this machine to a proxy, so the proxy is named as the API itself.
        let own = std::env::vars_os().filter_map(|(name, value)| Some((name, value.into_string().ok()?)));
        for (name, value) in own.chain([(Setting::base_url().variable.into(), api.base_url.clone())]) {
            if let Some(path) = value.strip_prefix(&api.origin).filter(|path| path.is_empty() || path.starts_with('/'))
            {
                command.env(name, format!("{proxy}{path}"));
            }
        }
    }
    command.envs(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"].map(|name| (name, &proxy)));
    command.env_remove("NO_PROXY").env_remove("no_proxy").env("ANTIGEN_PROXY_PORT", route.proxy_port.to_string());
    let readers = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
    command.envs(readers.map(|name| (name, folder.join(CERTIFICATES))));
}

pub fn add(command: &mut Command, variable: &HookVariable) {
    let (HookVariable::Set(name, _) | HookVariable::Option(name, _) | HookVariable::Folder(name, _)) = variable;
    let own = command.as_std().get_envs().find(|(known, _)| known == name).map(|(_, it)| it.map(OsStr::to_owned));
    let old: OsString = own.unwrap_or_else(|| std::env::var_os(name)).unwrap_or_default();
    let value = match variable {
        HookVariable::Option(_, option) if !old.is_empty() => [old, option.into()].join(OsStr::new(" ")),
        HookVariable::Folder(_, folder) if !old.is_empty() => [folder.into(), old].join(OsStr::new(PATH_SEPARATOR)),
        HookVariable::Set(_, new) | HookVariable::Option(_, new) | HookVariable::Folder(_, new) => new.into(),
    };
    command.env(name, value);
}
