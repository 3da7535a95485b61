//! What a saved state knows a file or an object by.

use brc_source::file::{FileHash, Fingerprint};
use brc_source::{Container, Source};
use xxhash_rust::xxh64::xxh64;

use super::Stored;

impl Stored {
    /// A hash that identifies a packed file's contents, whatever its name. `None` if it is not packed.
    pub fn archive_hash(&self) -> Option<u64> {
        let numbers = |first: u64, second: u64| [first, second].map(u64::to_le_bytes).concat();
        let identity = match (self.packed?.container, &self.source) {
            (Container::Zip(zipped), _) => numbers(zipped.size, zipped.checksum.into()),
            (_, &Source::File(_, Fingerprint { size, hash: FileHash::Samples(hash) })) => {
                numbers(size, hash)
            }
            (_, Source::Object(object)) => object.etag.clone().into_bytes(),
            _ => return None,
        };
        Some(xxh64(&identity, 0))
    }

    /// Where its rows end. Only unpacking shows that of a packed file.
    pub fn rows_end(&self) -> Option<u64> {
        self.packed.is_none().then_some(self.data.end)
    }

    /// The multi-byte encoding of its text, unless a byte-order mark gives that.
    pub fn encoding(&self) -> Option<&'static encoding_rs::Encoding> {
        self.packed?.encoding
    }
}
