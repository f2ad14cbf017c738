//! Stage 3: aligning polar strings as a longest common subsequence, bit-parallel (Hyyrö 2004).

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x16, u8x32, u8x64, u32x16};
use prefetch_index::prefetch_index;

use super::Parameters;
use super::geometry::turn_steps;
use super::pairs::Pairs;
use super::references::{MOST_PAIRS, ReferencePairs};

/// The most elements in a string: one to each bit of a word.
pub const LENGTH: usize = 32;
/// Elements lie nearer than this, in steps of 2 px.
pub const REACH: i32 = 128;
/// A radius outside every box.
pub const PADDING: u8 = 200;
/// Degrees times pixels in an arc 8 px long.
const ARC: i32 = 458;
/// One aligned pair counts as this much descriptor agreement.
pub const PAIR_MERIT: i32 = 24;

/// The neighbours of one reference, in order of radial angle.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct PolarString {
    /// Radius in steps of 2 px, then radial angle and direction from the reference's direction.
    pub polar: [[u8; LENGTH]; 3],
    pub minutia: [u8; LENGTH],
}

impl PolarString {
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_index(self.polar.as_slice(), 0);
        prefetch_index(self.polar.as_slice(), 2);
    }

    /// The radius, radial angle and direction of each element.
    pub fn elements(&self) -> impl Iterator<Item = [u8; 3]> {
        let all = (0..LENGTH).map(|place| self.polar.each_ref().map(|column| column[place]));
        all.take_while(|&[radius, ..]| radius != PADDING)
    }
}

/// Half the sides of the box around an element, for each 16 px band of radius.
pub struct Tolerances([[u8; 16]; 3]);

impl Tolerances {
    pub fn new(parameters: &Parameters) -> Self {
        let by_band = |side: &dyn Fn(i32) -> i32| {
            std::array::from_fn(|band| side(16 * band as i32 + 8) as u8)
        };
        Self([
            by_band(&|radius| (parameters.box_radius + radius / 20 + 1) / 2),
            by_band(&|radius| turn_steps(parameters.box_angle + ARC / radius)),
            by_band(&|_| turn_steps(parameters.box_direction)),
        ])
    }
}

/// The alignments of up to 16 pairs of strings, a lane to each. Rows are the elements of `a`.
#[repr(C, align(64))]
pub struct Aligner {
    /// The elements of `b` whose box holds each element of `a`.
    matches: [[u32; MOST_PAIRS]; LENGTH],
    /// Each row of the dynamic-programming table, as the columns where its value steps up.
    steps: [[u32; MOST_PAIRS]; LENGTH + 1],
}

impl Default for Aligner {
    fn default() -> Self {
        Self {
            matches: [[0; MOST_PAIRS]; LENGTH],
            steps: [[0; MOST_PAIRS]; LENGTH + 1],
        }
    }
}

impl Aligner {
    #[inline(always)]
    pub fn align<S: Simd>(
        &mut self,
        simd: S,
        tolerances: &Tolerances,
        a: &[PolarString],
        b: &[PolarString],
        references: &ReferencePairs,
    ) {
        let mut columns = [0; MOST_PAIRS];
        for lane in (0..references.count.min(MOST_PAIRS)).step_by(2) {
            let first = references.get(lane);
            let second = references.get((lane + 1).min(references.count - 1));
            let (rows, boxes) = ([&a[first.i], &a[second.i]], [&b[first.j], &b[second.j]]);
            let real = self.find_matches(simd, tolerances, rows, boxes, lane);
            (columns[lane], columns[lane + 1]) = (real as u32, (real >> 32) as u32);
        }
        let columns = u32x16::load_array(simd, columns);
        let mut flat = u32x16::splat(simd, u32::MAX);
        for (matches, steps) in self.matches.iter().zip(&mut self.steps[1..]) {
            let matches = u32x16::load_array_ref(simd, matches) & columns;
            flat = (flat + (flat & matches)) | (flat & !matches);
            (!flat).store_array(steps);
        }
    }

    /// Fill two lanes of `matches`, and return which columns of each are not padding.
    #[inline(always)]
    fn find_matches<S: Simd>(
        &mut self,
        simd: S,
        tolerances: &Tolerances,
        rows: [&PolarString; 2],
        boxes: [&PolarString; 2],
        lane: usize,
    ) -> u64 {
        let zero = u8x64::splat(simd, 0);
        let (mut low, mut width) = ([zero; 3], [zero; 3]);
        let mut centres = [zero; 3];
        for (axis, centre) in centres.iter_mut().enumerate() {
            *centre = u8x32::load_array_ref(simd, &boxes[0].polar[axis])
                .combine(u8x32::load_array_ref(simd, &boxes[1].polar[axis]));
        }
        let band = (centres[0] >> 3) & 15;
        for axis in 0..3 {
            let table = u8x64::block_splat(u8x16::load_array(simd, tolerances.0[axis]));
            let side = table.swizzle_dyn_within_blocks(band);
            (low[axis], width[axis]) = (centres[axis] - side, side + side);
        }
        for (half, matches) in self.matches.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let mut elements = [zero; 3];
            for (axis, sixteen) in elements.iter_mut().enumerate() {
                let first = u8x16::from_slice(simd, &rows[0].polar[axis][16 * half..][..16]);
                let second = u8x16::from_slice(simd, &rows[1].polar[axis][16 * half..][..16]);
                *sixteen = u8x32::block_splat(first).combine(u8x32::block_splat(second));
            }
            for (place, row) in (0..16).zip(matches) {
                let place = u8x64::splat(simd, place);
                let mut inside = mask8x64::splat(simd, true);
                for axis in 0..3 {
                    let value = elements[axis].swizzle_dyn_within_blocks(place);
                    inside &= (value - low[axis]).simd_le(width[axis]);
                }
                let inside = inside.to_bitmask();
                (row[lane], row[lane + 1]) = (inside as u32, (inside >> 32) as u32);
            }
        }
        centres[0].simd_ne(PADDING).to_bitmask()
    }

    /// Outside the `skipped` lanes, the first with the most merit: pairs and descriptor agreement.
    #[inline(always)]
    pub fn best(&self, references: &ReferencePairs, skipped: u32) -> (usize, i32) {
        // Merit above the lanes that follow, so that the greatest is the first of the best.
        let mut best = 0;
        for (lane, reference) in references.iter().enumerate() {
            let pairs = 1 + self.steps[LENGTH][lane].count_ones() as i32;
            let merit = (pairs * PAIR_MERIT + reference.agreement) as u32 * (!skipped >> lane & 1);
            best = best.max(merit as usize * MOST_PAIRS + (MOST_PAIRS - 1 - lane));
        }
        let (merit, from_last) = (best / MOST_PAIRS, best % MOST_PAIRS);
        (MOST_PAIRS - 1 - from_last, merit as i32)
    }

    /// List the references of one lane, and the minutiae that its alignment pairs.
    #[inline(always)]
    pub fn trace(
        &self,
        lane: usize,
        a: &[PolarString],
        b: &[PolarString],
        references: &ReferencePairs,
        pairs: &mut Pairs,
    ) {
        let reference = references.get(lane);
        let (rows, columns) = (&a[reference.i].minutia, &b[reference.j].minutia);
        pairs.clear();
        pairs.push(reference.i, reference.j);
        let mut open = u32::MAX;
        pairs.extend((0..LENGTH).rev().map(|row| {
            let (here, above) = (
                self.steps[row + 1][lane] & open,
                self.steps[row][lane] & open,
            );
            // Steps only ever move left, so the larger word has one more: this row is paired.
            let (paired, from_end) = (here > above, here.leading_zeros());
            let before = (u32::MAX >> 1).wrapping_shr(from_end);
            open = std::hint::select_unpredictable(paired, before, open);
            (
                paired,
                rows[row].into(),
                columns[!from_end as usize % LENGTH].into(),
            )
        }));
    }
}
