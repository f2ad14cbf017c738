//! Stage 1d: how much each minutia's neighbourhood recurs in its own print.
//!
//! On a lattice, a ring or a line every part echoes the others, so a stranger of the same pattern
//! pairs with it anywhere.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64};

use super::descriptor::{CELLS, Descriptors, REFERENCES, STORED};
use super::geometry::store_bytes;
use super::minutiae::KEPT;
use super::strings::REACH;
use super::surroundings::Surroundings;

/// The steps in an echo of one whole cell.
pub const ECHO_STEPS: usize = 32;
/// The nearest neighbours whose distances make up a reference's spacing.
const SPACED: usize = 6;
/// Two spacings are alike if they differ by at most one part in this many.
const TOLERANCE: u16 = 16;
/// The echo, in cells, of a reference that is spaced like all the others.
const REGULAR: usize = 8;

/// For each reference, the radii of its nearest neighbours, or 0 where it has too few.
pub struct Spacings([[u8; REFERENCES]; SPACED]);

impl Spacings {
    pub const EMPTY: Self = Self([[0; REFERENCES]; SPACED]);

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, around: &Surroundings<S>, block: usize) {
        for (rank, column) in self.0.iter_mut().enumerate() {
            let radius = around.neighbours(rank).radius;
            let none = i32x16::splat(radius.simd, 0);
            store_bytes(radius.simd_lt(REACH).select(radius, none), column, block);
        }
    }

    /// How many of the first `count` references, besides itself, are spaced like this one.
    #[inline(always)]
    fn alike<S: Simd>(&self, simd: S, reference: usize, count: usize) -> usize {
        let (mut apart, mut size) = (u8x64::splat(simd, 0), 0);
        for column in &self.0 {
            let (all, own) = (u8x64::load_array_ref(simd, column), column[reference]);
            apart = apart.saturating_add(all.max(own) - all.min(own));
            size += u16::from(own);
        }
        let alike = apart.simd_le((size / TOLERANCE) as u8).to_bitmask();
        (alike << (REFERENCES - count)).count_ones() as usize - 1
    }
}

/// The cells that each minutia shares with the average reference, and more if it is spaced like
/// many, whichever way they point. One that is no reference is taken to be like the average.
#[inline(always)]
pub fn echoes<S: Simd>(simd: S, descriptors: &Descriptors, spacings: &Spacings) -> [u8; KEPT] {
    let mut users = [0_u16; CELLS + 1];
    for cells in descriptors.cells() {
        for cell in cells {
            users[cell / STORED] += 1;
        }
    }
    // Padding is shared with nobody.
    users[CELLS] = 1;
    let (mut echoes, mut total, count) = ([0; KEPT], 0, descriptors.count);
    for (reference, cells) in descriptors.cells().enumerate() {
        let shared: usize = cells
            .into_iter()
            .map(|cell| usize::from(users[cell / STORED]) - 1)
            .sum();
        let regular = REGULAR * spacings.alike(simd, reference, count).pow(2) / count;
        let echo = (ECHO_STEPS * (shared + regular) / count).min(255);
        echoes[reference] = echo as u8;
        total += echo;
    }
    echoes[count..].fill((total / count.max(1)) as u8);
    echoes
}
