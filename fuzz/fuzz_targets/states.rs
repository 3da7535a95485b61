//! A damaged state is refused. So is one with true checksums and any content, or else it merges without a panic.

#![no_main]

use std::ops::Range;
use std::sync::Arc;

use brc_engine::aggregate::GroupLayout;
use brc_engine::state::{Groups, KeyHasher};
use brc_proto::saved::{Partials, ReadError, Writer, read_contents};
use brc_proto::v1;
use prost::Message;

/// Random bytes seldom make a valid state, so the input is a list of edits to one of these.
const VALID: [&[u8]; 3] = [
    include_bytes!("../../tests/it/states/kept/1/flags.state"),
    include_bytes!("../../tests/it/states/kept/1/statement.state"),
    include_bytes!("../../tests/it/states/kept/1/flags.1.shard"),
];

/// Where, how many bytes are removed there, and what is inserted.
type Edit<'a> = (u16, u8, &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: (u8, bool, Vec<(u8, Edit)>)| {
    let (valid, edits) = (VALID[usize::from(input.0) % VALID.len()], input.2);
    if input.1 {
        let mut state = valid.to_vec();
        edits.into_iter().for_each(|(_, edit)| apply(&mut state, edit));
        assert_eq!(merge(&state).is_ok(), state == valid);
    } else {
        let mut blocks = blocks_of(valid);
        for (block, edit) in edits {
            // Half of the edits go to the manifest.
            let index = (usize::from(block) % (2 * blocks.len())).min(blocks.len() - 1);
            apply(&mut blocks[index], edit);
        }
        _ = sealed(blocks).map(|state| merge(&state));
    }
});

fn apply(bytes: &mut Vec<u8>, (at, removed, inserted): Edit) {
    let at = usize::from(at) % (bytes.len() + 1);
    bytes.splice(at..bytes.len().min(at + usize::from(removed)), inserted.iter().copied());
}

fn blocks_of(state: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut blocks) = (&state[16..state.len() - 8], Vec::new());
    while let Some(&length) = rest.first_chunk() {
        let block = rest.split_off(..12 + u32::from_le_bytes(length) as usize).unwrap();
        blocks.push(block[12..].to_vec());
    }
    blocks
}

fn sealed(mut blocks: Vec<Vec<u8>>) -> Option<Vec<u8>> {
    let (mut manifest, mut state) = (v1::Manifest::decode(&*blocks.pop()?).ok()?, Vec::new());
    let mut writer = Writer::new(&mut state).unwrap();
    blocks.iter().for_each(|block| writer.block(block).unwrap());
    manifest.pieces.first_mut()?.blocks = Some(writer.end_piece());
    writer.finish(&manifest).unwrap();
    Some(state)
}

fn merge(state: &[u8]) -> Result<(), ReadError> {
    let part = |bytes: Range<u64>| &state[bytes.start as usize..bytes.end as usize];
    let contents = read_contents(state.len() as u64, |bytes| Ok(part(bytes)))?;
    let schema = Arc::new(GroupLayout::new(&contents.plan));
    let mut groups = Groups::new(schema.clone(), KeyHasher::new(1));
    for piece in &contents.pieces {
        let mut partials = Partials::new(
            part(piece.blocks.start..piece.blocks.end),
            &contents,
            piece.whole_section(),
            &schema,
        );
        while let Some(mut partial) = partials.read()? {
            partial.renumber(&schema, &|place| place.wrapping_add(1));
            groups.merge(&partial);
        }
    }
    for id in groups.filled() {
        contents.plan.calls.iter().for_each(|&call| _ = groups.finish(call, id));
    }
    Ok(())
}
