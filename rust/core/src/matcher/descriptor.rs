//! Stage 1c: the cells (ring, sector, relative direction) of each reference's nearest neighbours.

use std::array::from_fn;

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use prefetch_index::prefetch_index;

use super::Parameters;
use super::geometry::{LANES, divide, store_bytes};
use super::surroundings::Surroundings;

/// The most minutiae that serve as references: one to each lane of a vector of bytes.
pub const REFERENCES: usize = 64;
pub const NEIGHBOURS: usize = 10;
/// In pixels.
pub const RING_WIDTH: usize = 11;
pub const RINGS: usize = 10;
pub const SECTORS: usize = 24;
pub const DIRECTIONS: usize = 12;
/// A circle is the sectors of one ring and one direction.
const CIRCLES: usize = RINGS * DIRECTIONS;
pub const CELLS: usize = CIRCLES * SECTORS;
/// Cells are stored times this, so that an addressing mode turns one into a byte offset.
pub const STORED: usize = REFERENCES / 8;

/// The descriptors of one template.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Descriptors {
    /// The agreement that each would collect by chance, which is more where minutiae are dense.
    pub chance: [u8; REFERENCES],
    pub count: usize,
    /// Two cells to a word, padded with the cell after the last, which agrees with nothing.
    cells: [[u32; NEIGHBOURS / 2]; REFERENCES],
}

impl Descriptors {
    pub const EMPTY: Self = Self {
        chance: [0; REFERENCES],
        count: 0,
        cells: [[0; NEIGHBOURS / 2]; REFERENCES],
    };

    /// Add the first `count` references of a block.
    #[inline(always)]
    pub fn extend<S: Simd>(
        &mut self,
        simd: S,
        parameters: &Parameters,
        around: &Surroundings<S>,
        count: usize,
    ) {
        let [rings, sectors, directions] = [RINGS, SECTORS, DIRECTIONS].map(|n| n as i32);
        let zero = i32x16::splat(simd, 0);
        let (mut words, mut density) = ([zero; NEIGHBOURS / 2], zero);
        for rank in 0..NEIGHBOURS {
            let near = around.neighbours(rank);
            let ring = divide(near.radius * 2, zero + RING_WIDTH as i32).min(rings);
            let direction = (near.direction * directions + 128) >> 8;
            let direction = direction.simd_eq(directions).select(zero, direction);
            let inside = (direction * rings + ring) * sectors + ((near.angle * sectors) >> 8);
            let cell = ring.simd_lt(rings).select(inside, zero + CELLS as i32);
            words[rank / 2] |= (cell * STORED as i32) << (16 * (rank as u32 % 2));
            density += rings - ring;
        }
        let chance = divide(density * parameters.density_penalty, zero + 100);
        store_bytes(chance, &mut self.chance, self.count / LANES);
        let words = words.map(|word| word.cast_unsigned().to_array());
        for (lane, cells) in self.cells[self.count..][..count].iter_mut().enumerate() {
            *cells = words.each_ref().map(|word| word[lane % LANES]);
        }
        self.count += count;
    }

    #[inline(always)]
    pub fn prefetch(&self, count: usize) {
        prefetch_index(self.chance.as_slice(), 0);
        let words = self.cells[..count.min(REFERENCES)].as_flattened();
        (0..words.len())
            .step_by(16)
            .for_each(|word| prefetch_index(words, word));
    }

    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = [usize; NEIGHBOURS]> {
        let references = self.cells[..self.count].iter();
        references.map(|words| from_fn(|k| words[k / 2] as usize >> (16 * (k % 2)) & 0xffff))
    }
}
