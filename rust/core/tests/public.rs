//! The crate as a Rust program uses it, on synthetic prints.

use ridgematch_core::Error;
use ridgematch_core::engine::{Cancelled, Job, Pairing, Source};
use ridgematch_core::matcher::{Matcher, Parameters, distance};
use ridgematch_core::simd;
use ridgematch_core::template::{Minutia, Template, TemplateSet};

const COUNT: usize = 12;
const IMPRESSIONS: usize = 3;

/// Numbers from 0 to 1, the same for the same seed.
fn uniform(seed: usize) -> impl FnMut() -> f64 {
    let mut state = seed as u64;
    move || {
        state = (state ^ state >> 29)
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (state >> 32) as f64 / f64::from(u32::MAX)
    }
}

/// Most of a finger's minutiae, turned and jittered.
fn print(index: usize) -> Vec<u64> {
    let (mut finger, mut noise) = (uniform(index / IMPRESSIONS), uniform(COUNT + index));
    let turn = 360.0 * noise();
    let (sin, cos) = turn.to_radians().sin_cos();
    let minutiae = (0..40 + 3 * index).map(|_| {
        let (x, y) = (300.0 * finger() + 4.0 * noise(), 400.0 * finger());
        Minutia {
            x: x * cos + y * sin,
            y: y * cos - x * sin,
            angle: (360.0 * finger() + turn) % 360.0,
            quality: (50.0 + 50.0 * noise()) as u8,
        }
    });
    minutiae.map(|minutia| minutia.record().unwrap()).collect()
}

struct Prints {
    records: Vec<u64>,
    offsets: Vec<i64>,
}

impl Prints {
    fn new() -> Self {
        let (mut records, mut offsets) = (Vec::new(), vec![0]);
        for index in 0..COUNT {
            records.extend(print(index));
            offsets.push(records.len() as i64);
        }
        Self { records, offsets }
    }

    fn set(&self) -> TemplateSet<'_> {
        TemplateSet::new(&self.records, &self.offsets, &[500; COUNT]).unwrap()
    }

    fn across(&self) -> Pairing<'_> {
        Pairing::Across(Source::Stored(self.set()), Source::Stored(self.set()))
    }

    fn codes(&self, matcher: &Matcher) -> [[u16; COUNT]; COUNT] {
        let mut codes = [[0; COUNT]; COUNT];
        let job = Job::new(matcher);
        job.matrix(self.across(), codes.as_flattened_mut(), |code| code)
            .unwrap();
        codes
    }
}

fn matcher() -> Matcher {
    Matcher::new(Parameters::default()).unwrap()
}

fn all_pairs() -> impl Iterator<Item = [usize; 2]> {
    (0..COUNT).flat_map(|row| (0..COUNT).map(move |column| [row, column]))
}

#[test]
fn only_impressions_of_one_finger_match() {
    let codes = Prints::new().codes(&matcher());
    for [row, column] in all_pairs() {
        let code = codes[row][column];
        assert_eq!(code, codes[column][row]);
        assert_eq!(code == 0, row == column);
        assert_eq!(
            distance(code) < 0.4,
            row / IMPRESSIONS == column / IMPRESSIONS
        );
    }
}

#[test]
fn every_level_gives_the_same_codes() {
    let prints = Prints::new();
    let expected = prints.codes(&matcher());
    for (name, level) in simd::levels() {
        let matcher = Matcher::with_level(Parameters::default(), level).unwrap();
        assert_eq!(prints.codes(&matcher), expected, "{name}");
    }
}

#[test]
fn nearest_within_one_set_considers_every_other_template() {
    let (prints, matcher) = (Prints::new(), matcher());
    let (codes, k) = (prints.codes(&matcher), IMPRESSIONS + 1);
    let mut expected = Vec::new();
    for (row, row_codes) in codes.iter().enumerate() {
        let mut columns: Vec<_> = (0..COUNT).filter(|&column| column != row).collect();
        columns.sort_by_key(|&column| row_codes[column]);
        expected.extend(columns[..k].iter().map(|&column| [row, column]));
    }
    let pairing = Pairing::Within(Source::Stored(prints.set()));
    let hits = Job::new(&matcher).nearest(pairing, k).unwrap();
    let actual: Vec<_> = hits.iter().map(|hit| [hit.row, hit.column]).collect();
    assert_eq!(actual, expected);
}

#[test]
fn every_call_agrees_with_the_matrix() {
    let (prints, matcher) = (Prints::new(), matcher());
    let (set, job, codes) = (prints.set(), Job::new(&matcher), prints.codes(&matcher));
    let above: Vec<_> = all_pairs().filter(|[row, column]| row < column).collect();
    let expected: Vec<_> = above.iter().map(|&[row, at]| codes[row][at]).collect();
    assert_eq!(job.listed(set, set, &above).unwrap(), expected);

    let (prepared, mut condensed) = (job.prepare_all(set).unwrap(), vec![0; above.len()]);
    job.condensed(Source::Prepared(&prepared), &mut condensed, |code| code)
        .unwrap();
    assert_eq!(condensed, expected);

    let nearest = job.nearest(prints.across(), IMPRESSIONS).unwrap();
    let farthest = nearest.iter().map(|hit| hit.code).max().unwrap();
    let mut close = job.close_pairs(prints.across(), farthest).unwrap();
    close.sort_unstable();
    assert_eq!(close, nearest);
    assert!(
        close
            .iter()
            .all(|hit| hit.code == codes[hit.row][hit.column])
    );

    let (a, b) = (print(0), print(1));
    let [a, b] = [&a, &b].map(|records| Template::new(records, 500).unwrap());
    let (code, pairs) = matcher.explain(a, b);
    assert_eq!(code, codes[0][1]);
    assert!(pairs.len() > 30 && pairs.iter().all(|(i, j)| i == j));
}

#[test]
fn a_cancelled_job_stops() {
    let (prints, matcher) = (Prints::new(), matcher());
    let job = Job::new(&matcher);
    job.cancel();
    assert_eq!(job.nearest(prints.across(), 1), Err(Cancelled));
}

#[test]
fn a_parameter_out_of_range_is_named() {
    let parameters = Parameters {
        references: 17,
        ..Parameters::default()
    };
    let error = Matcher::new(parameters).err().unwrap();
    assert_eq!(error.to_string(), "references must be from 1 to 16, not 17");
}

#[test]
fn a_record_has_the_layout_of_stored_templates() {
    let minutia = Minutia {
        x: 1.5,
        y: -2.0,
        angle: -90.0,
        quality: 60,
    };
    let fields = (32768 * 16 + 24) << 43 | (32768 * 16 - 32) << 23 | (270 * 32) << 9 | 60 << 2;
    assert_eq!(minutia.record(), Ok(fields));
    let error = Minutia {
        y: f64::NAN,
        ..minutia
    }
    .record();
    assert!(matches!(error, Err(Error::OutOfRange { name: "y", .. })));
}

#[test]
fn impossible_templates_and_sets_are_refused() {
    let error = Template::new(&[], 50).err();
    assert!(matches!(error, Some(Error::OutOfRange { name: "dpi", .. })));
    assert!(Template::new(&[0; 2001], 500).is_err());
    for offsets in [&[0, 3][..], &[2, 1], &[-1, 2], &[0]] {
        let error = TemplateSet::new(&[0; 2], offsets, &[500]).err();
        assert_eq!(error, Some(Error::DamagedSet));
    }
}
