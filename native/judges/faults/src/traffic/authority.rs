//! A certificate authority that lasts for one run. Its key is never written anywhere.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use antigen_base::{Error, Result, lock};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

/// A client that connects by address names no host.
const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    by_host: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Antigen's proxy");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
        let issuer = KeyPair::generate().and_then(|key| CertifiedIssuer::self_signed(params, key));
        let issuer = issuer.map_err(|cause| Error::unavailable(format!("Cannot make a certificate: {cause}")))?;
        Ok(Self { issuer, by_host: Mutex::default() })
    }

    pub fn pem(&self) -> String {
        self.issuer.pem()
    }

    /// The TLS settings with which the proxy acts as `host`.
    pub fn server_for(&self, host: &str) -> Option<Arc<ServerConfig>> {
        let mut known = lock(&self.by_host);
        if !known.contains_key(host) {
            known.insert(host.to_owned(), Arc::new(self.issue(host)?));
        }
        known.get(host).cloned()
    }

    fn issue(&self, host: &str) -> Option<ServerConfig> {
        let others = LOOPBACK_NAMES.into_iter().filter(|name| *name != host);
        let mut params =
            CertificateParams::new([host].into_iter().chain(others).map(String::from).collect::<Vec<_>>()).ok()?;
        params.distinguished_name.push(DnType::CommonName, host);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate().ok()?;
        let certificate = params.signed_by(&key, &self.issuer).ok()?;
        // The other provider needs a C toolchain for each platform, and this TLS never leaves the machine.
        #[allow(deprecated)]
        let builder = ServerConfig::builder_with_provider(ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().ok()?.with_no_client_auth();
        builder.with_single_cert(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into()).ok()
    }
}
