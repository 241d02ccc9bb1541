//! SimGrid's quantities, in formic's units. Each reader gives `None` for other text.

use crate::text::number;

const DECIMAL: [&str; 9] = ["", "k", "M", "G", "T", "P", "E", "Z", "Y"];
const BINARY: [&str; 9] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"];
/// SimGrid spells zetta with one t.
const SPELT_OUT: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];

fn split(text: &str) -> Option<(f64, &str)> {
    let (value, length) = number::long(text.trim().as_bytes()).filter(|(value, _)| value.is_finite())?;
    Some((value, text.trim()[length..].trim_start()))
}

/// What `prefix` multiplies by, if it is among `prefixes`, each of which is `step` times the last.
fn factor(prefix: &str, prefixes: &[&str], step: f64) -> Option<f64> {
    let power = prefixes.iter().position(|&known| known == prefix)?;
    Some(std::iter::repeat_n(step, power).product())
}

/// `value * factor` in millions, with a single rounding.
fn in_millions(value: f64, factor: f64) -> f64 {
    if factor >= 1e6 { value * (factor / 1e6) } else { value / (1e6 / factor) }
}

/// MIPS, from a speed such as `1.5Gf`. A bare number is in flop/s.
pub(super) fn mips(text: &str) -> Option<f64> {
    let (value, unit) = split(text)?;
    let factor = match unit.strip_suffix("flops") {
        Some(prefix) => factor(prefix, &SPELT_OUT, 1e3)?,
        None if unit.is_empty() => 1.0,
        None => factor(unit.strip_suffix('f')?, &DECIMAL, 1e3)?,
    };
    Some(in_millions(value, factor))
}

/// Mbps, from a bandwidth such as `125MBps` or `1Gibps`. A bare number is in bytes a second.
pub(super) fn mbps(text: &str) -> Option<f64> {
    let (value, unit) = split(text)?;
    let (prefix, bits) = match unit.strip_suffix("bps") {
        Some(prefix) => (prefix, 1.0),
        None if unit.is_empty() => ("", 8.0),
        None => (unit.strip_suffix("Bps")?, 8.0),
    };
    let factor = factor(prefix, &DECIMAL, 1e3).or_else(|| factor(prefix, &BINARY, 1024.0))?;
    Some(in_millions(value * bits, factor))
}

/// Seconds, from a time such as `50us`.
pub(super) fn seconds(text: &str) -> Option<f64> {
    let (value, unit) = split(text)?;
    Some(match unit {
        "w" => value * 604_800.0,
        "d" => value * 86_400.0,
        "h" => value * 3600.0,
        "m" => value * 60.0,
        "" => value,
        _ => value / factor(unit, &["s", "ms", "us", "ns", "ps"], 1e3)?,
    })
}

/// The first and last number of each range in a list such as `1-29,58-60`, none of which may overlap.
pub(super) fn ranges(radical: &str) -> Option<Vec<[u64; 2]>> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some([first.trim().parse::<u64>().ok()?, last.trim().parse().ok()?])
            .filter(|[first, last]| first <= last)
    };
    let ranges: Vec<_> = radical.split(',').map(range).collect::<Option<_>>()?;
    let mut sorted = ranges.clone();
    sorted.sort_unstable();
    sorted.windows(2).all(|pair| pair[0][1] < pair[1][0]).then_some(ranges)
}

fn product<'a>(counts: impl Iterator<Item = &'a str>) -> Option<f64> {
    counts.map(|count| count.trim().parse::<u32>().ok().map(f64::from)).product()
}

/// The nodes of a torus, from its size in each dimension.
pub(super) fn torus_nodes(parameters: &str) -> Option<f64> {
    product(parameters.split(','))
}

/// The nodes of a fat tree, from `levels;children;parents;links`, with a number for each level in the last three.
pub(super) fn fat_tree_nodes(parameters: &str) -> Option<f64> {
    product(parameters.split(';').nth(1)?.split(','))
}

/// The nodes of a dragonfly, from `groups,links;chassis,links;routers,links;nodes`.
pub(super) fn dragonfly_nodes(parameters: &str) -> Option<f64> {
    product(parameters.split(';').filter_map(|level| level.split(',').next()))
}
