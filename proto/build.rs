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
    Ok(tonic_prost_build::configure().bytes(".brc.v1.Segment.block").compile_fds(descriptors)?)
}
