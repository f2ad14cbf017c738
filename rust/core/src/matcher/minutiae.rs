//! Stage 1a: a template's minutiae in the matcher's frame, weighted, and the best first.

use std::cmp::Ordering;

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use prefetch_index::prefetch_index;

use super::Parameters;
use super::geometry::{LANES, load, offsets, pack, squared_length, store, unpack};
use crate::template::{Record, Template};

pub const MIN_MINUTIAE: usize = 4;
/// The most minutiae kept.
pub const KEPT: usize = 128;
/// Coordinates are held within this of the median, so that squared distances fit 32 bits.
const EXTENT: i32 = 2047;
/// Directions that differ by less than this are alike: 56 degrees.
const ALIKE: i32 = 40;
/// The divisor of a minutia without neighbours: 100% of one neighbour at no distance.
const ALONE: i32 = 100 * 256;
/// Unit vectors, times 256, every 22.5 degrees of a half turn.
pub const AXES: [(i32, i32); 8] = [
    (256, 0),
    (237, 98),
    (181, 181),
    (98, 237),
    (0, 256),
    (-98, 237),
    (-181, 181),
    (-237, 98),
];

/// One column a property. Entries from `count` on are zero.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Minutiae {
    /// Packed positions.
    pub points: [i32; KEPT],
    /// x and y in steps of 2 px, modulo 256, and direction.
    pub coarse: [[u8; KEPT]; 3],
    /// What a pair with this minutia earns, up to 255.
    pub worth: [u8; KEPT],
    /// How surely another impression would show it, up to 255.
    pub presence: [u8; KEPT],
    /// The outline: the least and the greatest projection on each of the [`AXES`].
    pub outline: [[i32; 2]; 8],
    pub count: usize,
    pub total_presence: i32,
    /// How far it can be trusted, from 1 to 255.
    pub weight: [u8; KEPT],
    /// How much its neighbourhood recurs in this print. Zero until the descriptors are known.
    pub echo: [u8; KEPT],
    /// Its index in the template.
    pub source: [u16; KEPT],
}

struct Weighted {
    weight: u8,
    position: (i32, i32),
    direction: u8,
    chance: i32,
}

impl Weighted {
    /// Sorts the heaviest first, then by position and direction. Its low 16 bits are `source`.
    #[inline(always)]
    fn key(&self, source: usize) -> u64 {
        let [x, y] = [self.position.0, self.position.1].map(|value| (value + EXTENT) as u64);
        u64::from(!self.weight) << 56
            | x << 40
            | y << 24
            | u64::from(self.direction) << 16
            | source as u64
    }
}

impl Minutiae {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, template: Template, parameters: &Parameters) -> Self {
        let all = weigh(simd, template, parameters);
        let mut order: Vec<_> = (0..all.len()).map(|at| all[at].key(at)).collect();
        order.sort_unstable();
        order.truncate(KEPT);
        let mut kept = Self {
            points: [0; KEPT],
            coarse: [[0; KEPT]; 3],
            worth: [0; KEPT],
            presence: [0; KEPT],
            outline: [[i32::MAX, i32::MIN]; 8],
            count: order.len(),
            total_presence: 0,
            weight: [0; KEPT],
            echo: [0; KEPT],
            source: [0; KEPT],
        };
        for (i, source) in order.iter().map(|&key| key as u16).enumerate() {
            let minutia = &all[usize::from(source)];
            let (x, y) = minutia.position;
            let trust = f64::from(minutia.weight) / 255.0;
            let chance = f64::from(minutia.chance) / f64::from(ALONE);
            let rarity = 1.0 / (1.0 + chance * chance).sqrt();
            kept.points[i] = pack(x, y);
            kept.coarse[2][i] = minutia.direction;
            (kept.coarse[0][i], kept.coarse[1][i]) = ((x >> 2) as u8, (y >> 2) as u8);
            kept.worth[i] = (255.0 * trust.sqrt().sqrt() * rarity) as u8;
            kept.presence[i] = (255.0 * trust * trust.sqrt()) as u8;
            kept.total_presence += i32::from(kept.presence[i]);
            kept.weight[i] = minutia.weight;
            kept.source[i] = source;
            for ([least, greatest], (cos, sin)) in kept.outline.iter_mut().zip(AXES) {
                *least = (x * cos + y * sin).min(*least);
                *greatest = (x * cos + y * sin).max(*greatest);
            }
        }
        kept
    }

    #[inline(always)]
    pub fn direction(&self, i: usize) -> u8 {
        self.coarse[2][i]
    }

    /// An order on templates that ignores the order and the origin of their minutiae.
    #[inline(always)]
    pub fn order(&self, other: &Self) -> Ordering {
        let sizes = (self.count, self.total_presence).cmp(&(other.count, other.total_presence));
        sizes.then_with(|| self.values().cmp(other.values()))
    }

    fn values(&self) -> impl Iterator<Item = ((i32, i32), [u8; 3])> {
        (0..self.count).map(|i| {
            let bytes = [self.direction(i), self.weight[i], self.worth[i]];
            (unpack(self.points[i]), bytes)
        })
    }

    /// Ask for what stage 4 reads of the first 64 minutiae.
    #[inline(always)]
    pub fn prefetch(&self) {
        (0..4).for_each(|block| prefetch_index(self.points.as_slice(), block * LANES));
        let [x, y, direction] = &self.coarse;
        for column in [x, y, direction, &self.worth, &self.presence] {
            prefetch_index(column, 0);
        }
        prefetch_index(self.outline.as_slice(), 0);
    }

    /// The number of 16-lane blocks that hold the minutiae.
    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.count.min(KEPT).div_ceil(LANES)
    }
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, template: Template, parameters: &Parameters) -> Vec<Weighted> {
    let records = template.records.iter().map(|&record| Record(record));
    let xs = centred(records.clone().map(Record::x).collect(), template.dpi);
    let ys = centred(
        records.clone().map(|record| -record.y()).collect(),
        template.dpi,
    );
    let mut points: Vec<i32> = xs.iter().zip(&ys).map(|(&x, &y)| pack(x, y)).collect();
    let steps = records.clone().map(|record| (record.angle() + 22) / 45);
    let mut directions: Vec<i32> = steps.collect();
    let count = points.len();
    points.resize(count.next_multiple_of(LANES), 0);
    directions.resize(points.len(), 0);

    let (mut crowds, mut chances) = (vec![0; points.len()], vec![0; points.len()]);
    // False minutiae come in crowds. And the more neighbours a minutia has, above all twins, which
    // point the same way, the likelier a stranger's is to fall on one of them.
    let crowd_reach = Bump::new(2 * parameters.crowd_radius);
    let (twin_reach, alike) = (Bump::new(2 * parameters.twin_radius), Bump::new(ALIKE));
    for block in 0..points.len() / LANES {
        let (here, facing) = (load(simd, &points, block), load(simd, &directions, block));
        // The start cancels what a minutia adds to its own sums.
        let [mut crowd, mut twins] = [i32x16::splat(simd, -256); 2];
        for (&point, &direction) in points[..count].iter().zip(&directions) {
            let squared = squared_length(offsets(here, point));
            let turn = ((facing - direction) << 24) >> 24;
            crowd += crowd_reach.at(squared);
            twins += (twin_reach.at(squared) * alike.at(turn * turn)) >> 8;
        }
        store(crowd, &mut crowds, block);
        let chance = crowd * parameters.neighbour_penalty + twins * parameters.twin_penalty;
        store(chance, &mut chances, block);
    }

    // Quality counts against the template's best, since each extractor has a scale of its own.
    let full = records.clone().map(Record::quality).max().unwrap_or(0) * parameters.quality_full;
    let floor = parameters.quality_floor;
    let weighted = records.enumerate().map(|(i, record)| {
        let gained = (100 - floor) * (100 * record.quality()).min(full);
        let percent = gained
            .checked_div(full)
            .map_or(100, |gained| floor + gained);
        let weight = 255 * 256 * percent / (ALONE + parameters.crowd_penalty * crowds[i]);
        Weighted {
            weight: weight.max(1) as u8,
            position: (xs[i], ys[i]),
            direction: directions[i] as u8,
            chance: chances[i],
        }
    });
    weighted.collect()
}

/// Sixteenths of a pixel at `dpi`, as half pixels at 500 dpi from the median.
#[inline(always)]
fn centred(mut values: Vec<i32>, dpi: u16) -> Vec<i32> {
    if !values.is_empty() {
        let median = *values.clone().select_nth_unstable(values.len() / 2).1;
        for value in &mut values {
            // Floats divide these exactly, and several at a time.
            let doubled = f64::from(125 * (*value - median)) + f64::from(dpi);
            let scaled = (doubled / (2.0 * f64::from(dpi))).floor() as i32;
            *value = scaled.clamp(-EXTENT, EXTENT);
        }
    }
    values
}

/// A smooth fall from 256 at the centre to 0 at a radius.
struct Bump {
    squared_radius: i32,
    scale: i32,
}

impl Bump {
    fn new(radius: i32) -> Self {
        Self {
            squared_radius: radius * radius,
            scale: (1 << 28) / (radius * radius) + 1,
        }
    }

    #[inline(always)]
    fn at<S: Simd>(&self, squared: i32x16<S>) -> i32x16<S> {
        let left = ((self.squared_radius - squared).max(0) * self.scale) >> 20;
        (left * left) >> 8
    }
}
