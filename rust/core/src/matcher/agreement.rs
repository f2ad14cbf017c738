//! Stage 2b: how well the neighbourhoods of two minutiae agree, for all pairs of references.

use fearless_simd::prelude::*;
use fearless_simd::{u8x64, u16x32};

use super::descriptor::{Descriptors, REFERENCES};
use super::field::Field;
use super::pairs::Pairs;

/// The agreement of every pair of references: a row to the other template's, a lane to the probe's.
#[repr(C, align(64))]
pub struct Agreement {
    rows: [[u8; REFERENCES]; REFERENCES],
    /// The greatest value in each lane.
    pub peaks: [u8; REFERENCES],
    count: usize,
    lanes: usize,
    pub probe_is_a: bool,
}

impl Default for Agreement {
    fn default() -> Self {
        Self {
            rows: [[0; REFERENCES]; REFERENCES],
            peaks: [0; REFERENCES],
            count: 0,
            lanes: 0,
            probe_is_a: false,
        }
    }
}

impl Agreement {
    #[inline(always)]
    pub fn measure<S: Simd>(&mut self, simd: S, probe: &Field, other: &Descriptors) {
        let field = probe.lines();
        let probe_chance = u8x64::load_array(simd, probe.chance);
        let mut peaks = u8x64::splat(simd, 0);
        for ((row, cells), &chance) in self.rows.iter_mut().zip(other.cells()).zip(&other.chance) {
            let mut sum = u8x64::splat(simd, 0);
            for cell in cells {
                let line = &field[8 * cell..][..REFERENCES];
                sum = sum.saturating_add(u8x64::from_slice(simd, line));
            }
            sum = sum.saturating_sub(probe_chance).saturating_sub(chance);
            peaks = peaks.max(sum);
            sum.store_array(row);
        }
        peaks.store_array(&mut self.peaks);
        (self.count, self.lanes) = (other.count, probe.count);
    }

    #[inline(always)]
    pub fn rows(&self) -> &[[u8; REFERENCES]] {
        &self.rows[..self.count]
    }

    /// Turn (row, lane) into (index in `a`, index in `b`), or back.
    #[inline(always)]
    pub fn orient(&self, first: usize, second: usize) -> (usize, usize) {
        std::hint::select_unpredictable(self.probe_is_a, (second, first), (first, second))
    }

    /// The agreement of minutia `i` of `a` with `j` of `b`: 0 unless both are references.
    #[inline(always)]
    pub fn between(&self, i: usize, j: usize) -> u8 {
        let (row, lane) = self.orient(i, j);
        self.rows[row % REFERENCES][lane % REFERENCES] * u8::from((i | j) < REFERENCES)
    }

    /// The mean agreement of the references that `pairs` do not put together.
    #[inline(always)]
    pub fn by_chance<S: Simd>(&self, simd: S, pairs: &Pairs) -> f64 {
        let mut sums = u16x32::splat(simd, 0);
        for row in self.rows() {
            sums += u8x64::load_array_ref(simd, row).pairwise_widening_add();
        }
        let paired: u32 = pairs
            .iter()
            .map(|(i, j)| u32::from(self.between(i, j)))
            .sum();
        f64::from(sums.pairwise_widening_add().reduce_sum() - paired)
            / (self.count * self.lanes) as f64
    }
}
