//! Stage 1b: the nearest minutiae in polar form around sixteen references, one to a lane.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64, u32x16};

use super::geometry::{LANES, bearing, load, load_bytes, offsets, root, shuffled, squared_length};
use super::minutiae::{KEPT, Minutiae};
use super::sorting::sort_lanes;
use super::strings::{LENGTH, PADDING, PolarString, REACH};

/// Sorts after every neighbour.
const LEFT_OUT: u32 = u32::MAX;

/// One neighbour of each reference.
#[derive(Clone, Copy)]
pub struct Neighbours<S: Simd> {
    /// In steps of 2 px. It is [`PADDING`] for a reference that has too few neighbours.
    pub radius: i32x16<S>,
    /// The radial angle and the direction, both from the reference's direction.
    pub angle: i32x16<S>,
    pub direction: i32x16<S>,
}

/// A row to each neighbour, the nearest first.
///
/// A word holds, from its high byte: radial angle, minutia, radius and direction. So words sort
/// into the order of a string.
pub struct Surroundings<S: Simd> {
    rows: [u32x16<S>; KEPT],
    count: usize,
}

impl<S: Simd> Surroundings<S> {
    #[inline(always)]
    pub fn new(simd: S, minutiae: &Minutiae) -> Self {
        Self {
            rows: [u32x16::splat(simd, LEFT_OUT); KEPT],
            count: minutiae.count,
        }
    }

    /// Look around one block of references. A neighbour counts as `doubt` / 64 times as far.
    #[inline(always)]
    pub fn survey(&mut self, simd: S, minutiae: &Minutiae, doubt: &[i32; KEPT], block: usize) {
        let references = i32x16::from_fn(simd, |lane| (block * LANES + lane) as i32);
        let origins = load(simd, &minutiae.points, block);
        let facing = load_bytes(simd, &minutiae.coarse[2], block);
        let left_out = u32x16::splat(simd, LEFT_OUT);
        for (j, row) in self.rows[..self.count].iter_mut().enumerate() {
            let vectors = offsets(i32x16::splat(simd, minutiae.points[j]), origins);
            let radius = root(squared_length(vectors)) >> 2;
            let angle = (bearing(vectors) - facing) & 255;
            let remoteness = ((radius * doubt[j]) >> 7).min(254);
            let word = remoteness << 24 | (j as i32) << 16 | radius << 8 | angle;
            let wanted = radius.simd_lt(REACH) & references.simd_ne(j as i32);
            *row = wanted.select(word.cast_unsigned(), left_out);
        }
        sort_lanes(&mut self.rows, self.count);

        // Remoteness has served, which makes room for the direction.
        let [early, late] =
            [0, 64].map(|at| u8x64::from_slice(simd, &minutiae.coarse[2][at..][..64]));
        for row in &mut self.rows[..LENGTH] {
            let own = early.concat_swizzle_dyn(late, ((*row >> 16) & 127).to_bytes());
            let direction = (own.bitcast::<u32x16<S>>() - facing.cast_unsigned()) & 255;
            let word = *row << 24 | *row & 0x00ff_ff00 | direction;
            *row = row.simd_eq(LEFT_OUT).select(left_out, word);
        }
    }

    /// The neighbour that is so many places from the nearest.
    #[inline(always)]
    pub fn neighbours(&self, rank: usize) -> Neighbours<S> {
        let word = padded(self.rows[rank]);
        Neighbours {
            radius: (word >> 8 & 255).cast_signed(),
            angle: (word >> 24).cast_signed(),
            direction: (word & 255).cast_signed(),
        }
    }

    /// Add the strings of the first `count` references. The neighbours lose their order.
    #[inline(always)]
    pub fn write_strings(&mut self, simd: S, count: usize, strings: &mut Vec<PolarString>) {
        sort_lanes(&mut self.rows, self.count.min(LENGTH));
        let mut bytes = [u8x64::splat(simd, 0); LENGTH];
        for (bytes, &row) in bytes.iter_mut().zip(&self.rows) {
            *bytes = padded(row).to_bytes();
        }
        // Five perfect shuffles transpose 32 rows, which brings each byte of a lane into a run.
        for _ in 0..LENGTH.ilog2() {
            bytes = shuffled(bytes);
        }
        for [low, high] in &bytes.as_chunks().0[..count] {
            let ((direction, radius), (minutia, angle)) = (low.split(), high.split());
            strings.push(PolarString {
                polar: [radius.to_array(), angle.to_array(), direction.to_array()],
                minutia: minutia.to_array(),
            });
        }
    }
}

#[inline(always)]
fn padded<S: Simd>(words: u32x16<S>) -> u32x16<S> {
    let padding = u32::from_be_bytes([PADDING, 0, PADDING, PADDING]);
    words
        .simd_eq(LEFT_OUT)
        .select(u32x16::splat(words.simd, padding), words)
}
