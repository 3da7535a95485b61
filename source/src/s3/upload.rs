//! Writes a file to an object, a part at a time.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{ObjectStoreExt, PutPayload};

use super::errors::explain;

const LEAST_PART_BYTES: u64 = 8 << 20;
/// S3 allows no more.
const MOST_PARTS: u64 = 10_000;

pub async fn upload(store: AmazonS3, key: Path, file: Arc<File>) -> io::Result<()> {
    let (size, fail) = (file.metadata()?.len(), |error| explain(&error));
    let part_bytes = size.div_ceil(MOST_PARTS).max(LEAST_PART_BYTES);
    let part = |start: u64| {
        let mut bytes = vec![0; part_bytes.min(size - start) as usize];
        file.read_exact_at(&mut bytes, start).map(|()| PutPayload::from(bytes))
    };
    if size <= part_bytes {
        return store.put(&key, part(0)?).await.map(drop).map_err(fail);
    }
    let mut parts = store.put_multipart(&key).await.map_err(fail)?;
    let sent = async {
        for start in (0..size).step_by(part_bytes as usize) {
            parts.put_part(part(start)?).await.map_err(fail)?;
        }
        parts.complete().await.map(drop).map_err(fail)
    };
    let sent = sent.await;
    if sent.is_err() {
        // S3 charges for the parts of an unfinished upload until it is aborted.
        _ = parts.abort().await;
    }
    sent
}
