//! Plain decimal numbers, quickly.

use formic_messages::{InputError, Result, quoted};

/// A whole number of so many digits is exact as a float, and so is each of these powers of ten.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const SHIFTS: [u64; 8] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];

/// The number that `bytes` starts with, correctly rounded, and its length.
///
/// It must start with a digit or a minus sign. Long numbers and exponents are read only if `mark` is a point.
#[inline(always)]
pub(crate) fn leading(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    if let Some(read) = bytes.first_chunk().and_then(|chunk| short(chunk, mark)) {
        return Some(read);
    }
    std::hint::cold_path();
    digit_by_digit(bytes, mark)
}

#[inline]
fn digit_by_digit(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    let (negative, unsigned) = if let [b'-', rest @ ..] = bytes { (true, rest) } else { (false, bytes) };
    let (mut digits, mut rest) = append_digits(0, unsigned);
    let (whole_digits, mut decimals) = (unsigned.len() - rest.len(), 0);
    if whole_digits == 0 {
        return None;
    }
    if let [next, fraction @ ..] = rest
        && *next == mark
    {
        (digits, rest) = append_digits(digits, fraction);
        decimals = fraction.len() - rest.len();
    }
    if whole_digits + decimals > EXACT_DIGITS || matches!(rest, [b'e' | b'E', ..]) {
        return if mark == b'.' { long(bytes) } else { None };
    }
    // One division of two exact floats rounds correctly. As a whole number, -0 becomes 0.
    let value = if negative { -(digits as i64) } else { digits as i64 } as f64;
    Some((if decimals == 0 { value } else { value / POWERS_OF_TEN[decimals] }, bytes.len() - rest.len()))
}

/// Like [`leading`], for the usual number: one to seven digits, and as many decimals.
#[inline(always)]
fn short(chunk: &[u8; 16], mark: u8) -> Option<(f64, usize)> {
    let digits_at = |start: usize| {
        let eight = chunk[start..].first_chunk()?;
        let count = Some(leading_digits(eight)).filter(|count| (1..8).contains(count))?;
        Some((eight_digits(digit_values(eight) << (64 - 8 * count)), count))
    };
    let (whole, count) = digits_at(0)?;
    let (value, length) = if chunk[count] == mark {
        let (fraction, decimals) = digits_at(count + 1)?;
        ((whole * SHIFTS[decimals] + fraction) as i64 as f64 / POWERS_OF_TEN[decimals], count + 1 + decimals)
    } else {
        (whole as f64, count)
    };
    (!matches!(chunk[length], b'e' | b'E')).then_some((value, length))
}

#[inline(always)]
fn append_digits(mut number: u64, mut bytes: &[u8]) -> (u64, &[u8]) {
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        number = number.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        bytes = rest;
    }
    (number, bytes)
}

/// Eight bytes, in which each digit has become its value.
#[inline(always)]
fn digit_values(chunk: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*chunk) ^ 0x3030_3030_3030_3030
}

/// How many digits `chunk` starts with. Their varying number costs no branch.
#[inline(always)]
pub(crate) fn leading_digits(chunk: &[u8; 8]) -> usize {
    let values = digit_values(chunk);
    let over_nine = (values | values.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    over_nine.trailing_zeros() as usize / 8
}

/// The number whose digits are the bytes of `digits`, lowest byte first: by pairs, then fours, then all.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// Like [`leading`] with a decimal point, for any spelling.
#[inline(never)]
pub(crate) fn long(bytes: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(bytes).ok().map(|(value, length)| (value + 0.0, length))
}

/// The finite number that all of `bytes` spells, with a decimal point.
#[inline]
pub(crate) fn parse(bytes: &[u8]) -> Option<f64> {
    digit_by_digit(bytes, b'.')
        .or_else(|| long(bytes))
        .filter(|&(value, length)| value.is_finite() && length == bytes.len())
        .map(|(value, _)| value)
}

/// The number that is written for `key`, unless the text is blank.
pub(crate) fn written(key: &str, text: &str) -> Result<Option<f64>> {
    let refusal = || {
        InputError::must_be(key, "a number", quoted(text))
            .remedy("write it as `1234.5` or `1.2e9`, without a unit")
    };
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    text.map(|text| parse(text.as_bytes()).ok_or_else(refusal)).transpose()
}

#[cfg(test)]
mod tests {
    use formic_core::{Seed, Stream};

    use super::*;

    #[test]
    fn short_numbers_read_as_they_do_digit_by_digit() {
        let (mut rng, mut count) = (Seed::from(1).rng(Stream::Workload), 0);
        for _ in 0..20_000 {
            let bytes: [u8; 16] = std::array::from_fn(|_| rng.pick(b"00123456789..,eE-/:\n\xb9").unwrap());
            let mark = rng.pick(b".,\xff").unwrap();
            if let Some((value, length)) = short(&bytes, mark) {
                assert_eq!(digit_by_digit(&bytes, mark), Some((value, length)), "{bytes:?}");
                count += 1;
            }
        }
        assert!(count > 5000);
        assert_eq!(short(b"9999999.9999999,", b'.'), Some((9_999_999.999_999_9, 15)));
    }
}
