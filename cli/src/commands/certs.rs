//! `brc-coord certs`.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::net::IpAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};

use crate::console;
use crate::error::{Error, Result};
use crate::messages::Shown;
use brc_coordinator::cluster::Listener;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
#[command(after_help = "Example:\n  brc-coord certs --out certs node1.example 10.0.0.2")]
pub struct CertsArgs {
    /// The folder to write to; nothing in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How long the certificates are valid
    #[arg(long, value_name = "N", default_value = "3650", value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,
    /// The workers' names or addresses, as the hosts file has them; *.example.org covers a domain
    #[arg(required = true, value_name = "HOST", value_parser = parse_name)]
    hosts: Vec<String>,
}

struct PemFile {
    name: String,
    text: String,
    mode: u32,
}

pub fn execute(args: &CertsArgs) -> Result<()> {
    let files = issue(&args.hosts, args.days)
        .map_err(|error| Error::Io(format!("cannot make certificates: {error}")))?;
    let mut paths = files.iter().map(|file| args.out.join(&file.name));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        let cure = "nothing was written; give --out a new folder";
        return Err(Error::Usage(format!("{} exists, so {cure}", taken.shown())));
    }
    fs::create_dir_all(&args.out).map_err(|error| Error::io(&args.out, error))?;
    let mut created = Vec::new();
    files
        .iter()
        .try_for_each(|file| file.create_in(&args.out, &mut created))
        .inspect_err(|_| created.iter().for_each(|path| _ = fs::remove_file(path)))?;
    console::note(format_args!(
        "wrote {}: workers need ca.crt and worker.*, and the coordinator ca.crt and coordinator.*",
        args.out.shown()
    ));
    Ok(())
}

/// The CA's key is dropped, so nothing else can ever be signed with it.
fn issue(hosts: &[String], days: u16) -> Result<Vec<PemFile>, rcgen::Error> {
    let now = rcgen::date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or(DAY);
    let subject = |role: &str, names: &[String]| {
        let mut params = CertificateParams::new(names)?;
        params.distinguished_name.push(DnType::CommonName, format!("brc {role}"));
        // Another host's clock may be behind.
        (params.not_before, params.not_after) = (now - DAY, now + DAY * days.into());
        Ok(params)
    };
    let mut authority = subject("CA", &[])?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut files = vec![PemFile { name: "ca.crt".into(), text: authority.pem(), mode: 0o644 }];
    // One purpose each, so that a worker's key cannot be used to read from other workers.
    for (role, names, purpose) in [
        ("worker", hosts, ExtendedKeyUsagePurpose::ServerAuth),
        ("coordinator", &["brc-coordinator".into()], ExtendedKeyUsagePurpose::ClientAuth),
    ] {
        let (mut params, key) = (subject(role, names)?, KeyPair::generate()?);
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![purpose];
        params.use_authority_key_identifier_extension = true;
        let text = params.signed_by(&key, &authority)?.pem();
        files.push(PemFile { name: format!("{role}.crt"), text, mode: 0o644 });
        files.push(PemFile { name: format!("{role}.key"), text: key.serialize_pem(), mode: 0o600 });
    }
    Ok(files)
}

impl PemFile {
    fn create_in(&self, folder: &Path, created: &mut Vec<PathBuf>) -> Result<()> {
        let path = folder.join(&self.name);
        let file = OpenOptions::new().write(true).create_new(true).mode(self.mode).open(&path);
        file.inspect(|_| created.push(path.clone()))
            .and_then(|mut file| file.write_all(self.text.as_bytes()))
            .map_err(|error| Error::io(&path, error))
    }
}

/// Takes a line of a hosts file too, and drops its port.
fn parse_name(text: &str) -> Result<String, &'static str> {
    if text.parse::<IpAddr>().is_ok() {
        return Ok(text.into());
    }
    let (wildcard, rest) = text.strip_prefix("*.").map_or(("", text), |rest| ("*.", rest));
    if !wildcard.is_empty() && !rest.trim_end_matches('.').contains('.') {
        return Err(
            "TLS never matches a wildcard with fewer than two names after it; write *.example.org, or list the hosts",
        );
    }
    Listener::parse(rest)
        .filter(|host| !host.tls_name().split('.').any(str::is_empty))
        .map(|host| format!("{wildcard}{}", host.tls_name()))
        .ok_or("expected a DNS name or an IP address")
}
