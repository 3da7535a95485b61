//! Mutual TLS settings from a folder of PEM files.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

/// Keepalive starts only after the handshake, so a silent caller would otherwise be kept for ever.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);

pub fn worker_config(folder: &Path) -> io::Result<ServerTlsConfig> {
    let (authority, identity) = load(folder, "worker")?;
    Ok(ServerTlsConfig::new()
        .identity(identity)
        .client_ca_root(authority)
        .timeout(HANDSHAKE_TIMEOUT))
}

pub fn coordinator_config(folder: &Path) -> io::Result<ClientTlsConfig> {
    let (authority, identity) = load(folder, "coordinator")?;
    Ok(ClientTlsConfig::new().identity(identity).ca_certificate(authority))
}

/// Reads `ca.crt` with `ROLE.crt` and `ROLE.key`, or with a Kubernetes secret's `tls.crt` and `tls.key`.
fn load(folder: &Path, role: &str) -> io::Result<(Certificate, Identity)> {
    let read = |name: String| {
        let path = folder.join(name);
        let explain = |problem: &dyn std::fmt::Display| {
            let layouts =
                format!("ca.crt with {role}.crt and {role}.key, or with tls.crt and tls.key");
            io::Error::other(format!("{}: {problem}; --tls-dir needs {layouts}", path.display()))
        };
        let text = fs::read_to_string(&path).map_err(|error| explain(&error))?;
        if text.contains("-----BEGIN ") { Ok(text) } else { Err(explain(&"not a PEM file")) }
    };
    let stem = if folder.join(format!("{role}.crt")).exists() { role } else { "tls" };
    let authority = Certificate::from_pem(read("ca.crt".into())?);
    Ok((authority, Identity::from_pem(read(format!("{stem}.crt"))?, read(format!("{stem}.key"))?)))
}
