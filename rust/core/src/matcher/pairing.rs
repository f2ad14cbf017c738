//! Stage 4c: pairing minutiae one to one under the warp, free of order.

use fearless_simd::prelude::*;
use fearless_simd::{i8x64, u8x64, u16x32};

use super::Parameters;
use super::geometry::unpack;
use super::minutiae::{KEPT, Minutiae};
use super::pairs::Pairs;
use super::warp::Warped;

/// Each minutia of `b` bids for its nearest in `a`, and the closest bidder wins.
///
/// `closeness` receives 1 to 255 for each minutia of `b` that is in `pairs`.
#[inline(always)]
pub fn pair_off<S: Simd>(
    simd: S,
    [a, b]: [&Minutiae; 2],
    warped: &Warped,
    parameters: &Parameters,
    pairs: &mut Pairs,
    closeness: &mut [u8; KEPT],
) {
    let mut best_bids = [0_u16; KEPT];
    let bid = |j: usize, closeness: u8| u16::from(closeness) << 8 | j as u16;
    pairs.clear();
    for half in 0..b.count.min(KEPT).div_ceil(64) {
        let (choices, close) = nearest(simd, &warped.coarse, a.count, &b.coarse, half, parameters);
        close.store_slice(&mut closeness[64 * half..][..64]);
        let real = u64::MAX >> (64 - (b.count - 64 * half).min(64));
        let mut bidders = close.simd_ne(0).to_bitmask() & real;
        let choices = choices.to_array();
        while bidders != 0 {
            let lane = bidders.trailing_zeros() as usize;
            bidders &= bidders - 1;
            let (i, j) = (usize::from(choices[lane]) % KEPT, (64 * half + lane) % KEPT);
            // Bytes cannot tell apart positions that differ by 512 px.
            let (from, to) = (unpack(warped.rigid[i]), unpack(b.points[j]));
            let truly_near = ((to.0 - from.0 + 512) | (to.1 - from.1 + 512)) as u32 <= 1023;
            best_bids[i] = best_bids[i].max(bid(j, closeness[j]) * u16::from(truly_near));
            pairs.push(i, j);
        }
    }
    pairs.retain(|i, j| best_bids[i] == bid(j, closeness[j]));
}

/// For 64 minutiae of `b`, the nearest of `a` by city-block distance, and how close that is.
#[inline(always)]
fn nearest<S: Simd>(
    simd: S,
    a: &[[u8; KEPT]; 3],
    a_count: usize,
    b: &[[u8; KEPT]; 3],
    half: usize,
    parameters: &Parameters,
) -> (u8x64<S>, u8x64<S>) {
    let (x, y, direction) = (
        lanes(simd, &b[0], half),
        lanes(simd, &b[1], half),
        lanes(simd, &b[2], half),
    );
    let (mut least, mut choice) = (u8x64::splat(simd, u8::MAX), u8x64::splat(simd, 0));
    let mut index = choice;
    for ((&a_x, &a_y), &a_direction) in a[0][..a_count].iter().zip(&a[1]).zip(&a[2]) {
        let apart = gap(x - a_x).saturating_add(gap(y - a_y));
        let cost = apart
            .saturating_add(apart)
            .saturating_add(gap(direction - a_direction));
        choice = cost.simd_lt(least).select(index, choice);
        least = least.min(cost);
        index = index.saturating_add(1);
    }

    // Each gap is scaled so that 128 is the limit, where its square uses up all closeness.
    let scales = [
        256 * 16 / parameters.pair_distance,
        256 * 16 / parameters.pair_distance,
        180 * 16 / parameters.pair_direction,
    ];
    let mut spent = [u16x32::splat(simd, 0); 2];
    for (axis, own) in [x, y, direction].into_iter().enumerate() {
        let chosen = lanes(simd, &a[axis], 0).concat_swizzle_dyn(lanes(simd, &a[axis], 1), choice);
        let (low, high) = gap(own - chosen).min(127).widen();
        for (spent, gaps) in spent.iter_mut().zip([low, high]) {
            let part = ((gaps * scales[axis] as u16) >> 4).min(128);
            *spent += part * part;
        }
    }
    (choice, !(spent[0] >> 6).saturating_narrow(spent[1] >> 6))
}

#[inline(always)]
fn lanes<S: Simd>(simd: S, column: &[u8; KEPT], half: usize) -> u8x64<S> {
    u8x64::from_slice(simd, &column[64 * half..][..64])
}

/// The size of differences taken modulo 256.
#[inline(always)]
fn gap<S: Simd>(differences: u8x64<S>) -> u8x64<S> {
    differences.bitcast::<i8x64<S>>().abs().bitcast()
}
