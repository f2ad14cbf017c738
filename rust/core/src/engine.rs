//! Many comparisons at once, on the current rayon pool, in memory that does not grow with the job.

mod dense;
mod indexed;
mod pairs;
mod reduce;
mod tiles;

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::matcher::{Matcher, Prepared};
use crate::template::Template;
pub use indexed::Sieve;
pub use reduce::Hit;
pub use tiles::{Pairing, Source};

/// The job ended early because [`Job::cancel`] was called.
#[derive(Debug, PartialEq, Eq)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the job was cancelled")
    }
}

impl std::error::Error for Cancelled {}

/// One run of a matcher, which another thread can watch and cancel.
pub struct Job<'a> {
    matcher: &'a Matcher,
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl<'a> Job<'a> {
    pub fn new(matcher: &'a Matcher) -> Self {
        Self {
            matcher,
            done: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
        }
    }

    /// The work finished since the last call: pairs, or templates in [`Job::prepare_all`].
    pub fn take_progress(&self) -> u64 {
        self.done.swap(0, Relaxed)
    }

    /// Make the running call return [`Cancelled`] soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    fn proceed(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) {
            return Err(Cancelled);
        }
        Ok(())
    }

    fn advance(&self, amount: usize) {
        self.done.fetch_add(amount as u64, Relaxed);
    }

    fn prepare<'t>(
        &self,
        indices: Range<usize>,
        template: impl Fn(usize) -> Template<'t> + Sync,
    ) -> Result<Vec<Prepared>, Cancelled> {
        // In steps, since only a collection that cannot fail is written in place.
        let mut prepared = Vec::with_capacity(indices.len());
        for step in tiles::spans(indices, tiles::SIDE) {
            self.proceed()?;
            let each = step.into_par_iter().map(&template);
            prepared.par_extend(each.map(|template| self.matcher.prepare(template)));
        }
        Ok(prepared)
    }
}
