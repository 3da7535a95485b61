//! Generates the gRPC code, without a system `protoc`.

use std::error::Error;
use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=brc");
    let descriptors = protox::compile(["brc/v1/worker.proto", "brc/v1/state.proto"], ["."])?;
    std::fs::write(
        PathBuf::from(std::env::var("OUT_DIR")?).join("descriptors.bin"),
        descriptors.encode_to_vec(),
    )?;
    // These two are also parts of inquiries.
    let serde = "#[derive(serde::Serialize, serde::Deserialize)]";
    Ok(tonic_prost_build::configure()
        .bytes(".brc.v1.Segment.block")
        .message_attribute(".brc.v1.Identity", serde)
        .message_attribute(".brc.v1.Prefix", serde)
        .compile_fds(descriptors)?)
}
