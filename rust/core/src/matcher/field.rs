//! Stage 2a: a probe's half of the agreement between descriptors, tabulated once for a whole row.
//!
//! Agreement is a symmetric kernel summed over all pairs of cells. With the probe's cells spread by
//! the kernel beforehand, each neighbour in another template costs one vector addition.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u8x64, u16x32};
use fearless_simd_macros::simd;

use super::Parameters;
use super::descriptor::{
    CELLS, DIRECTIONS, Descriptors, REFERENCES, RING_WIDTH, RINGS, SECTORS, STORED,
};
use super::geometry::shuffled;

/// Room for any stored cell, which spares the inner loop its bounds checks.
const FIELD_BYTES: usize = 8 * u16::MAX as usize + REFERENCES;
/// The sectors of a circle, padded so that those of two references fill a vector.
const PADDED: usize = 32;
/// The rows of a draft.
const ROWS: usize = REFERENCES / 2;
/// The rings that a neighbour is spread over in one go.
const BAND: usize = 3;
/// Drafts before the first ring's: room for the widest kernel, whose taps there are zero.
const MARGIN: usize = 4;
/// The rings, padded so that a mask can stand for a bounds check.
const ROOM: usize = RINGS.next_power_of_two();
/// The bytes of a tap.
const TAP: usize = 2 * PADDED;

/// The kernel between cells: for each direction, all that spreads into it.
pub struct Kernel([Vec<Spread>; DIRECTIONS]);

/// What the cells of direction `from` add to a band of circles.
struct Spread {
    from: usize,
    /// The first draft of the band, less the cell's ring.
    offset: usize,
    taps: Taps,
}

/// For a cell's ring and each circle of the band, the kernel by sectors apart. It is repeated, so
/// that each rotation is a slice.
#[repr(C, align(64))]
struct Taps([[[u8; TAP]; BAND]; ROOM]);

impl Kernel {
    pub fn new(parameters: &Parameters) -> Self {
        Self(from_fn(|to| {
            let bands = (0..DIRECTIONS).flat_map(|from| [0, BAND, 2 * BAND].map(|at| (from, at)));
            let spreads = bands.map(|(from, offset)| Spread::new(parameters, from, to, offset));
            spreads
                .filter(|spread| spread.taps.0.as_flattened().iter().any(|tap| tap[0] > 0))
                .collect()
        }))
    }
}

/// The agreement between cells of two circles, so many sectors apart.
fn kernel(parameters: &Parameters, circles: [usize; 2], sectors: usize) -> u8 {
    let (rings, directions) = (circles.map(|c| c % RINGS), circles.map(|c| c / RINGS));
    let degrees = |steps: usize, turn: usize| (steps.min(turn - steps) * 360 / turn) as f64;
    let radius = (RING_WIDTH * (rings[0] + rings[1] + 1)) as f64 / 2.0;
    let blur = f64::from(parameters.blur_radius);
    let outward = (RING_WIDTH * rings[0].abs_diff(rings[1])) as f64 / blur;
    let around = radius * degrees(sectors, SECTORS) / (57.3 * blur + 2.0 * radius);
    let twist = degrees(directions[0].abs_diff(directions[1]), DIRECTIONS)
        / f64::from(parameters.blur_direction);
    let left = (1.0 - outward * outward - around * around - twist * twist).max(0.0);
    // Most neighbours lie parallel to the reference, so those that do not say more.
    let across = directions.map(|direction| degrees(2 * direction % DIRECTIONS, DIRECTIONS));
    let percent = 100.0 + f64::from(parameters.curve_bonus) * (across[0] + across[1]) / 360.0;
    (0.2 * percent * left * left + 0.5) as u8
}

/// One neighbour of one reference.
#[repr(align(8))]
struct Neighbour {
    /// Where its slice of the taps begins.
    start: u16,
    /// Its reference's row in its ring's draft.
    row: u16,
    /// 1 or 256, which moves a value to the reference's byte of the row.
    own_byte: u16,
}

/// The sectors of two references, byte by byte. A circle is drafted as [`ROWS`] of these.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Row([u8; 2 * PADDED]);

/// A probe's descriptors spread by the kernel: a line to each cell, a lane to each reference.
pub struct Field {
    bytes: Vec<u8>,
    pub chance: [u8; REFERENCES],
    pub count: usize,
    /// By direction. The last list collects the padding of short descriptors.
    neighbours: [Vec<Neighbour>; DIRECTIONS + 1],
    /// By ring. All zero between loads.
    drafts: Vec<Row>,
}

impl Default for Field {
    fn default() -> Self {
        Self {
            bytes: vec![0; FIELD_BYTES + REFERENCES],
            chance: [0; REFERENCES],
            count: 0,
            neighbours: Default::default(),
            drafts: vec![Row([0; 2 * PADDED]); (ROOM + 3 * BAND) * ROWS],
        }
    }
}

impl Field {
    /// Goes one direction at a time, so that the drafts stay in the nearest cache.
    #[simd]
    #[inline(never)]
    pub fn load<S: Simd>(&mut self, simd: S, kernel: &Kernel, probe: &Descriptors) {
        (self.chance, self.count) = (probe.chance, probe.count);
        self.neighbours.iter_mut().for_each(Vec::clear);
        for (lane, cells) in probe.cells().enumerate() {
            for cell in cells.map(|stored| stored / STORED) {
                let (ring, sector) = (cell / SECTORS % RINGS, cell % SECTORS);
                self.neighbours[cell / SECTORS / RINGS].push(Neighbour {
                    start: (ring * BAND * TAP + SECTORS - sector) as u16,
                    row: (ring * ROWS + lane / 2) as u16,
                    own_byte: 1 << (8 * (lane % 2)),
                });
            }
        }
        let start = self.start();
        let (lines, _) = self.bytes[start..].as_chunks_mut::<REFERENCES>();
        let (circles, _) = lines[..CELLS].as_chunks_mut::<SECTORS>();
        for (spreads, circles) in kernel.0.iter().zip(circles.chunks_exact_mut(RINGS)) {
            for spread in spreads {
                spread.add(simd, &self.neighbours[spread.from], &mut self.drafts);
            }
            let (drafts, _) = self.drafts[MARGIN * ROWS..].as_chunks_mut();
            for (draft, circle) in drafts.iter_mut().zip(circles) {
                transpose(simd, draft, circle);
            }
        }
    }

    /// The lines, at eight bytes to each step of a stored cell.
    #[inline(always)]
    pub fn lines(&self) -> &[u8] {
        &self.bytes[self.start()..][..FIELD_BYTES]
    }

    /// Where the lines begin, so that each fills one cache line.
    #[inline(always)]
    fn start(&self) -> usize {
        self.bytes.as_ptr().addr().wrapping_neg() % REFERENCES
    }
}

impl Spread {
    fn new(parameters: &Parameters, from: usize, to: usize, offset: usize) -> Self {
        let tap = |ring: usize, step: usize| {
            let other = (ring + offset + step).wrapping_sub(MARGIN);
            let value =
                |apart| kernel(parameters, [from * RINGS + ring, to * RINGS + other], apart);
            if ring >= RINGS || other >= RINGS || value(0) == 0 {
                return [0; TAP];
            }
            let values: [u8; SECTORS] = from_fn(value);
            from_fn(|apart| values[apart % SECTORS])
        };
        let taps = Taps(from_fn(|ring| from_fn(|step| tap(ring, step))));
        Self { from, offset, taps }
    }

    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, neighbours: &[Neighbour], drafts: &mut [Row]) {
        let drafts = &mut drafts[self.offset * ROWS..][..(ROOM + BAND) * ROWS];
        let taps = self.taps.0.as_flattened().as_flattened();
        for neighbour in neighbours {
            let row = usize::from(neighbour.row) % (ROOM * ROWS);
            let start = usize::from(neighbour.start) % (ROOM * 2 * TAP);
            let own_byte = u16x32::splat(simd, neighbour.own_byte);
            for step in 0..BAND {
                let tap = &taps[start + step * TAP..][..PADDED];
                let (low, high) = u8x32::from_slice(simd, tap).widen();
                let sums = &mut drafts[row + step * ROWS].0;
                u8x64::load_array_ref(simd, sums)
                    .saturating_add((low.combine(high) * own_byte).to_bytes())
                    .store_array(sums);
            }
        }
    }
}

/// Move a draft into its lines, and leave it zero.
///
/// It is a square of 32 by 32 two-byte elements, which five perfect shuffles transpose. They come
/// as three and then two, so that each group of vectors stays in registers.
#[inline(always)]
fn transpose<S: Simd>(simd: S, draft: &mut [Row; ROWS], lines: &mut [[u8; REFERENCES]; SECTORS]) {
    for first in 0..4 {
        let mut eight = [u16x32::splat(simd, 0); 8];
        for (k, vector) in eight.iter_mut().enumerate() {
            *vector = u8x64::load_array_ref(simd, &draft[4 * k + first].0).bitcast();
            draft[4 * k + first].0 = [0; 2 * PADDED];
        }
        let eight = shuffled(shuffled(shuffled(eight)));
        for k in 0..SECTORS / 4 {
            eight[k].to_bytes().store_array(&mut lines[4 * k + first]);
        }
    }
    for group in lines.as_chunks_mut::<4>().0 {
        let mut four = [u16x32::splat(simd, 0); 4];
        for k in 0..4 {
            four[k] = u8x64::load_array_ref(simd, &group[k]).bitcast();
        }
        let four = shuffled(shuffled(four));
        for k in 0..4 {
            four[k].to_bytes().store_array(&mut group[k]);
        }
    }
}
