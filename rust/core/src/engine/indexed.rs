//! Comparing only the pairs that an index puts forward.

use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::Level;
use rayon::prelude::*;

use super::pairs::Cell;
use super::tiles::spans;
use super::{Cancelled, Hit, Job};
use crate::index::{Ballot, Lookups, MOST_PROBES, Segment, Shortlist, each_from};
use crate::template::{Template, TemplateSet};

/// Candidates are gathered up to about this many, so that each template is prepared seldom.
const CANDIDATES_AT_ONCE: usize = 1 << 22;

/// Which pairs go on to the matcher.
#[derive(Clone, Copy)]
pub struct Sieve {
    pub level: Level,
    /// Every pair with at least this score in the index.
    pub bar: f32,
    /// The most triangles of a probe that vote. The time of voting goes with it.
    pub triangles: usize,
}

thread_local! {
    static BALLOT: RefCell<Box<Ballot>> = RefCell::default();
    static SPARE_LOOKUPS: RefCell<Lookups> = RefCell::default();
}

impl Job<'_> {
    /// The pairs that pass the sieve and whose code is at most `limit`, in no particular order.
    ///
    /// Probe `p` is paired only with templates before `lead + p`. The search stops early once it
    /// has over `most` pairs.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn indexed_pairs(
        &self,
        probes: TemplateSet,
        segment: Segment,
        sieve: Sieve,
        lead: usize,
        limit: u16,
        most: usize,
    ) -> Result<Vec<Hit>, Cancelled> {
        let (mut hits, mut waiting) = (Vec::new(), Vec::new());
        let batches = batches(probes.len());
        let mut waves = batches.chunks(16 * rayon::current_num_threads()).peekable();
        while let Some(wave) = waves.next().filter(|_| hits.len() <= most) {
            let found = wave.par_iter().with_max_len(1).map(|rows| {
                with_lookups(sieve, probes, rows, |lookups| {
                    let mut found = Vec::new();
                    self.vote(sieve.level, lookups, rows, segment, |row, scores| {
                        let earlier = &scores[..scores.len().min(lead + row)];
                        each_from(earlier, sieve.bar, |at| found.push([row as u32, at as u32]));
                    })?;
                    Ok(found)
                })
            });
            waiting.extend(found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
            if waiting.len() >= CANDIDATES_AT_ONCE || waves.peek().is_none() {
                let template = |column| segment.templates.get(column);
                hits.extend(self.verify(probes, template, &waiting, limit)?);
                waiting.clear();
            }
        }
        Ok(hits)
    }

    /// For each probe, the `k` nearest of its `shortlist` best-scored templates and of those that
    /// pass the sieve. Columns count through the segments, and the order is that of `nearest`.
    ///
    /// # Errors
    /// If the job is cancelled.
    pub fn indexed_nearest(
        &self,
        probes: TemplateSet,
        segments: &[Segment],
        sieve: Sieve,
        shortlist: usize,
        k: usize,
    ) -> Result<Vec<Hit>, Cancelled> {
        let mut firsts = vec![0];
        for segment in segments {
            firsts.push(firsts[firsts.len() - 1] + segment.templates.len());
        }
        let template = |column: usize| {
            let at = firsts.partition_point(|&first| first <= column) - 1;
            segments[at].templates.get(column - firsts[at])
        };
        let shortlist = shortlist.max(k).max(1);
        let wave = (CANDIDATES_AT_ONCE / MOST_PROBES / shortlist).clamp(1, 256);
        let mut nearest = Vec::new();
        for wave in batches(probes.len()).chunks(wave) {
            let found = wave.par_iter().with_max_len(1).map(|rows| {
                with_lookups(sieve, probes, rows, |lookups| {
                    let start = || vec![Shortlist::new(shortlist, sieve.bar); rows.len()];
                    let each = segments.par_iter().zip(&firsts);
                    let lists = each.try_fold(start, |mut lists, (&segment, &first)| {
                        self.vote(sieve.level, lookups, rows, segment, |row, scores| {
                            lists[row - rows.start].consider(first, scores);
                        })?;
                        Ok(lists)
                    });
                    let lists = lists.try_reduce(start, |one, other| {
                        Ok(one.into_iter().zip(other).map(Shortlist::join).collect())
                    })?;
                    let pairs = rows.clone().zip(lists).flat_map(|(row, list)| {
                        list.columns().map(move |column| [row as u32, column])
                    });
                    Ok(pairs.collect())
                })
            });
            let waiting = found.collect::<Result<Vec<Vec<_>>, _>>()?.concat();
            let mut hits = self.verify(probes, template, &waiting, u16::MAX)?;
            hits.par_sort_unstable();
            let rows = hits.chunk_by(|one, next| one.row == next.row);
            nearest.extend(rows.flat_map(|row| row.iter().take(k)));
        }
        Ok(nearest)
    }

    fn vote(
        &self,
        level: Level,
        lookups: &Lookups,
        rows: &Range<usize>,
        segment: Segment,
        mut consume: impl FnMut(usize, &[f32]),
    ) -> Result<(), Cancelled> {
        self.proceed()?;
        BALLOT.with_borrow_mut(|ballot| {
            ballot.run(level, lookups, segment, |at, scores| {
                consume(rows.start + at, scores);
            });
        });
        self.advance(rows.len() * segment.templates.len());
        Ok(())
    }

    /// Compare the candidates, and return those within `limit`.
    fn verify<'t>(
        &self,
        probes: TemplateSet,
        template: impl Fn(usize) -> Template<'t> + Sync,
        candidates: &[Cell],
        limit: u16,
    ) -> Result<Vec<Hit>, Cancelled> {
        let codes = self.compare_cells(probes, template, candidates.iter().copied(), |_| ())?;
        let close = candidates
            .iter()
            .zip(codes)
            .filter(|&(_, code)| code <= limit);
        let hits = close.map(|(cell, code)| {
            let [row, column] = cell.map(|at| at as usize);
            Hit { row, code, column }
        });
        Ok(hits.collect())
    }
}

/// Runs of probes that vote together: as long as may be, while every thread has one.
fn batches(probes: usize) -> Vec<Range<usize>> {
    let length = probes.div_ceil(rayon::current_num_threads());
    spans(0..probes, length.clamp(1, MOST_PROBES)).collect()
}

fn with_lookups<T>(
    sieve: Sieve,
    probes: TemplateSet,
    rows: &Range<usize>,
    work: impl FnOnce(&Lookups) -> T,
) -> T {
    // Taken and not borrowed, since rayon may start another batch on this thread meanwhile.
    let mut lookups = SPARE_LOOKUPS.take();
    lookups.load(
        sieve.level,
        sieve.triangles,
        rows.clone().map(|row| probes.get(row)),
    );
    let result = work(&lookups);
    SPARE_LOOKUPS.set(lookups);
    result
}
