//! Means with intervals, and the paired t-test.

use super::student::{critical_value, two_sided_p};

/// Relative differences up to this are put down to rounding: sums over millions of tasks come near it.
const ROUNDING: f64 = 1e-10;

/// Whether two figures differ by no more than rounding.
pub fn nearly_equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().max(b.abs())
}

/// The mean of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The size of the sample.
    pub n: usize,
    /// Absent for an empty sample.
    pub mean: Option<f64>,
    /// The sample standard deviation; absent for fewer than two values.
    pub sd: Option<f64>,
}

impl Estimate {
    /// Estimates the mean behind `values`.
    pub fn of(values: &[f64]) -> Self {
        Self::over(values.iter().copied())
    }

    fn over(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let n = values.len();
        let Some(first) = values.clone().next() else { return Self::default() };
        let mean = if values.clone().all(|value| value == first) {
            first
        } else {
            values.clone().sum::<f64>() / n as f64
        };
        let squares: f64 = values.map(|value| (value - mean) * (value - mean)).sum();
        Self { n, mean: Some(mean), sd: (n > 1).then(|| (squares / (n - 1) as f64).sqrt()) }
    }

    fn standard_error(&self) -> Option<f64> {
        Some(self.sd? / (self.n as f64).sqrt())
    }

    /// Half the width of the 95% interval, by Student's t.
    pub fn margin(&self) -> Option<f64> {
        Some(self.standard_error()? * critical_value(self.n - 1))
    }

    /// The ends of the 95% interval.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.mean.zip(self.margin()).map(|(mean, margin)| (mean - margin, mean + margin))
    }

    /// Whether the values differ by more than rounding.
    pub fn varies(&self) -> bool {
        self.mean.zip(self.sd).is_some_and(|(mean, sd)| sd > ROUNDING * mean.abs())
    }
}

/// The outcome of a paired t-test.
///
/// Without two pairs whose differences vary there is nothing to estimate chance from, so there is neither
/// an interval nor a p-value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Difference {
    /// The number of pairs.
    pub n: usize,
    /// The mean of first minus second.
    pub mean: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<(f64, f64)>,
    /// The two-sided p-value.
    pub p_value: Option<f64>,
}

impl Difference {
    /// Tests whether the first and second values of `pairs` have the same mean.
    pub fn of(pairs: &[(f64, f64)]) -> Self {
        let estimate = Estimate::over(pairs.iter().map(|(a, b)| a - b));
        let untested = Self { n: estimate.n, mean: estimate.mean, ..Self::default() };
        // Rounding grows with the values, however small their differences are.
        let scale = pairs.iter().fold(0.0, |scale: f64, (a, b)| scale.max(a.abs()).max(b.abs()));
        if !estimate.sd.is_some_and(|sd| sd > ROUNDING * scale) {
            return untested;
        }
        let t = estimate.mean.zip(estimate.standard_error()).map(|(mean, error)| mean / error);
        Self { interval: estimate.interval(), p_value: t.map(|t| two_sided_p(t, estimate.n - 1)), ..untested }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: [f64; 5] = [812.5, 790.25, 845.0, 801.75, 830.5];
    const B: [f64; 5] = [820.0, 799.5, 843.25, 815.0, 841.0];

    fn assert_close<const N: usize>(ours: [f64; N], theirs: [f64; N]) {
        assert!(ours.iter().zip(theirs).all(|(&a, b)| nearly_equal(a, b)), "{ours:?} is not {theirs:?}");
    }

    #[test]
    fn the_interval_matches_scipy() {
        let estimate = Estimate::of(&A);
        let (low, high) = estimate.interval().unwrap();
        assert_close(
            [estimate.sd.unwrap(), low, high],
            [21.96374854163105, 788.7284041702563, 843.2715958297437],
        );
    }

    #[test]
    fn the_paired_test_matches_scipy() {
        let difference = Difference::of(&A.into_iter().zip(B).collect::<Vec<_>>());
        let (low, high) = difference.interval.unwrap();
        assert_close(
            [low, high, difference.p_value.unwrap()],
            [-14.838776014469277, -0.6612239855307234, 0.03857476458882125],
        );
    }

    #[test]
    fn one_value_has_no_interval_and_copies_have_their_exact_mean() {
        assert_eq!(Estimate::of(&[]), Estimate { n: 0, mean: None, sd: None });
        assert_eq!(Estimate::of(&[3.0]).interval(), None);
        assert_eq!(Estimate::of(&[0.1; 30]), Estimate { n: 30, mean: Some(0.1), sd: Some(0.0) });
    }

    #[test]
    fn differences_that_vary_by_rounding_at_most_are_not_tested() {
        let shifted = A.map(|a| (a / 7.0, a / 7.0 + 100.1));
        let noise = A.map(|a| (a, a * (1.0 + 1e-13)));
        for pairs in [&[(1.0, 2.0)][..], &[(1.0, 2.0); 30], &[(0.0, 0.0); 3], &shifted, &noise] {
            let difference = Difference::of(pairs);
            assert!(difference.mean.is_some());
            assert_eq!((difference.interval, difference.p_value), (None, None), "{pairs:?}");
        }
    }
}
