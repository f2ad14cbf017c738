//! Matrices that are kept whole.

use super::{Cancelled, Job, Pairing, Source};

impl Job<'_> {
    /// Fill a row-major matrix with `convert` of each code. A set's own matrix has a zero diagonal.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn matrix<T: Copy>(
        &self,
        pairing: Pairing,
        out: &mut [T],
        convert: impl Fn(u16) -> T,
    ) -> Result<(), Cancelled> {
        let (_, width) = pairing.shape();
        self.sweep(pairing, |run| {
            let line = &mut out[run.row * width + run.column..];
            for (cell, &code) in line.iter_mut().zip(run.codes) {
                *cell = convert(code);
            }
            if matches!(pairing, Pairing::Within(_)) {
                out[run.row * width + run.row] = convert(0);
                for (column, &code) in (run.column..).zip(run.codes) {
                    out[column * width + run.row] = convert(code);
                }
            }
        })
    }

    /// Fill the upper triangle of a set's own matrix, row after row.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn condensed<T>(
        &self,
        set: Source,
        out: &mut [T],
        convert: impl Fn(u16) -> T,
    ) -> Result<(), Cancelled> {
        self.sweep(Pairing::Within(set), |run| {
            let before_row = run.row * (2 * set.len() - run.row - 1) / 2;
            let line = &mut out[before_row + (run.column - run.row - 1)..];
            for (cell, &code) in line.iter_mut().zip(run.codes) {
                *cell = convert(code);
            }
        })
    }
}
