//! Compressed copies of objects whose input cannot be read a second time.

use std::cell::RefCell;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;

/// Neighbours resemble each other, so they are compressed together; reading one unpacks them all.
const BLOCK: usize = 128 << 10;

#[derive(Default)]
pub struct Pack {
    /// Each with the offset of its first byte.
    blocks: Vec<(u64, Box<[u8]>)>,
    open: Vec<u8>,
    open_offset: u64,
    /// The block that was read last.
    unpacked: RefCell<Option<(u64, Vec<u8>)>>,
}

impl Pack {
    /// Gives the offset by which to ask for it.
    pub fn put(&mut self, text: &[u8]) -> io::Result<u64> {
        let offset = self.open_offset + self.open.len() as u64;
        self.open.extend(text);
        if self.open.len() >= BLOCK {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&self.open)?;
            self.blocks.push((self.open_offset, encoder.finish()?.as_slice().into()));
            self.open_offset += self.open.len() as u64;
            self.open.clear();
        }
        Ok(offset)
    }

    pub fn get(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let cut = |start: u64, text: &[u8]| {
            let part = text.get((offset - start) as usize..).and_then(|rest| rest.get(..length));
            part.map(<[u8]>::to_vec).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
        };
        let before = &self.blocks[..self.blocks.partition_point(|(start, _)| *start <= offset)];
        let Some((start, block)) = before.last().filter(|_| offset < self.open_offset) else {
            return cut(self.open_offset, &self.open);
        };
        match &mut *self.unpacked.borrow_mut() {
            Some((known, text)) if known == start => cut(*start, text),
            slot => {
                let mut text = Vec::with_capacity(2 * BLOCK);
                DeflateDecoder::new(&block[..]).read_to_end(&mut text)?;
                cut(*start, &slot.insert((*start, text)).1)
            }
        }
    }
}
