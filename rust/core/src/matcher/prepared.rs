//! Stage 1: all that depends on one template alone.

use std::slice::from_ref;

use fearless_simd::Simd;
use prefetch_index::prefetch_index;

use super::Parameters;
use super::descriptor::{Descriptors, REFERENCES};
use super::echo::{Spacings, echoes};
use super::geometry::LANES;
use super::minutiae::{KEPT, Minutiae};
use super::strings::{LENGTH, PolarString};
use super::surroundings::Surroundings;
use crate::template::Template;

/// Added to a string's length, so that the smallest prints still need some merit.
const EXTRA_LENGTH: usize = 4;

/// A template made ready for comparison.
#[derive(Clone)]
pub struct Prepared {
    pub(super) minutiae: Minutiae,
    pub(super) descriptors: Descriptors,
    pub(super) strings: Vec<PolarString>,
    /// Its factor in the merit that an alignment needs to pass the gate.
    pub(super) gate_factor: f64,
}

impl Prepared {
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, template: Template, parameters: &Parameters) -> Self {
        let mut minutiae = Minutiae::new(simd, template, parameters);
        let references = minutiae.count.min(REFERENCES);
        let (mut descriptors, mut spacings) = (Descriptors::EMPTY, Spacings::EMPTY);
        let mut strings = Vec::with_capacity(references);
        // A doubtful neighbour counts as further away.
        let mut doubt = [0; KEPT];
        for (doubt, &weight) in doubt.iter_mut().zip(&minutiae.weight[..minutiae.count]) {
            let trust = f64::from(weight) / 255.0;
            *doubt = (64.0 / (trust.sqrt() * trust.sqrt().sqrt())) as i32;
        }
        let mut around = Surroundings::new(simd, &minutiae);
        for block in 0..references.div_ceil(LANES) {
            let count = LANES.min(references - block * LANES);
            around.survey(simd, &minutiae, &doubt, block);
            descriptors.extend(simd, parameters, &around, count);
            spacings.set(&around, block);
            around.write_strings(simd, count, &mut strings);
        }
        minutiae.echo = echoes(simd, &descriptors, &spacings);
        Self {
            gate_factor: gate_factor(&minutiae),
            minutiae,
            descriptors,
            strings,
        }
    }

    /// Ask for the sizes and addresses that the next requests depend on.
    #[inline(always)]
    pub(super) fn prefetch_header(&self) {
        prefetch_index(from_ref(&self.minutiae.count), 0);
        prefetch_index(from_ref(&self.strings), 0);
    }

    /// Ask for what stage 2 reads, and for the ends of the strings, which maps their pages.
    #[inline(always)]
    pub(super) fn prefetch_descriptors(&self) {
        self.descriptors.prefetch(self.strings.len());
        prefetch_index(&self.strings, 0);
        prefetch_index(&self.strings, self.strings.len() / 2);
        prefetch_index(&self.strings, self.strings.len().saturating_sub(1));
    }

    /// The memory it holds, in bytes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.strings)
    }
}

/// Longer strings align better by chance, and doubtful minutiae align worse in earnest.
fn gate_factor(minutiae: &Minutiae) -> f64 {
    // At least 1, since a heap of minutiae has none and the factor is a divisor.
    let presence = minutiae.total_presence.max(1);
    let trust = f64::from(presence) / (255 * minutiae.count.max(1)) as f64;
    let [own, full] = [minutiae.count.min(LENGTH), LENGTH].map(|n| (n + EXTRA_LENGTH) as f64);
    own * (trust.sqrt().sqrt() / full).sqrt()
}
