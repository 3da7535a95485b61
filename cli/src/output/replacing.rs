//! Keeps `--save` from replacing what is no state, as `--save *.csv` would do to the first file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use brc_proto::saved::MAGIC;
use brc_source::Location;
use brc_source::s3::Client;

use crate::error::{Error, Result};
use crate::messages::Shown;

/// A state may take the place of any other, however old or damaged, and of an empty file, as `mktemp` makes.
pub fn check_replaceable(name: &Path) -> Result<()> {
    let head = match name.to_str().and_then(|text| text.parse().ok()) {
        Some(location) => head_of_object(&location),
        None => head_of_file(name),
    };
    if MAGIC.starts_with(&head.map_err(|error| Error::io(name, error))?) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{} is no saved state, so --save does not replace it; give --save a new name, before the inputs",
        name.shown()
    )))
}

/// The first bytes of a regular file. Empty for anything else, as only regular files are replaced.
fn head_of_file(name: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    if name.is_file() {
        File::open(name)?.take(MAGIC.len() as u64).read_to_end(&mut head)?;
    }
    Ok(head)
}

fn head_of_object(location: &Location) -> io::Result<Vec<u8>> {
    let s3 = Client::new(1, || {});
    match s3.find(location) {
        Ok(Some(object)) if object.size > 0 => {
            s3.probe(&object, 0, object.size.min(MAGIC.len() as u64) as usize)
        }
        // S3 denies access to a missing key if the caller may not list the bucket.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(Vec::new()),
        found => found.map(|_| Vec::new()),
    }
}
