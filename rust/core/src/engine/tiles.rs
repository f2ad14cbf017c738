//! Walking a matrix tile by tile, preparing only the templates that a tile needs.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::{Cancelled, Job};
use crate::matcher::Prepared;
use crate::template::TemplateSet;

/// Templates on a tile's side: enough that preparing them costs under 1% of comparing them.
pub(super) const SIDE: usize = 2048;
/// Comparisons in one task: enough to repay loading the probe, few enough to cancel promptly.
const RUN: Range<usize> = 64..2048;

/// Templates, as stored or already prepared.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Stored(TemplateSet<'a>),
    Prepared(&'a [Prepared]),
}

impl Source<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Stored(set) => set.len(),
            Self::Prepared(prepared) => prepared.len(),
        }
    }
}

/// Which pairs to compare.
#[derive(Clone, Copy)]
pub enum Pairing<'a> {
    /// Each unordered pair of one set.
    Within(Source<'a>),
    /// Each probe (row) with each gallery template (column).
    Across(Source<'a>, Source<'a>),
}

impl<'a> Pairing<'a> {
    /// Rows and columns of the whole matrix.
    pub fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.sides();
        (rows.len(), columns.len())
    }

    fn sides(&self) -> (Source<'a>, Source<'a>) {
        match *self {
            Self::Within(set) => (set, set),
            Self::Across(probes, gallery) => (probes, gallery),
        }
    }

    /// The first column compared with `row`.
    fn first_column(&self, row: usize) -> usize {
        match self {
            Self::Within(_) => row + 1,
            Self::Across(..) => 0,
        }
    }
}

/// The distance codes of one row, from `column` on.
pub(super) struct Run<'a> {
    pub row: usize,
    pub column: usize,
    pub codes: &'a [u16],
}

impl Job<'_> {
    /// Prepare a whole set, to be used as [`Source::Prepared`].
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn prepare_all(&self, set: TemplateSet) -> Result<Vec<Prepared>, Cancelled> {
        self.prepare(0..set.len(), |index| {
            self.advance(1);
            set.get(index)
        })
    }

    /// Compare every pair and hand each result to `consume` once; a row's runs come left to right.
    pub(super) fn sweep(
        &self,
        pairing: Pairing,
        mut consume: impl FnMut(Run),
    ) -> Result<(), Cancelled> {
        let (row_source, column_source) = pairing.sides();
        let within = matches!(pairing, Pairing::Within(_));
        let mut codes = Vec::new();
        for rows in spans(0..row_source.len(), SIDE) {
            let probes = self.block(row_source, rows.clone())?;
            let width = match column_source {
                Source::Prepared(_) if !within => SIDE * SIDE / rows.len(),
                _ => SIDE,
            };
            let start = if within { rows.start } else { 0 };
            for columns in spans(start..column_source.len(), width) {
                let gallery = if within && columns == rows {
                    Cow::Borrowed(&*probes)
                } else {
                    self.block(column_source, columns.clone())?
                };
                let skipped = |row: usize| {
                    let first = pairing.first_column(rows.start + row);
                    first.saturating_sub(columns.start)
                };
                codes.resize(rows.len() * columns.len(), 0);
                self.fill_tile(&probes, &gallery, skipped, &mut codes)?;
                for (row, line) in codes.chunks(columns.len()).enumerate() {
                    consume(Run {
                        row: rows.start + row,
                        column: columns.start + skipped(row),
                        codes: &line[skipped(row)..],
                    });
                }
            }
        }
        Ok(())
    }

    fn block<'s>(
        &self,
        source: Source<'s>,
        range: Range<usize>,
    ) -> Result<Cow<'s, [Prepared]>, Cancelled> {
        Ok(match source {
            Source::Prepared(prepared) => Cow::Borrowed(&prepared[range]),
            Source::Stored(set) => Cow::Owned(self.prepare(range, |index| set.get(index))?),
        })
    }

    fn fill_tile(
        &self,
        probes: &[Prepared],
        gallery: &[Prepared],
        skipped: impl Fn(usize) -> usize + Sync,
        codes: &mut [u16],
    ) -> Result<(), Cancelled> {
        let run = (codes.len() / (8 * rayon::current_num_threads())).clamp(RUN.start, RUN.end);
        let lines = codes.par_chunks_mut(gallery.len()).zip(probes).enumerate();
        lines.with_max_len(1).try_for_each(|(row, (line, probe))| {
            let runs = line[skipped(row)..].par_chunks_mut(run);
            runs.zip(gallery[skipped(row)..].par_chunks(run))
                .try_for_each(|(codes, others)| {
                    self.proceed()?;
                    let others: Vec<_> = others.iter().collect();
                    self.matcher.compare_many(probe, &others, codes);
                    self.advance(codes.len());
                    Ok(())
                })
        })
    }
}

pub(super) fn spans(whole: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    let end = whole.end;
    whole
        .step_by(step)
        .map(move |start| start..end.min(start + step))
}
