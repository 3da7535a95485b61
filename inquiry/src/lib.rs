//! Questions about files, answered on the host that has them.
//!
//! A coordinator answers those about its own files by itself. With `--each-host`, it sends the others to a
//! worker, which runs the same code. So only listings, samples and checksums travel, and never whole files.

mod checksums;
mod disk;
mod inquiry;
mod landmarks;
mod listed;
mod listing;
mod probing;
mod text;

use brc_proto::{Invalid, PROTOCOL, v1};
pub use checksums::{LastLines, Passages, SharedStart, Stock, Walk, WholeLines};
pub use disk::{Disk, explain};
pub use inquiry::{Inquiry, decode_answer, encode};
pub use landmarks::{Found, LANDMARK_ROWS, Search, row_hash};
pub use listed::{FileId, Listed, file_id, identity_of, is_untouched, path_of};
pub use listing::{Around, Catalogue, Identify, List, Namesakes};
pub use probing::{FindCut, IsUnchanged, ReadBytes, Sample, Sampled, find_cut};
pub use text::TextFile;

/// Answers an inquiry that has come from another process.
pub fn serve(disk: Disk, request: &v1::InquireRequest) -> Result<v1::InquireResponse, Invalid> {
    if request.protocol != PROTOCOL {
        return Err(Invalid::Protocol(request.protocol));
    }
    let answer = match &*request.name {
        List::NAME => inquiry::serve::<List>,
        Identify::NAME => inquiry::serve::<Identify>,
        Around::NAME => inquiry::serve::<Around>,
        Namesakes::NAME => inquiry::serve::<Namesakes>,
        Sample::NAME => inquiry::serve::<Sample>,
        ReadBytes::NAME => inquiry::serve::<ReadBytes>,
        FindCut::NAME => inquiry::serve::<FindCut>,
        IsUnchanged::NAME => inquiry::serve::<IsUnchanged>,
        Walk::NAME => inquiry::serve::<Walk>,
        SharedStart::NAME => inquiry::serve::<SharedStart>,
        WholeLines::NAME => inquiry::serve::<WholeLines>,
        LastLines::NAME => inquiry::serve::<LastLines>,
        Passages::NAME => inquiry::serve::<Passages>,
        Search::NAME => inquiry::serve::<Search>,
        _ => return Err("an inquiry of an unknown kind".into()),
    };
    Ok(v1::InquireResponse { answer: answer(disk, &request.inquiry)? })
}
