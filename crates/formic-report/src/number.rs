//! Figures rounded for reading.

/// The digits shown of a figure.
const DIGITS: i32 = 3;
/// Figures outside this range are written with an exponent.
const PLAIN: std::ops::Range<f64> = 1e-4..1e10;

/// The decimals that figures which are read together share.
#[derive(Clone, Copy, Debug)]
pub struct Precision(usize);

impl Precision {
    /// Enough for three digits of each value; two do for fractions that stand beside larger values.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.map(f64::abs).filter(|value| PLAIN.contains(value)).collect();
        if values.iter().all(|value| value.fract() == 0.0) {
            return Self(0);
        }
        let decimals = || values.iter().map(|&value| (DIGITS - 1 - exponent(value)).max(0) as usize);
        let (fewest, most) = (decimals().min().unwrap_or(0), decimals().max().unwrap_or(0));
        Self(if most >= DIGITS as usize { fewest.max(most - 1) } else { most })
    }

    /// Up to four decimals more, if that makes `a` and `b` look different.
    pub fn separating(self, a: f64, b: f64) -> Self {
        (self.0..=self.0 + 4)
            .map(Self)
            .find(|precision| precision.write(a) != precision.write(b))
            .unwrap_or(self)
    }

    /// Writes a value.
    pub fn write(self, value: f64) -> String {
        if value == 0.0 {
            "0".to_owned()
        } else if PLAIN.contains(&value.abs()) {
            format!("{value:.*}", self.0)
        } else {
            format!("{value:.2e}")
        }
    }

    /// Writes the margin of `mean`, which never rounds to nothing.
    pub fn write_margin(self, margin: f64, mean: f64) -> String {
        if mean == 0.0 || PLAIN.contains(&mean.abs()) {
            self.write(margin.max(libm::exp10(-(self.0 as f64))))
        } else {
            format!("{margin:.1e}")
        }
    }
}

fn exponent(value: f64) -> i32 {
    libm::log10(value).floor() as i32
}

/// One figure on its own, and so without zeros that only fill a column.
pub fn rounded(value: f64) -> String {
    let text = Precision::of(std::iter::once(value)).write(value);
    text.parse::<f64>().ok().filter(|_| PLAIN.contains(&value.abs())).map_or(text, |plain| plain.to_string())
}

/// A share as a percentage.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".to_owned(),
        percent if percent.abs() < 99.95 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

/// A p-value.
pub fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") }
}

/// A round value on an axis, without the noise of binary fractions.
pub fn tick(value: f64) -> String {
    let clean = |value: f64| format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
    match clean(value).abs() {
        0.0 | 1e-4..1e4 => clean(value).to_string(),
        1e4..1e6 if clean(value) % 100.0 != 0.0 => clean(value).to_string(),
        1e4..1e6 => format!("{}k", clean(value / 1e3)),
        1e6..1e9 => format!("{}M", clean(value / 1e6)),
        _ => format!("{:e}", clean(value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column<const N: usize>(values: [f64; N]) -> [String; N] {
        values.map(|value| Precision::of(values.into_iter()).write(value))
    }

    #[test]
    fn a_column_shares_its_decimals() {
        assert_eq!(column([4500.26, 22.04, 0.0]), ["4500.3", "22.0", "0"]);
        assert_eq!(column([0.40535, 0.07833]), ["0.405", "0.078"]);
        assert_eq!(column([85.0, 6.0]), ["85", "6"]);
        assert_eq!(column([0.006, 3e-7, 2e12]), ["0.00600", "3.00e-7", "2.00e12"]);
    }

    #[test]
    fn close_leaders_get_the_digits_that_separate_them() {
        assert_eq!(Precision(0).separating(800.12, 800.14).write(900.0), "900.00");
    }

    #[test]
    fn a_small_margin_is_not_shown_as_none() {
        assert_eq!(Precision(1).write_margin(0.0001, 50.0), "0.1");
    }

    #[test]
    fn a_lone_figure_has_no_filling_zeros() {
        let values = [0.1, 10.04, 99.99, 1200.0, 0.12345, 0.0, 3e-10];
        assert_eq!(values.map(rounded), ["0.1", "10", "100", "1200", "0.123", "0", "3.00e-10"]);
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!([0.1 + 0.2, -0.0, 2.5e6, 40000.0, 3e-7].map(tick), ["0.3", "0", "2.5M", "40k", "3e-7"]);
    }
}
