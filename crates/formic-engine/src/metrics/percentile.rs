//! Exact upper percentiles that do not copy all the values.

/// Above this many values, a sample picks a cut below which values are only counted.
const SAMPLE_SIZE: usize = 4096;
/// How far below the percentile the cut is aimed: many standard errors of the sample.
const MARGIN: f64 = 0.03;
/// The values that are sorted out in one go.
const CHUNK: usize = 256;

/// For each of several quantities, the value at its share of the way through the sorted values, interpolated
/// linearly. `values_at` is asked for each index below `len`, and gives `None` for those that do not count.
#[inline]
pub(super) fn percentiles<const N: usize>(
    shares: [f64; N],
    len: usize,
    values_at: impl Fn(usize) -> Option<[f64; N]>,
) -> Option<[f64; N]> {
    let gather = |cuts| gather(shares, cuts, len, &values_at);
    let stride =
        if len > 4 * SAMPLE_SIZE { len / SAMPLE_SIZE } else { return gather([f64::NEG_INFINITY; N]) };
    let mut sample: Vec<_> = (0..len).step_by(stride).filter_map(&values_at).collect();
    let cuts =
        std::array::from_fn(|quantity| match (sample.len() as f64 * (shares[quantity] - MARGIN)) as usize {
            0 => f64::NEG_INFINITY,
            rank => {
                sample.select_nth_unstable_by(rank, |a, b| a[quantity].total_cmp(&b[quantity])).1[quantity]
            }
        });
    gather(cuts).or_else(|| gather([f64::NEG_INFINITY; N]))
}

/// `None` if a percentile lies below its cut.
#[inline(never)]
fn gather<const N: usize>(
    shares: [f64; N],
    cuts: [f64; N],
    len: usize,
    values_at: &impl Fn(usize) -> Option<[f64; N]>,
) -> Option<[f64; N]> {
    let (mut tails, mut count) = (cuts.map(|cut| Tail { cut, level: 0, above: Vec::new() }), 0);
    let mut chunk = [[0.0; CHUNK]; N];
    for first in (0..len).step_by(CHUNK) {
        let mut filled = 0;
        for values in (first..len.min(first + CHUNK)).filter_map(values_at) {
            (0..N).for_each(|quantity| chunk[quantity][filled % CHUNK] = values[quantity]);
            filled += 1;
        }
        tails.iter_mut().zip(&mut chunk).for_each(|(tail, values)| tail.add(values, filled));
        count += filled;
    }
    let found: [_; N] = std::array::from_fn(|quantity| tails[quantity].value_at(shares[quantity], count));
    found.iter().all(Option::is_some).then(|| found.map(Option::unwrap_or_default))
}

/// The values from a cut on. Those at the cut are only counted, since most waits may be 0.
struct Tail {
    cut: f64,
    level: usize,
    above: Vec<f64>,
}

impl Tail {
    /// Takes the first `len` of `values`, and overwrites them.
    fn add(&mut self, values: &mut [f64; CHUNK], len: usize) {
        self.level += values[..len].iter().filter(|&&value| value == self.cut).count();
        // Which side a value is on cannot be guessed, so it is moved in any case, and kept by being counted.
        let mut kept = 0;
        for at in 0..len.min(CHUNK) {
            values[kept % CHUNK] = values[at];
            kept += usize::from(values[at] > self.cut);
        }
        self.above.extend_from_slice(&values[..kept]);
    }

    /// `None` if there are no values, or the percentile lies below the cut.
    fn value_at(&mut self, share: f64, count: usize) -> Option<f64> {
        let (position, below) = (share * count.checked_sub(1)? as f64, count - self.level - self.above.len());
        let mut at_rank = |rank: usize| {
            let Some(rank) = rank.checked_sub(below)?.checked_sub(self.level) else { return Some(self.cut) };
            Some(*self.above.select_nth_unstable_by(rank, f64::total_cmp).1)
        };
        let (low, high) = (at_rank(position as usize)?, at_rank(position.ceil() as usize)?);
        Some(low + (high - low) * position.fract())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn percentile(share: f64, len: usize, value_at: impl Fn(usize) -> Option<f64>) -> Option<f64> {
        percentiles([0.5, share], len, |index| Some([0.0, value_at(index)?])).map(|[_, value]| value)
    }

    #[test]
    fn small_sets_interpolate_between_neighbours() {
        let values = [30.0, 10.0, 20.0];
        assert_eq!(percentile(0.95, 3, |index| Some(values[index])), Some(29.0));
        assert_eq!(percentile(0.95, 3, |_| None), None);
    }

    #[test]
    fn a_misleading_sample_does_not_change_the_answer() {
        let len = 100 * SAMPLE_SIZE + 1;
        assert_eq!(percentile(0.95, len, |index| Some(index as f64)), Some(0.95 * (len - 1) as f64));
        assert_eq!(percentile(0.95, len, |index| Some(if index % 100 == 0 { 9.0 } else { 1.0 })), Some(1.0));
    }
}
