//! One file, object or stream of the input.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use brc_common::{Layout, Result};
use brc_proto::v1;
use brc_source::Segment;
use brc_source::file::Stamp;

use super::context::Context;
use super::parallel::map_in_parallel;
use super::stored::{Cut, Stored};
use super::stream::Stream;

pub struct Member {
    /// As the user gave it.
    pub name: PathBuf,
    /// Of a regular file.
    pub stamp: Option<Stamp>,
    /// Its last line has no end yet, and is left out.
    pub is_unfinished: bool,
    pub skipped_lines: u64,
    /// The lines of its data that come before what is read now.
    pub lines_read: u64,
    pub layout: Option<Arc<Layout>>,
    /// Of two rows in different files, the one with the lower number is first.
    pub place: u64,
    /// How a saved state will recognize this member. `None` if no state is saved, or it has no rows.
    pub text: Option<Box<v1::Text>>,
    pub body: Body,
}

pub enum Body {
    Stored(Stored),
    Stream(Box<Stream>),
}

/// Positions count from the start of its data.
impl Member {
    pub fn length(&self) -> u64 {
        match &self.body {
            Body::Stored(stored) => stored.length(),
            Body::Stream(stream) => stream.length(),
        }
    }

    pub fn stream(&self) -> Option<&Stream> {
        match &self.body {
            Body::Stored(_) => None,
            Body::Stream(stream) => Some(stream),
        }
    }

    pub fn stored(&self) -> Option<&Stored> {
        if let Body::Stored(stored) = &self.body { Some(stored) } else { None }
    }

    pub fn cut(&self, near: u64, context: &Context) -> Result<Cut> {
        match &self.body {
            Body::Stored(stored) => stored.cut(&self.name, near, self.layout.clone(), context),
            Body::Stream(stream) => Ok(Cut::Found(stream.cut(near, self.layout.as_deref()))),
        }
    }

    pub fn segment(&self, within: Range<u64>) -> Segment {
        let file = self.place;
        match &self.body {
            Body::Stored(stored) => stored.segment(file, within, self.layout.clone()),
            Body::Stream(stream) => stream.segment(file, within, self.layout.clone()),
        }
    }

    /// Its name, and where positions lie in it.
    pub fn locate(&self, within: Range<u64>) -> (PathBuf, Range<u64>) {
        let offsets = match &self.body {
            Body::Stored(stored) => stored.offsets(within),
            Body::Stream(_) => within,
        };
        (self.name.clone(), offsets)
    }
}

/// With more S3 objects than this, they are not checked for changes after the scan, which would double the requests.
/// Each read was pinned to one version of its object anyway.
const OBJECTS_TO_VERIFY: usize = 100;

/// Fails if any member has changed since it was opened.
pub fn verify_all(members: &[Member], context: &Context) -> Result<()> {
    let is_object = |member: &Member| member.stored().is_some_and(Stored::is_object);
    let objects = members.iter().filter(|member| is_object(member)).count();
    let verify = |_, Member { name, stamp, body, .. }: &Member| match body {
        // What a state covers was checked before the scan, and may be rotated now.
        Body::Stored(stored) if stored.length() == 0 && context.options.is_resumed() => Ok(()),
        Body::Stored(stored) if stored.is_object() && objects > OBJECTS_TO_VERIFY => Ok(()),
        Body::Stored(stored) => stored.verify_unchanged(name, *stamp, context),
        Body::Stream(stream) => stream.verify_intact(name, context.options.allow_growth),
    };
    let is_remote = context.options.fleet.is_some() || (1..=OBJECTS_TO_VERIFY).contains(&objects);
    map_in_parallel(members, is_remote, verify).map(drop)
}
