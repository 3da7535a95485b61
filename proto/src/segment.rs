//! Conversions for ranges.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::Arc;

use brc_common::Layout;
use brc_common::plan::Plan;
use brc_source::decode::Framing;
use brc_source::decode::zipped::Zipped;
use brc_source::file::{FileHash, Fingerprint};
use brc_source::{Block, Container, Object, Packed, Segment, Source};
use bytes::Bytes;
use encoding_rs::Encoding;

use crate::invalid::Invalid;
use crate::v1;
use crate::v1::packed::Container as WireContainer;
use crate::v1::segment::{Hash, Source as Wire};

impl v1::Range {
    pub fn new<'a>(attempt: u64, segments: impl Iterator<Item = &'a Segment>) -> Self {
        let mut last = None;
        let encode = |segment: &'a Segment| {
            let layout = segment.layout.as_ref();
            let is_new = std::mem::replace(&mut last, layout) != layout;
            v1::Segment::new(segment, layout.filter(|_| is_new).map(|layout| (&**layout).into()))
        };
        Self { attempt, segments: segments.map(encode).collect() }
    }

    /// There is no `plan` when lines are only counted. Only a local worker has `shared` memory.
    pub fn into_segments(
        self,
        plan: Option<&Plan>,
        shared: &Bytes,
    ) -> Result<Vec<Segment>, Invalid> {
        let (mut segments, mut layout) = (Vec::new(), None);
        for mut segment in self.segments {
            if let Some(sent) = segment.layout.take() {
                layout = Some(Arc::new(decode_layout(sent, plan.ok_or(UNSUITED)?)?));
            } else if layout.is_none() && plan.is_some() {
                return Err(UNSUITED.into());
            }
            segments.push(Segment { layout: layout.clone(), ..segment.into_segment(shared)? });
        }
        let (_, inner) = segments.split_last().ok_or("a range without segments")?;
        if inner.iter().all(|segment| segment.is_last) {
            Ok(segments)
        } else {
            Err("a range that leaves a file before its end".into())
        }
    }
}

const UNSUITED: &str = "a layout that does not suit the job";

fn decode_layout(layout: v1::Layout, plan: &Plan) -> Result<Layout, Invalid> {
    if !plan.melts && layout.places.len() != plan.columns.len() {
        return Err(UNSUITED.into());
    }
    layout.try_into()
}

impl From<&Segment> for v1::Segment {
    fn from(segment: &Segment) -> Self {
        Self::new(segment, segment.layout.as_deref().map(Into::into))
    }
}

impl v1::Segment {
    fn new(segment: &Segment, layout: Option<v1::Layout>) -> Self {
        let (source, file_size, hash) = match &segment.source {
            Source::File(path, Fingerprint { size, hash }) => {
                let hash = match *hash {
                    FileHash::Samples(hash) => Hash::SampleHash(hash),
                    FileHash::Stamp(hash) => Hash::StampHash(hash),
                };
                (Wire::Path(path.as_os_str().as_bytes().to_vec()), *size, Some(hash))
            }
            Source::Object(Object { location, size, etag }) => {
                let object = v1::Object { location: location.to_string(), etag: etag.clone() };
                (Wire::Object(object), *size, None)
            }
            Source::Block(Block { bytes, shared_at }) => {
                (shared_at.map_or_else(|| Wire::Block(bytes.clone()), Wire::SharedAt), 0, None)
            }
        };
        let packed =
            segment.packed.map(|Packed { encoding, skipped_bytes, container }| v1::Packed {
                container: match container {
                    Container::Whole => None,
                    Container::Frames(Framing::Gzip) => {
                        Some(WireContainer::Frames(v1::Framing::Gzip.into()))
                    }
                    Container::Frames(Framing::Zstd) => {
                        Some(WireContainer::Frames(v1::Framing::Zstd.into()))
                    }
                    Container::Zip(Zipped { is_deflated, checksum, size }) => {
                        Some(WireContainer::ZipMember(v1::ZipMember {
                            is_deflated,
                            checksum,
                            size,
                        }))
                    }
                },
                encoding: encoding.map(|encoding| encoding.name().into()),
                skipped_bytes,
            });
        Self {
            source: Some(source),
            file: segment.file,
            file_size,
            hash,
            start: segment.bytes.start,
            end: segment.bytes.end,
            is_last: segment.is_last,
            layout,
            packed,
        }
    }

    /// Reads a segment that has its own layout, as one in a saved state does.
    pub fn into_saved(self, plan: &Plan) -> Result<Segment, Invalid> {
        let range = v1::Range { attempt: 0, segments: vec![self] };
        Ok(range.into_segments(Some(plan), &Bytes::new())?.remove(0))
    }

    /// Decodes and validates a segment. Its layout is left as `None`, for the caller to fill in.
    fn into_segment(self, shared: &Bytes) -> Result<Segment, Invalid> {
        let v1::Segment { file_size: size, hash, start, end, is_last, .. } = self;
        let source = match self.source.ok_or("a segment without a source")? {
            Wire::Path(path) if path.starts_with(b"/") => {
                let path = PathBuf::from(OsString::from_vec(path));
                let hash = match hash.ok_or("a file without a hash")? {
                    Hash::SampleHash(hash) => FileHash::Samples(hash),
                    Hash::StampHash(hash) => FileHash::Stamp(hash),
                };
                Source::File(path, Fingerprint { size, hash })
            }
            Wire::Path(_) => return Err("a relative path".into()),
            Wire::Object(v1::Object { location, etag }) => {
                if !etag.bytes().all(|byte| byte.is_ascii_graphic()) {
                    return Err("an ETag that no server would give".into());
                }
                Source::Object(Object { location: location.parse()?, size, etag })
            }
            Wire::Block(bytes) => Source::Block(Block { bytes, shared_at: None }),
            Wire::SharedAt(offset) => {
                let rest = shared.get(offset as usize..);
                let bytes = rest.and_then(|rest| rest.get(..end.wrapping_sub(start) as usize));
                let bytes = shared.slice_ref(bytes.ok_or("a block outside the shared memory")?);
                Source::Block(Block { bytes, shared_at: Some(offset) })
            }
        };
        let packed = self.packed.map(Packed::try_from).transpose()?;
        let is_within = match (&source, packed) {
            (Source::Block(block), None) => {
                end.checked_sub(start) == Some(block.bytes.len() as u64)
            }
            (Source::Block(_), Some(_)) => false,
            (_, Some(Packed { container: Container::Whole, .. })) => {
                (start, end, is_last) == (0, size, true)
            }
            _ => start <= end && end <= size,
        };
        if !is_within {
            return Err("a segment outside its file".into());
        }

        Ok(Segment { source, file: self.file, bytes: start..end, is_last, packed, layout: None })
    }
}

impl TryFrom<v1::Packed> for Packed {
    type Error = Invalid;

    fn try_from(
        v1::Packed { encoding, skipped_bytes, container }: v1::Packed,
    ) -> Result<Self, Invalid> {
        let by_name = |name: String| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or("an unknown encoding")
        };
        let container = match container {
            None => Container::Whole,
            Some(WireContainer::Frames(framing)) => Container::Frames(match framing.try_into() {
                Ok(v1::Framing::Gzip) => Framing::Gzip,
                Ok(v1::Framing::Zstd) => Framing::Zstd,
                _ => return Err("an unknown kind of frames".into()),
            }),
            Some(WireContainer::ZipMember(v1::ZipMember { is_deflated, checksum, size })) => {
                Container::Zip(Zipped { is_deflated, checksum, size })
            }
        };
        Ok(Self { encoding: encoding.map(by_name).transpose()?, skipped_bytes, container })
    }
}

#[cfg(test)]
mod tests {
    use brc_common::Dialect;

    use super::*;

    #[test]
    fn a_layout_is_sent_only_where_it_changes() {
        let narrow = Layout::pair(Dialect::default());
        let wide = Layout { columns: 3, ..narrow.clone() };
        let plan = Plan { columns: vec![String::new(); 2], ..Plan::default() };
        let segments = [&narrow, &narrow, &wide, &wide, &narrow].map(|layout| Segment {
            source: Source::File("/in".into(), Fingerprint { size: 4, hash: FileHash::Stamp(7) }),
            file: 1,
            bytes: 0..4,
            is_last: true,
            packed: None,
            layout: Some(Arc::new(layout.clone())),
        });
        let mut range = v1::Range::new(1, segments.iter());
        let sent: Vec<bool> = range.segments.iter().map(|sent| sent.layout.is_some()).collect();
        assert_eq!(sent, [true, false, true, false, true]);
        assert_eq!(range.clone().into_segments(Some(&plan), &Bytes::new()).unwrap(), segments);
        range.segments.remove(0);
        assert!(range.into_segments(Some(&plan), &Bytes::new()).is_err());
    }
}
