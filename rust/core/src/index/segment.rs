//! The inverted lists of up to 32,768 templates.

use fearless_simd::{Level, Simd, dispatch};
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::keys::{CELLS, KEYS, STEPS, Shapes};
use super::points::Points;
use super::triangles;
use crate::Error;
use crate::template::{Template, TemplateSet};

/// The most templates in a segment.
pub const MOST_TEMPLATES: usize = 1 << 15;
/// The most triangles of a template.
const TRIANGLES: usize = 580;
/// A minutia makes a triangle with every two of this many others.
const NEIGHBOURS: usize = 7;
/// Zeros after the last posting, so that a whole vector can be read at any of them.
const PADDING: usize = 16;

// A posting, from the low bit: which quarter of its cell the triangle lies in, in each dimension
// (12 bits); the template's low 6 bits; the bearing (5); the template's high 9 bits. The top 20
// bits are thus the place of a counter, among which 64 templates lie side by side.
pub(super) const COUNTER_SHIFT: u32 = 12;
pub(super) const BEARING_SHIFT: u32 = 18;
const GROUP_SHIFT: u32 = 23;
pub(super) const GROUP: usize = 64;

/// Templates with their index.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub(crate) templates: TemplateSet<'a>,
    pub(super) triangles: &'a [u16],
    pub(super) starts: &'a [u32],
    pub(super) postings: &'a [u32],
}

impl<'a> Segment<'a> {
    /// Join templates to the arrays that [`Postings`] gave for them.
    ///
    /// # Errors
    /// If their sizes disagree.
    pub fn new(
        templates: TemplateSet<'a>,
        triangles: &'a [u16],
        starts: &'a [u32],
        postings: &'a [u32],
    ) -> Result<Self, Error> {
        let fitting = triangles.len() == templates.len()
            && templates.len() <= MOST_TEMPLATES
            && starts.len() == KEYS + 1
            && starts[KEYS] as usize + PADDING == postings.len();
        let segment = Self {
            templates,
            triangles,
            starts,
            postings,
        };
        fitting.then_some(segment).ok_or(Error::DamagedSegment)
    }
}

/// The postings of some templates, not yet sorted by key.
pub struct Postings(Vec<Vec<[u32; 2]>>);

impl Postings {
    /// Describe the triangles of each template, on the current rayon pool.
    ///
    /// # Errors
    /// If there are over [`MOST_TEMPLATES`].
    pub fn new(level: Level, templates: TemplateSet) -> Result<Self, Error> {
        let allowed = 0.0..=MOST_TEMPLATES as f64;
        Error::unless_within(
            "the templates of a segment",
            templates.len() as f64,
            allowed,
        )?;
        let each = (0..templates.len()).into_par_iter();
        let keyed = each.map(|at| dispatch!(level, simd => keyed(simd, templates.get(at), at)));
        Ok(Self(keyed.collect()))
    }

    /// The number of triangles of each template.
    pub fn triangles(&self) -> Vec<u16> {
        self.0.iter().map(|own| own.len() as u16).collect()
    }

    /// The length of the array of postings.
    pub fn room(&self) -> usize {
        self.0.iter().map(Vec::len).sum::<usize>() + PADDING
    }

    /// Sort into zeroed arrays of `KEYS + 1` and of [`Postings::room`] words.
    ///
    /// The caller provides them, since it may know how to get huge pages, which speed up voting.
    pub fn sort_into(&self, starts: &mut [u32], postings: &mut [u32]) {
        for &[key, _] in self.0.iter().flatten() {
            starts[key as usize + 1] += 1;
        }
        // Each key's successor holds its next free place, and so ends up at its own start.
        counts_to_starts(&mut starts[1..]);
        for own in &self.0 {
            // A template's worth of requests keeps the memory busy while they are answered.
            for &[key, _] in own {
                prefetch_index(&*postings, starts[key as usize + 1] as usize);
            }
            for &[key, posting] in own {
                let next = &mut starts[key as usize + 1];
                postings[*next as usize] = posting;
                *next += 1;
            }
        }
    }
}

/// Replace each count by the sum of those before it.
pub(super) fn counts_to_starts(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

/// The key and the posting of each triangle of the template at place `at`.
#[inline(always)]
fn keyed<S: Simd>(simd: S, template: Template, at: usize) -> Vec<[u32; 2]> {
    let points = Points::new(template);
    let chosen = triangles::choose::<S, NEIGHBOURS>(simd, &points, TRIANGLES);
    let owner = ((at / GROUP) << GROUP_SHIFT | (at % GROUP) << COUNTER_SHIFT) as u32;
    let mut keyed = Vec::with_capacity(chosen.len());
    for some in triangles::orders(&points, &chosen, None).chunks(16) {
        let shapes = Shapes::new(simd, &points, some);
        let mut keys = [0; 16];
        let mut postings = shapes
            .bearing
            .map(|bearing| owner | (bearing as u32) << BEARING_SHIFT);
        for (dimension, (places, cells)) in shapes.places.iter().zip(CELLS).enumerate() {
            for lane in 0..16 {
                let place = places[lane].max(0) as u32;
                keys[lane] = keys[lane] * cells as u32 + place / STEPS as u32;
                postings[lane] |= (place % STEPS as u32 / 2) << (2 * dimension);
            }
        }
        keyed.extend((0..some.len()).map(|lane| [keys[lane], postings[lane]]));
    }
    keyed
}
