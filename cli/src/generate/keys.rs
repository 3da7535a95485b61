//! The names that rows are drawn from, each with its mean.

#[derive(Clone, Copy, Default)]
pub struct Key {
    /// Where `name;` starts in [`Keys::text`].
    pub start: usize,
    /// The length of `name;`.
    pub length: u32,
    pub mean_tenths: i16,
}

#[derive(Default)]
pub struct Keys {
    pub text: Vec<u8>,
    pub list: Vec<Key>,
}

impl Keys {
    pub fn push(&mut self, name: &str, mean_tenths: i16) {
        self.list.push(Key { start: self.text.len(), length: name.len() as u32 + 1, mean_tenths });
        self.text.extend_from_slice(name.as_bytes());
        self.text.push(b';');
    }
}
