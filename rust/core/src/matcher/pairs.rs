//! A short list of paired minutiae.

use super::minutiae::KEPT;

/// Pairs of indices into the minutiae of `a` and of `b`.
pub struct Pairs {
    items: [[u8; 2]; 2 * KEPT],
    count: u8,
}

impl Default for Pairs {
    fn default() -> Self {
        Self {
            items: [[0; 2]; 2 * KEPT],
            count: 0,
        }
    }
}

impl Pairs {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.count = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, i: usize, j: usize) {
        self.extend([(true, i, j)]);
    }

    /// Add those that are marked, without a branch, since the marks cannot be predicted.
    #[inline(always)]
    pub fn extend(&mut self, candidates: impl IntoIterator<Item = (bool, usize, usize)>) {
        let mut count = self.count;
        for (keep, i, j) in candidates {
            self.items[usize::from(count)] = [i as u8, j as u8];
            count += u8::from(keep);
        }
        self.count = count;
    }

    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(usize, usize) -> bool) {
        let mut kept = 0_u8;
        for at in 0..self.count {
            let [i, j] = self.items[usize::from(at)];
            self.items[usize::from(kept)] = [i, j];
            kept += u8::from(keep(usize::from(i) % KEPT, usize::from(j) % KEPT));
        }
        self.count = kept;
    }

    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let items = self.items[..usize::from(self.count)].iter();
        items.map(|&[i, j]| (usize::from(i) % KEPT, usize::from(j) % KEPT))
    }
}
