//! Matrices that are reduced as they are computed, and so never exist.

use std::collections::BinaryHeap;

use super::{Cancelled, Job, Pairing};

/// One entry of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub row: usize,
    pub code: u16,
    pub column: usize,
}

/// Add `hit` to a heap of the `k` nearest hits of its row.
#[inline]
fn keep_nearest(heap: &mut BinaryHeap<Hit>, hit: Hit, k: usize) {
    if heap.len() < k {
        heap.push(hit);
    } else if let Some(mut worst) = heap.peek_mut().filter(|worst| hit < **worst) {
        *worst = hit;
    }
}

impl Job<'_> {
    /// The `k` nearest columns of each row, row after row: nearest first, then by column.
    ///
    /// Within one set, a row's candidates are all the other templates.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn nearest(&self, pairing: Pairing, k: usize) -> Result<Vec<Hit>, Cancelled> {
        let mut best = vec![BinaryHeap::<Hit>::new(); pairing.shape().0];
        let is_within = matches!(pairing, Pairing::Within(_));
        self.sweep(pairing, |run| {
            let row = run.row;
            let entries = (run.column..).zip(run.codes);
            let heap = &mut best[row];
            for (column, &code) in entries.clone() {
                keep_nearest(heap, Hit { row, code, column }, k);
            }
            if is_within {
                for (column, &code) in entries {
                    let transposed = Hit {
                        row: column,
                        code,
                        column: row,
                    };
                    keep_nearest(&mut best[column], transposed, k);
                }
            }
        })?;
        let rows = best.into_iter();
        Ok(rows.flat_map(BinaryHeap::into_sorted_vec).collect())
    }

    /// Every pair whose code is at most `limit`, in no particular order.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn close_pairs(&self, pairing: Pairing, limit: u16) -> Result<Vec<Hit>, Cancelled> {
        let mut hits = Vec::new();
        self.sweep(pairing, |run| {
            let row = run.row;
            let entries = (run.column..).zip(run.codes);
            let close = entries.filter(|&(_, &code)| code <= limit);
            hits.extend(close.map(|(column, &code)| Hit { row, code, column }));
        })?;
        Ok(hits)
    }
}
