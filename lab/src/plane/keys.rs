//! The plane's certificate authority, its serving certificate and the key that signs tokens.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

pub struct Keys {
    pub ca_pem: String,
    pub server: Arc<ServerConfig>,
}

/// Writes ca.crt, tls.crt, tls.key, sa.key and sa.pub.
pub fn generate(folder: &Path) -> Result<Keys, Box<dyn std::error::Error>> {
    let mut ca = CertificateParams::default();
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(DnType::CommonName, "lab-ca");
    let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

    // A separate leaf: rustls rejects a CA certificate that a server presents as its own.
    let key = KeyPair::generate()?;
    let leaf = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?.signed_by(&key, &ca)?;
    let token_key = KeyPair::generate()?;
    for (file, pem) in [
        ("ca.crt", ca.pem()),
        ("tls.crt", leaf.pem()),
        ("tls.key", key.serialize_pem()),
        ("sa.key", token_key.serialize_pem()),
        ("sa.pub", token_key.public_key_pem()),
    ] {
        fs::write(folder.join(file), pem)?;
    }

    let server = ServerConfig::builder_with_provider(Arc::new(crypto()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![leaf.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
    Ok(Keys { ca_pem: ca.pem(), server: Arc::new(server) })
}

/// An unguessable bearer token, since other users of the machine can reach loopback too.
pub fn token() -> String {
    let mut bytes = [0; 16];
    let random = crypto().secure_random;
    random.fill(&mut bytes).expect("the system has no randomness");
    format!("{:032x}", u128::from_be_bytes(bytes))
}

#[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
fn crypto() -> CryptoProvider {
    ring::default_provider()
}
