//! Which pairs of pipelines are tested, and Holm's correction of their p-values.

use itertools::Itertools;

/// Of more pipelines than this, each is tested against the best alone, or the tables would take gigabytes.
pub const MAX_FULLY_PAIRED: usize = 100;

/// The pairs of some pipelines.
pub(super) struct Pairs {
    /// In pipeline order.
    pub tested: Vec<(usize, usize)>,
    /// The number of the others. They count in the correction, since the same figures have picked the best.
    pub untested: usize,
}

impl Pairs {
    /// Those of `count` pipelines. `ranked` gives the ones that have figures, with the best first.
    pub fn of(count: usize, ranked: impl FnOnce() -> Vec<usize>) -> Self {
        if count <= MAX_FULLY_PAIRED {
            return Self { tested: (0..count).tuple_combinations().collect(), untested: 0 };
        }
        let ranked = ranked();
        let Some((&best, rest)) = ranked.split_first() else {
            return Self { tested: Vec::new(), untested: 0 };
        };
        let others = (0..count).filter(|&other| other != best);
        Self {
            tested: others.map(|other| (other.min(best), other.max(best))).collect(),
            untested: rest.len() * rest.len().saturating_sub(1) / 2,
        }
    }
}

/// Holm's step-down correction, as if the `untested` pairs had a p-value of 1. An absent p-value is no test, and
/// does not count against the others.
pub(super) fn holm(p_values: &[Option<f64>], untested: usize) -> Vec<Option<f64>> {
    let mut tests: Vec<_> = p_values.iter().enumerate().filter_map(|(index, &p)| Some((p?, index))).collect();
    tests.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut corrected = vec![None; p_values.len()];
    let mut highest: f64 = 0.0;
    for (rank, &(p, index)) in tests.iter().enumerate() {
        highest = highest.max(p * (tests.len() + untested - rank) as f64);
        corrected[index] = Some(highest.min(1.0));
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_steps_down_never_falls_and_skips_absent_tests() {
        let corrected = holm(&[Some(0.04), None, Some(0.01), Some(0.03), Some(0.625)], 0);
        assert_eq!(corrected, [Some(0.09), None, Some(0.04), Some(0.09), Some(0.625)]);
        assert_eq!(holm(&[Some(0.7), Some(0.6)], 0), [Some(1.0); 2]);
    }

    #[test]
    fn untested_pairs_count_as_if_nothing_told_them_apart() {
        let [low, high, one] = [Some(0.001), Some(0.01), Some(1.0)];
        assert_eq!(holm(&[high, low], 3), holm(&[high, low, one, one, one], 0)[..2]);
    }

    #[test]
    fn pipelines_without_figures_add_no_untested_pairs() {
        let pairs = Pairs::of(101, || vec![7, 2, 90, 4]);
        assert_eq!(
            (pairs.tested.len(), &pairs.tested[6..8], pairs.untested),
            (100, &[(6, 7), (7, 8)][..], 3)
        );
    }
}
