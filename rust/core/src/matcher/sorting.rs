//! Sixteen sorts at once, one to a lane, by Batcher's network: there is no branch to mispredict.

use std::cell::OnceCell;
use std::rc::Rc;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::minutiae::KEPT;

type Network = Rc<[[u8; 2]]>;

thread_local! {
    // Not shared: a process forked while another thread held the lock would wait for ever.
    static NETWORKS: [OnceCell<Network>; KEPT + 1] = const { [const { OnceCell::new() }; KEPT + 1] };
}

/// Sort each lane of the first `count` rows.
#[inline(always)]
pub fn sort_lanes<S: Simd>(rows: &mut [u32x16<S>; KEPT], count: usize) {
    let exchanges = NETWORKS.with(|made| made[count].get_or_init(|| network(count).into()).clone());
    for places in exchanges.iter() {
        let [low, high] = places.map(|place| usize::from(place) % KEPT);
        (rows[low], rows[high]) = (rows[low].min(rows[high]), rows[low].max(rows[high]));
    }
}

/// The places to put in order, in turn, by merge exchange (Knuth, algorithm 5.2.2M).
fn network(count: usize) -> Vec<[u8; 2]> {
    let mut exchanges = Vec::new();
    let levels = count.next_power_of_two().ilog2();
    for level in (0..levels).rev() {
        let bit = 1 << level;
        let merges = (level + 1..levels).rev().map(|up| ((1 << up) - bit, bit));
        for (gap, side) in [(bit, 0)].into_iter().chain(merges) {
            let lows = (0..count.saturating_sub(gap)).filter(|low| low & bit == side);
            exchanges.extend(lows.map(|low| [low as u8, (low + gap) as u8]));
        }
    }
    exchanges
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn every_length_sorts_as_the_standard_library_does() {
        for count in 0..=KEPT {
            let value = |row: usize, lane: usize| ((row + 3) * (row + lane) * 7919 % 251) as u32;
            let sorted = dispatch!(Level::new(), simd => {
                let row = |row| u32x16::from_fn(simd, |lane| value(row, lane));
                let mut rows = std::array::from_fn(row);
                sort_lanes(&mut rows, count);
                rows.map(u32x16::to_array)
            });
            for lane in 0..16 {
                let mut due: Vec<_> = (0..KEPT).map(|row| value(row, lane)).collect();
                due[..count].sort_unstable();
                assert_eq!(sorted.map(|row| row[lane]), due[..]);
            }
        }
    }
}
