//! A weighted draw straight from the bits of a set, for sets that come up too seldom to repay a tree.

use formic_core::prelude::*;
use formic_core::speed::ResourceBits;

const WORD: usize = ResourceBits::WORD;
const LANES: usize = 4;

/// For each four bits, a mask that keeps or clears each of four weights.
const MASKS: [[u64; LANES]; 1 << LANES] = {
    let (mut masks, mut at) = ([[0; LANES]; 1 << LANES], 0);
    while at < LANES << LANES {
        masks[at / LANES][at % LANES] = ((at / LANES) as u64 >> (at % LANES) & 1).wrapping_neg();
        at += 1;
    }
    masks
};

/// The member whose stretch holds the point at `unit` of the way along all their `weights`, which fill whole words.
/// `None` if the point lies so near an end of it that sums in another order might choose otherwise.
pub(crate) fn draw(
    members: &ResourceBits,
    weights: &[f64],
    unit: f64,
    sums: &mut Vec<f64>,
) -> Option<ResourceId> {
    sums.resize(members.words().len(), 0.0);
    let total = sum_up_to_each_word(members.words(), weights.as_chunks().0, sums);
    let (point, error) = (unit * total, 4.0 * (sums.len() + 2 * WORD) as f64 * f64::EPSILON * total);
    let word = sums.partition_point(|&sum| sum <= point);
    let mut passed = word.checked_sub(1).map_or(0.0, |before| sums[before]);
    for resource in (word * WORD..(word + 1) * WORD).map(ResourceId::new).filter(|&id| members.has(id)) {
        let reached = passed + weights[resource.index()];
        if point < reached {
            return (passed + error < point && point < reached - error).then_some(resource);
        }
        passed = reached;
    }
    None
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn sum_up_to_each_word(words: &[u64], weights: &[[f64; WORD]], sums: &mut [f64]) -> f64 {
    let mut total = 0.0;
    for ((&word, weights), sum) in words.iter().zip(weights).zip(sums) {
        if word != 0 {
            let mut lanes = [0.0; LANES];
            for (at, weights) in weights.as_chunks::<LANES>().0.iter().enumerate() {
                let mask = &MASKS[(word >> (LANES * at)) as usize % MASKS.len()];
                for lane in 0..LANES {
                    lanes[lane] += f64::from_bits(weights[lane].to_bits() & mask[lane]);
                }
            }
            total += (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
        }
        *sum = total;
    }
    total
}
