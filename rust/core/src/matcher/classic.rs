//! The edit-distance recurrence of Jain, Hong and Bolle (1997), kept as a baseline.

use super::pairs::Pairs;
use super::references::ReferencePairs;
use super::strings::{LENGTH, PolarString};

/// Pixels or degrees in one step of radius, radial angle and direction.
const UNITS: [f64; 3] = [2.0, 360.0 / 256.0, 360.0 / 256.0];
const WEIGHTS: [f64; 3] = [1.0, 2.0, 0.1];
const BOX: [f64; 3] = [8.0, 7.5, 30.0];
/// The share of a match's residual by which the box then moves. Direction's side stays put.
const ADAPTATION: [f64; 3] = [0.5, 0.5, 0.0];
const PENALTY: f64 = 620.0;

/// One entry of the table: the cheapest path to it, and where that path left the box.
#[derive(Clone, Copy, Default)]
struct Path {
    cost: f64,
    centre: [f64; 3],
    /// The matched elements of each string, as bits.
    matched: [u32; 2],
}

/// One less pairs squared over the product of the lengths, for the best reference pair.
pub fn distance(
    a: &[PolarString],
    b: &[PolarString],
    references: &ReferencePairs,
    pairs: &mut Pairs,
) -> f64 {
    let mut best = 0.0;
    for reference in references.iter() {
        let (rows, columns) = (&a[reference.i], &b[reference.j]);
        let matched = align(rows, columns);
        let count = f64::from(matched[0].count_ones() + 1);
        let lengths = (rows.elements().count() + 1) * (columns.elements().count() + 1);
        let similarity = count * count / lengths as f64;
        if similarity > best {
            best = similarity;
            pairs.clear();
            pairs.push(reference.i, reference.j);
            let places = |bits: u32| (0..LENGTH).filter(move |place| bits >> place & 1 == 1);
            for (row, column) in places(matched[0]).zip(places(matched[1])) {
                pairs.push(rows.minutia[row].into(), columns.minutia[column].into());
            }
        }
    }
    1.0 - best
}

fn align(rows: &PolarString, columns: &PolarString) -> [u32; 2] {
    let columns: Vec<_> = columns.elements().collect();
    let mut paths = [Path::default(); LENGTH + 1];
    for (row, element) in rows.elements().enumerate() {
        let mut diagonal = paths[0];
        for (column, &other) in columns.iter().enumerate() {
            let mut best = substitute(diagonal, element, other, [row, column]);
            diagonal = paths[column + 1];
            for path in [diagonal, paths[column]] {
                let cost = path.cost + PENALTY;
                if cost < best.cost {
                    best = Path { cost, ..path };
                }
            }
            paths[column + 1] = best;
        }
    }
    paths[columns.len()].matched
}

fn substitute(before: Path, element: [u8; 3], other: [u8; 3], places: [usize; 2]) -> Path {
    let mut after = before;
    for axis in 0..3 {
        let gap = f64::from(element[axis].wrapping_sub(other[axis]) as i8) * UNITS[axis];
        let residual = gap - before.centre[axis];
        if residual.abs() > BOX[axis] {
            let cost = before.cost + PENALTY;
            return Path { cost, ..before };
        }
        after.cost += WEIGHTS[axis] * gap.abs();
        after.centre[axis] += ADAPTATION[axis] * residual;
    }
    after.matched = [0, 1].map(|side| before.matched[side] | 1 << places[side]);
    after
}
