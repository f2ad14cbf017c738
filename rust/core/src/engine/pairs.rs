//! A given list of pairs.

use rayon::prelude::*;

use super::tiles::SIDE;
use super::{Cancelled, Job};
use crate::template::{Template, TemplateSet};

/// The most templates that are kept prepared at once: about 300 MB.
const MOST_PREPARED: usize = 1 << 15;
/// Comparisons in one task.
const RUN: usize = 512;

/// A row and a column.
pub(super) type Cell = [u32; 2];

struct Entry {
    row: u32,
    /// In the whole gallery at first, and then among the prepared templates.
    column: u32,
    /// In the list.
    place: usize,
}

impl Job<'_> {
    /// The distance code of each `[probe, gallery]` pair of indices, which must be in range.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn listed(
        &self,
        probes: TemplateSet,
        gallery: TemplateSet,
        pairs: &[[usize; 2]],
    ) -> Result<Vec<u16>, Cancelled> {
        let sides = [probes, gallery];
        let used = [0, 1].map(|side| {
            let mut seen = vec![false; sides[side].len()];
            let is_new = |pair: &&[usize; 2]| !std::mem::replace(&mut seen[pair[side]], true);
            pairs.iter().filter(is_new).count()
        });
        // Distances are symmetric, and a row costs more than a column.
        let [rows, columns] = if used[0] <= used[1] { [0, 1] } else { [1, 0] };
        let cells = pairs
            .iter()
            .map(|pair| [pair[rows], pair[columns]].map(|at| at as u32));
        let column = |at| sides[columns].get(at);
        self.compare_cells(sides[rows], column, cells, |done| self.advance(done))
    }

    /// The code of each cell. Columns are prepared once each, in batches, and rows as they come.
    pub(super) fn compare_cells<'t>(
        &self,
        rows: TemplateSet,
        column: impl Fn(usize) -> Template<'t> + Sync,
        cells: impl Iterator<Item = Cell>,
        report: impl Fn(usize) + Sync,
    ) -> Result<Vec<u16>, Cancelled> {
        let entries = cells
            .enumerate()
            .map(|(place, [row, column])| Entry { row, column, place });
        let mut entries: Vec<_> = entries.collect();
        entries.par_sort_unstable_by_key(|entry| entry.column);
        let mut codes = vec![0; entries.len()];
        let mut waiting = &mut entries[..];
        while !waiting.is_empty() {
            let (mut columns, mut count, width) = (Vec::new(), 0, batch_width(waiting));
            for entries in waiting.chunk_by_mut(same_column).take(width) {
                let slot = columns.len() as u32;
                columns.push(entries[0].column as usize);
                count += entries.len();
                for entry in entries {
                    entry.column = slot;
                }
            }
            let batch;
            (batch, waiting) = waiting.split_at_mut(count);
            batch.par_sort_unstable_by_key(|entry| (entry.row, entry.column));

            let prepared = self.prepare(0..columns.len(), |slot| column(columns[slot]))?;
            let by_row = batch.par_chunk_by(|one, next| one.row == next.row);
            let runs = by_row.flat_map(|row| row.par_chunks(RUN)).map(|run| {
                self.proceed()?;
                let row = run[0].row as usize;
                // Within one set, the row may be among the columns.
                let probe = match columns.binary_search(&row) {
                    Ok(slot) if column(row).is(rows.get(row)) => &prepared[slot],
                    _ => &self.matcher.prepare(rows.get(row)),
                };
                let others = run.iter().map(|entry| &prepared[entry.column as usize]);
                let (others, mut codes): (Vec<_>, _) = (others.collect(), vec![0; run.len()]);
                self.matcher.compare_many(probe, &others, &mut codes);
                report(run.len());
                Ok(codes)
            });
            let runs = runs.collect::<Result<Vec<_>, _>>()?;
            for (entry, code) in batch.iter().zip(runs.into_iter().flatten()) {
                codes[entry.place] = code;
            }
        }
        Ok(codes)
    }
}

fn same_column(one: &Entry, next: &Entry) -> bool {
    one.column == next.column
}

/// How many columns to prepare at once. Each batch starts its rows anew, so more pay only where
/// the rows are scattered.
fn batch_width(entries: &[Entry]) -> usize {
    let rows = entries
        .chunk_by(same_column)
        .take(SIDE)
        .flatten()
        .map(|entry| entry.row);
    let (first, last) = rows.fold((u32::MAX, 0), |(low, high), row| {
        (low.min(row), high.max(row))
    });
    ((last - first) as usize + 1).clamp(SIDE, MOST_PREPARED)
}
