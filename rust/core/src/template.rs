//! Minutiae as 64-bit records, and borrowed views of templates made of them.

use std::ops::Range;

use crate::Error;

const MOST_MINUTIAE: f64 = 2000.0;
const STEPS_PER_PIXEL: f64 = 16.0;
const STEPS_PER_DEGREE: f64 = 32.0;
/// In pixels. Records count from one pixel beyond it, so that no field is negative.
const MOST_COORDINATE: f64 = 32767.0;

/// A minutia in the frame of ISO 19794-2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Minutia {
    /// Pixels from the left.
    pub x: f64,
    /// Pixels from the top.
    pub y: f64,
    /// Degrees counter-clockwise as seen, from -360 to 360.
    pub angle: f64,
    /// 0 to 100. Give 0 to all the minutiae of a template if it is unknown.
    pub quality: u8,
}

impl Minutia {
    /// The word that a [`Template`] holds: rounded to 1/16 px and 1/32 degree.
    ///
    /// # Errors
    /// If a value is NaN or outside its range. Coordinates reach 32,767 px either way.
    pub fn record(self) -> Result<u64, Error> {
        let rounded = |steps: f64| (steps + 0.5).floor();
        let coordinate = |name, pixels: f64| {
            Error::unless_within(name, pixels, -MOST_COORDINATE..=MOST_COORDINATE)?;
            Ok(rounded((pixels + MOST_COORDINATE + 1.0) * STEPS_PER_PIXEL) as u64)
        };
        Error::unless_within("angle", self.angle, -360.0..=360.0)?;
        Error::unless_within("quality", self.quality, 0..=100)?;
        let angle = rounded(self.angle * STEPS_PER_DEGREE).rem_euclid(360.0 * STEPS_PER_DEGREE);
        Ok(coordinate("x", self.x)? << X.start
            | coordinate("y", self.y)? << Y.start
            | (angle as u64) << ANGLE.start
            | u64::from(self.quality) << QUALITY.start)
    }
}

// The bits of a record. The lowest two hold the minutia's kind, which the matcher does not use.
const QUALITY: Range<u32> = 2..9;
const ANGLE: Range<u32> = 9..23;
const Y: Range<u32> = 23..43;
const X: Range<u32> = 43..63;

/// One stored minutia.
#[derive(Clone, Copy)]
pub(crate) struct Record(pub u64);

impl Record {
    /// Sixteenths of a pixel.
    pub fn x(self) -> i32 {
        self.field(X)
    }

    /// Sixteenths of a pixel, downwards.
    pub fn y(self) -> i32 {
        self.field(Y)
    }

    /// Thirty-seconds of a degree, counter-clockwise as seen.
    pub fn angle(self) -> i32 {
        self.field(ANGLE)
    }

    /// 0 to 100.
    pub fn quality(self) -> i32 {
        self.field(QUALITY)
    }

    fn field(self, bits: Range<u32>) -> i32 {
        ((self.0 >> bits.start) & ((1 << bits.len()) - 1)) as i32
    }
}

/// The minutiae of one impression.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub(crate) records: &'a [u64],
    pub(crate) dpi: u16,
}

impl<'a> Template<'a> {
    /// `records` come from [`Minutia::record`], and `dpi` is the image's dots an inch.
    ///
    /// # Errors
    /// If there are over 2,000 minutiae, or `dpi` is not from 100 to 4,000.
    pub fn new(records: &'a [u64], dpi: u16) -> Result<Self, Error> {
        let count = records.len() as f64;
        Error::unless_within("the number of minutiae", count, 0.0..=MOST_MINUTIAE)?;
        Error::unless_within("dpi", dpi, 100..=4000)?;
        Ok(Self { records, dpi })
    }

    /// Whether both are views of the same stored template.
    pub(crate) fn is(self, other: Template) -> bool {
        std::ptr::eq(self.records, other.records) && self.dpi == other.dpi
    }
}

/// Templates stored end to end.
#[derive(Clone, Copy)]
pub struct TemplateSet<'a> {
    records: &'a [u64],
    offsets: &'a [i64],
    dpi: &'a [u16],
}

impl<'a> TemplateSet<'a> {
    /// Template `i` is `records[offsets[i]..offsets[i + 1]]`.
    ///
    /// # Errors
    /// If the arrays disagree, or [`Template::new`] refuses a template.
    pub fn new(records: &'a [u64], offsets: &'a [i64], dpi: &'a [u16]) -> Result<Self, Error> {
        if offsets.len() != dpi.len() + 1 {
            return Err(Error::DamagedSet);
        }
        for (ends, &dpi) in offsets.windows(2).zip(dpi) {
            let own = records.get(ends[0] as usize..ends[1] as usize);
            Template::new(own.ok_or(Error::DamagedSet)?, dpi)?;
        }
        Ok(Self {
            records,
            offsets,
            dpi,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.dpi.len()
    }

    pub(crate) fn get(&self, index: usize) -> Template<'a> {
        Template {
            records: &self.records[self.offsets[index] as usize..self.offsets[index + 1] as usize],
            dpi: self.dpi[index],
        }
    }
}
