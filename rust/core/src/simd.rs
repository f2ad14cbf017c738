//! The instruction sets that the matcher can run on, by name.

pub use fearless_simd::Level;

/// The levels this processor supports, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx512", best.as_avx512().map(Level::Avx512)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx2", best.as_avx2().map(Level::Avx2)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        #[cfg(target_arch = "aarch64")]
        ("neon", best.as_neon().map(Level::Neon)),
        ("portable", Some(Level::fallback())),
    ]
    .into_iter()
    .filter_map(|(name, level)| Some((name, level?)))
    .collect()
}
