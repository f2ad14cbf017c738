//! Integer geometry on sixteen points at a time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16};

pub const LANES: usize = 16;

/// A point as two 16-bit halves, x low and y high, so that one instruction takes a dot product.
#[inline(always)]
pub fn pack(x: i32, y: i32) -> i32 {
    (x & 0xffff) | (y << 16)
}

#[inline(always)]
pub fn unpack(point: i32) -> (i32, i32) {
    (i32::from(point as i16), point >> 16)
}

#[inline(always)]
pub fn pack_lanes<S: Simd>(x: i32x16<S>, y: i32x16<S>) -> i32x16<S> {
    (x & 0xffff) | (y << 16)
}

#[inline(always)]
pub fn unpack_lanes<S: Simd>(points: i32x16<S>) -> (i32x16<S>, i32x16<S>) {
    ((points << 16) >> 16, points >> 16)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[i32], block: usize) -> i32x16<S> {
    i32x16::from_slice(simd, &values[block * LANES..][..LANES])
}

#[inline(always)]
pub fn store<S: Simd>(lanes: i32x16<S>, values: &mut [i32], block: usize) {
    lanes.store_slice(&mut values[block * LANES..][..LANES]);
}

/// Sixteen bytes, a lane to each.
#[inline(always)]
pub fn load_bytes<S: Simd>(simd: S, values: &[u8], block: usize) -> i32x16<S> {
    let bytes = &values[block * LANES..][..LANES];
    i32x16::from_fn(simd, |lane| bytes[lane].into())
}

/// Store the low byte of each lane.
#[inline(always)]
pub fn store_bytes<S: Simd>(lanes: i32x16<S>, values: &mut [u8], block: usize) {
    let (low, high) = lanes.cast_unsigned().split();
    let (low, high) = low.narrow(high).split();
    low.narrow(high)
        .store_slice(&mut values[block * LANES..][..LANES]);
}

/// The elements of the first half of `vectors`, alternating with those of the second.
#[inline(always)]
pub fn shuffled<S: Simd, V: SimdBase<S>, const N: usize>(vectors: [V; N]) -> [V; N] {
    let mut mixed = vectors;
    for k in 0..N / 2 {
        (mixed[2 * k], mixed[2 * k + 1]) = vectors[k].interleave(vectors[k + N / 2]);
    }
    mixed
}

/// Packed `points` less one packed point, or one each.
#[inline(always)]
pub fn offsets<S: Simd>(points: i32x16<S>, from: impl SimdInto<i32x16<S>, S>) -> i32x16<S> {
    let from: i16x32<S> = from.simd_into(points.simd).bitcast();
    (points.bitcast::<i16x32<S>>() - from).bitcast()
}

/// The dot product of packed `points` with one packed vector.
#[inline(always)]
pub fn dot<S: Simd>(points: i32x16<S>, with: i32) -> i32x16<S> {
    let with: i16x32<S> = i32x16::splat(points.simd, with).bitcast();
    points.bitcast::<i16x32<S>>().pairwise_dot_product(with)
}

#[inline(always)]
pub fn squared_length<S: Simd>(points: i32x16<S>) -> i32x16<S> {
    let halves: i16x32<S> = points.bitcast();
    halves.pairwise_dot_product(halves)
}

/// Division towards zero. Floats give it exactly while both sides are under 2^24.
#[inline(always)]
pub fn divide<S: Simd>(top: i32x16<S>, bottom: i32x16<S>) -> i32x16<S> {
    (top.to_float::<f32x16<S>>() / bottom.to_float::<f32x16<S>>()).to_int()
}

/// The floor of the square root, exact for values under 2^22.
#[inline(always)]
pub fn root<S: Simd>(values: i32x16<S>) -> i32x16<S> {
    values.to_float::<f32x16<S>>().sqrt().to_int()
}

/// The direction of packed `vectors`, within one step of the true one and not yet wrapped.
#[inline(always)]
pub fn bearing<S: Simd>(vectors: i32x16<S>) -> i32x16<S> {
    let (x, y) = unpack_lanes(vectors);
    let (wide, tall) = (x.abs(), y.abs());
    let slope = divide(wide.min(tall) << 8, wide.max(tall).max(1));
    let octant = (slope * (8192 + 11 * (256 - slope)) + 32768) >> 16;
    let quadrant = tall.simd_gt(wide).select(64 - octant, octant);
    let half = x.simd_lt(0).select(128 - quadrant, quadrant);
    y.simd_lt(0).select(-half, half)
}

/// Degrees as 256ths of a turn.
pub fn turn_steps(degrees: i32) -> i32 {
    (degrees * 256 + 180) / 360
}
