//! What the crate refuses.

use std::fmt;
use std::ops::RangeInclusive;

/// Why a matcher, a template or a set could not be made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, or a property of a minutia or a template, lies outside its range.
    OutOfRange {
        name: &'static str,
        value: f64,
        allowed: RangeInclusive<f64>,
    },
    /// The offsets of a template set do not fit its minutiae and resolutions.
    DamagedSet,
    /// The arrays of an index segment are inconsistent.
    DamagedSegment,
}

impl Error {
    pub(crate) fn unless_within<T: Into<f64>>(
        name: &'static str,
        value: T,
        allowed: RangeInclusive<T>,
    ) -> Result<(), Self> {
        let (low, high) = allowed.into_inner();
        let (value, allowed) = (value.into(), low.into()..=high.into());
        if allowed.contains(&value) {
            return Ok(());
        }
        Err(Self::OutOfRange {
            name,
            value,
            allowed,
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OutOfRange {
                name,
                value,
                allowed,
            } => {
                let (low, high) = (allowed.start(), allowed.end());
                write!(out, "{name} must be from {low} to {high}, not {value}")
            }
            Self::DamagedSet => {
                write!(out, "the offsets of a template set do not fit its minutiae")
            }
            Self::DamagedSegment => {
                write!(out, "the index is damaged: the sizes of a segment disagree")
            }
        }
    }
}

impl std::error::Error for Error {}
