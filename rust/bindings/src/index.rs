//! Building and searching the segments of an index, whose arrays Python holds.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use ridgematch_core::engine::Sieve;
use ridgematch_core::index::{KEYS, MOST_TEMPLATES, Postings, Segment};
use ridgematch_core::simd::Level;

use crate::arguments::{StoredSet, refused};
use crate::matcher::{Hits, Matcher, as_arrays, level_named};
use crate::running::Runner;

type Words<'py> = Bound<'py, PyArray1<u32>>;

#[derive(FromPyObject)]
pub struct StoredSegment<'py> {
    columns: StoredSet<'py>,
    triangles: PyReadonlyArray1<'py, u16>,
    starts: PyReadonlyArray1<'py, u32>,
    postings: PyReadonlyArray1<'py, u32>,
}

impl StoredSegment<'_> {
    fn view(&self) -> PyResult<Segment<'_>> {
        let (starts, postings) = (self.starts.as_slice()?, self.postings.as_slice()?);
        let triangles = self.triangles.as_slice()?;
        Segment::new(self.columns.view()?, triangles, starts, postings).map_err(refused)
    }
}

#[pyclass(frozen, module = "ridgematch._core")]
pub struct Indexer {
    matcher: Py<Matcher>,
    level: Level,
}

impl Indexer {
    fn sieve(&self, (bar, triangles): (f32, usize)) -> Sieve {
        let level = self.level;
        Sieve {
            level,
            bar,
            triangles,
        }
    }
}

#[pymethods]
impl Indexer {
    #[classattr]
    const MOST_TEMPLATES: usize = MOST_TEMPLATES;

    #[new]
    fn new(matcher: Py<Matcher>, level: &str) -> PyResult<Self> {
        let level = level_named(level)?;
        Ok(Self { matcher, level })
    }

    /// Raise an error if the arrays of `segment` are inconsistent.
    #[staticmethod]
    fn check_segment(segment: StoredSegment) -> PyResult<()> {
        segment.view().map(drop)
    }

    /// A segment's `triangles`, `starts` and `postings`.
    fn build<'py>(
        &self,
        py: Python<'py>,
        set: StoredSet,
        runner: Runner,
    ) -> PyResult<(Bound<'py, PyArray1<u16>>, Words<'py>, Words<'py>)> {
        let (set, matcher) = (set.view()?, &self.matcher.get().0);
        let found = runner.run(py, matcher, |_| Ok(Postings::new(self.level, set)))?;
        let found = found.map_err(refused)?;
        // NumPy asks the system for huge pages.
        let [starts, postings] = [KEYS + 1, found.room()].map(|n| PyArray1::zeros(py, n, false));
        {
            let (mut starts, mut postings) = (starts.readwrite(), postings.readwrite());
            let (starts, postings) = (starts.as_slice_mut()?, postings.as_slice_mut()?);
            py.detach(|| found.sort_into(starts, postings));
        }
        Ok((found.triangles().into_pyarray(py), starts, postings))
    }

    #[allow(clippy::too_many_arguments)] // Python names them.
    fn close_pairs<'py>(
        &self,
        py: Python<'py>,
        probes: StoredSet,
        segment: StoredSegment,
        runner: Runner,
        sieve: (f32, usize),
        lead: usize,
        limit: u16,
        most: usize,
    ) -> PyResult<Hits<'py>> {
        let (probes, segment, sieve) = (probes.view()?, segment.view()?, self.sieve(sieve));
        let hits = runner.run(py, &self.matcher.get().0, |job| {
            job.indexed_pairs(probes, segment, sieve, lead, limit, most)
        })?;
        Ok(as_arrays(py, &hits))
    }

    #[allow(clippy::too_many_arguments)] // Python names them.
    fn nearest<'py>(
        &self,
        py: Python<'py>,
        probes: StoredSet,
        segments: Vec<StoredSegment>,
        runner: Runner,
        sieve: (f32, usize),
        shortlist: usize,
        k: usize,
    ) -> PyResult<Hits<'py>> {
        let (probes, sieve) = (probes.view()?, self.sieve(sieve));
        let segments: PyResult<Vec<_>> = segments.iter().map(StoredSegment::view).collect();
        let segments = segments?;
        let hits = runner.run(py, &self.matcher.get().0, |job| {
            job.indexed_nearest(probes, &segments, sieve, shortlist, k)
        })?;
        Ok(as_arrays(py, &hits))
    }
}
