//! The elastic string matcher. `ridgematch.reference` in Python is its specification.
//!
//! Positions are half pixels at 500 dpi with y upwards, and angles are 256ths of a turn. The
//! arithmetic is on integers or is IEEE 754 exact, so that every machine gives the same codes.

mod agreement;
mod classic;
mod comparison;
mod descriptor;
mod echo;
mod evidence;
mod field;
mod geometry;
mod minutiae;
mod motion;
mod overlap;
mod overlay;
mod pairing;
mod pairs;
mod parameters;
mod prepared;
mod references;
mod sorting;
mod strings;
mod support;
mod surroundings;
mod warp;

use std::cell::RefCell;

use fearless_simd::{Level, dispatch};

use crate::Error;
use crate::template::Template;
use comparison::{Comparison, Workspace};
use field::{Field, Kernel};
pub use parameters::Parameters;
pub use prepared::Prepared;
use strings::Tolerances;

/// The code of distance 1.
const FARTHEST: u16 = 65534;

/// The distance, from 0 to 1, that a code stands for.
pub fn distance(code: u16) -> f32 {
    f32::from(code) / f32::from(FARTHEST)
}

/// A set of parameters, the tables made from them, and the instruction set to run on.
pub struct Matcher {
    parameters: Parameters,
    kernel: Kernel,
    tolerances: Tolerances,
    level: Level,
}

/// Memory that a thread reuses from one comparison to the next.
#[derive(Default)]
struct Scratch {
    field: Field,
    comparisons: [Comparison; 2],
    workspace: Workspace,
}

thread_local! {
    static SCRATCH: RefCell<Box<Scratch>> = RefCell::default();
}

impl Matcher {
    /// A matcher on the best instruction set that this processor has.
    ///
    /// # Errors
    /// If a parameter is outside its range.
    pub fn new(parameters: Parameters) -> Result<Self, Error> {
        Self::with_level(parameters, Level::new())
    }

    /// A matcher on one of [`crate::simd::levels`]. They all give the same distances.
    ///
    /// # Errors
    /// If a parameter is outside its range.
    pub fn with_level(parameters: Parameters, level: Level) -> Result<Self, Error> {
        parameters.check()?;
        Ok(Self {
            kernel: Kernel::new(&parameters),
            tolerances: Tolerances::new(&parameters),
            parameters,
            level,
        })
    }

    /// Stage 1: everything that depends on one template alone.
    pub fn prepare(&self, template: Template) -> Prepared {
        dispatch!(self.level, simd => Prepared::new(simd, template, &self.parameters))
    }

    /// Write the distance code between `probe` and each of `others`.
    pub fn compare_many(&self, probe: &Prepared, others: &[&Prepared], codes: &mut [u16]) {
        SCRATCH.with_borrow_mut(|scratch| {
            let Scratch {
                field,
                comparisons,
                workspace,
            } = &mut **scratch;
            dispatch!(self.level, simd => field.load(simd, &self.kernel, &probe.descriptors));
            // The steps of two comparisons alternate, so that each runs while the other waits for
            // memory or for a long chain of results.
            dispatch!(self.level, simd => for step in 0..=others.len() {
                if let Some(later) = others.get(step + 2) {
                    later.prefetch_header();
                }
                if let Some(later) = others.get(step + 1) {
                    later.prefetch_descriptors();
                }
                let (next, last) = (others.get(step), others.get(step.wrapping_sub(1)));
                let [starting, ending] = [step % 2, (step + 1) % 2];
                if let Some(other) = next {
                    comparisons[starting].begin(simd, self, field, probe, other);
                }
                if let Some(other) = last {
                    comparisons[ending].align(simd, self, [probe, other], workspace);
                }
                if let Some(other) = next {
                    comparisons[starting].choose(simd, self, other);
                }
                if let Some(other) = last {
                    let distance = comparisons[ending].end(simd, self, [probe, other], workspace);
                    codes[step - 1] = (distance * f64::from(FARTHEST) + 0.5) as u16;
                }
            });
        });
    }

    /// The distance code, and the paired minutiae as indices into `a` and `b`.
    pub fn explain(&self, a: Template, b: Template) -> (u16, Vec<(usize, usize)>) {
        let (a, b, mut code) = (self.prepare(a), self.prepare(b), [0]);
        self.compare_many(&a, &[&b], &mut code);
        let swapped = a.minutiae.order(&b.minutiae).is_gt();
        let mut pairs: Vec<_> = SCRATCH.with_borrow(|scratch| {
            let pairs = scratch.workspace.pairs.iter();
            pairs
                .map(|(i, j)| if swapped { (j, i) } else { (i, j) })
                .map(|(i, j)| (a.minutiae.source[i].into(), b.minutiae.source[j].into()))
                .collect()
        });
        pairs.sort_unstable();
        (code[0], pairs)
    }
}
