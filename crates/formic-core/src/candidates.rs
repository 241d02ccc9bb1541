//! Shared, ordered sets of resources.

use std::cell::{Cell, OnceCell};
use std::ops::{Deref, Range};
use std::rc::Rc;

use prefetch_index::prefetch_index;

use crate::ResourceId;
use crate::collections::resource_bits::ResourceBits;

/// Resources in resource order, without repeats. Cloning shares the list, and it reads as a slice.
#[derive(Clone, Debug, Default)]
pub struct Candidates(Rc<Set>);

#[derive(Clone, Debug, Default)]
struct Set {
    /// A set that is made of bits is listed only once somebody reads it as a slice.
    members: OnceCell<Vec<ResourceId>>,
    bits: Option<Box<ResourceBits>>,
    len: usize,
    /// The members' indices if they are listed and consecutive, as they often are. Otherwise it is empty.
    span: Range<usize>,
    id: SetId,
}

fn span_of(members: &[ResourceId]) -> Range<usize> {
    let first = members.first().map_or(0, |first| first.index());
    let span = first..members.last().map_or(0, |last| last.index() + 1);
    if span.len() == members.len() { span } else { 0..0 }
}

/// The identity of a [`Candidates`]. Sets with one id have the same members, and like tasks mostly get the
/// very same set, so a strategy can work something out once for all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SetId {
    serial: u64,
    group: Option<u32>,
}

impl SetId {
    fn fresh() -> Self {
        thread_local!(static LAST: Cell<u64> = const { Cell::new(0) });
        LAST.set(LAST.get() + 1);
        Self { serial: LAST.get(), group: None }
    }

    /// If the set holds all the usable matches of a group of like tasks: a small number for that group, which
    /// stays the same as members come and go.
    #[inline]
    pub fn group(self) -> Option<usize> {
        self.group.map(|group| group as usize)
    }
}

impl Candidates {
    /// The members of any of `sets`.
    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut seen = rustc_hash::FxHashSet::default();
        sets.into_iter().filter(|set| seen.insert(set.id())).flat_map(|set| set.iter().copied()).collect()
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no members.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The member with the lowest score; on a tie, the earlier resource.
    #[inline]
    pub fn lowest(&self, mut score: impl FnMut(ResourceId) -> f64) -> Option<ResourceId> {
        let (&first, rest) = self.split_first()?;
        let mut best = (first, score(first));
        for &resource in rest {
            let score = score(resource);
            if score < best.1 || best.1.is_nan() {
                best = (resource, score);
            }
        }
        Some(best.0)
    }

    /// The member with the highest score; on a tie, the earlier resource.
    #[inline]
    pub fn highest(&self, mut score: impl FnMut(ResourceId) -> f64) -> Option<ResourceId> {
        self.lowest(|resource| -score(resource))
    }

    /// The first member that passes `test`.
    #[inline]
    pub fn find(&self, mut test: impl FnMut(ResourceId) -> bool) -> Option<ResourceId> {
        self.iter().copied().find(|&resource| test(resource))
    }

    /// The members that pass `test`.
    pub fn filter(&self, mut test: impl FnMut(ResourceId) -> bool) -> Self {
        self.iter().copied().filter(|&resource| test(resource)).collect()
    }

    /// Where `resource` stands in the set, or else where it would stand.
    #[inline(always)]
    pub fn position(&self, resource: ResourceId) -> Result<usize, usize> {
        match self.0.span.contains(&resource.index()) {
            true => Ok(resource.index() - self.0.span.start),
            false => self.search(resource),
        }
    }

    #[inline(never)]
    fn search(&self, resource: ResourceId) -> Result<usize, usize> {
        // The members before the first gap need no search either.
        let guess = resource.index().wrapping_sub(self.first().map_or(0, |first| first.index()));
        if self.get(guess) == Some(&resource) { Ok(guess) } else { self.binary_search(&resource) }
    }

    /// Whether `resource` is a member.
    #[inline(always)]
    pub fn has(&self, resource: ResourceId) -> bool {
        self.0.span.contains(&resource.index())
            || self.as_bits().map_or_else(|| self.search(resource).is_ok(), |bits| bits.has(resource))
    }

    /// Adds or removes `resource`. Other holders of the set keep what they had.
    pub fn set(&mut self, resource: ResourceId, member: bool) {
        if self.has(resource) == member {
            return;
        }
        let is_within = |bits: &ResourceBits| resource.index() < bits.words().len() * ResourceBits::WORD;
        let keeps_bits = self.as_bits().is_some_and(is_within);
        let position = (!keeps_bits || self.0.members.get().is_some()).then(|| self.position(resource));
        let set = Rc::make_mut(&mut self.0);
        (set.id, set.len) = (SetId::fresh(), if member { set.len + 1 } else { set.len - 1 });
        match &mut set.bits {
            Some(bits) if keeps_bits => bits.set(resource, member),
            bits => *bits = None,
        }
        match set.members.get_mut().zip(position) {
            Some((members, Ok(index))) => drop(members.remove(index)),
            Some((members, Err(index))) => members.insert(index, resource),
            None => {}
        }
        set.span = set.members.get().map_or(0..0, |members| span_of(members));
    }

    /// Its identity, which changes whenever its members do.
    #[inline]
    pub fn id(&self) -> SetId {
        self.0.id
    }

    #[inline]
    pub(crate) fn as_bits(&self) -> Option<&ResourceBits> {
        self.0.bits.as_deref()
    }
}

/// Gives `set` the number that [`SetId::group`] returns, unless it has one.
pub fn mark_group(set: &mut Candidates, group: usize) {
    if set.id().group.is_none() {
        Rc::make_mut(&mut set.0).id = SetId { group: Some(group as u32), ..SetId::fresh() };
    }
}

/// Starts to fetch `set` from memory or, if that was done a while ago, its `members`.
#[inline]
pub fn prefetch_set(set: &Candidates, members: bool) {
    match members.then(|| set.0.members.get()).flatten() {
        Some(members) => prefetch_index(members, 0),
        None => [&set.0.len, &set.0.span.start]
            .into_iter()
            .for_each(|field| prefetch_index(std::slice::from_ref(field), 0)),
    }
}

impl Deref for Candidates {
    type Target = [ResourceId];

    #[inline]
    fn deref(&self) -> &[ResourceId] {
        self.0.members.get_or_init(|| self.as_bits().map_or_else(Vec::new, ResourceBits::to_vec))
    }
}

impl FromIterator<ResourceId> for Candidates {
    fn from_iter<I: IntoIterator<Item = ResourceId>>(resources: I) -> Self {
        let mut members: Vec<_> = resources.into_iter().collect();
        members.sort_unstable();
        members.dedup();
        let (len, span) = (members.len(), span_of(&members));
        Self(Rc::new(Set { len, span, members: members.into(), bits: None, id: SetId::fresh() }))
    }
}

impl From<ResourceBits> for Candidates {
    fn from(bits: ResourceBits) -> Self {
        Self(Rc::new(Set {
            members: OnceCell::new(),
            len: bits.count(),
            span: 0..0,
            bits: Some(bits.into()),
            id: SetId::fresh(),
        }))
    }
}

impl IntoIterator for Candidates {
    type Item = ResourceId;
    type IntoIter = Members;

    fn into_iter(self) -> Members {
        Members { set: self, next: 0 }
    }
}

/// The members of a [`Candidates`], in order.
#[derive(Clone, Debug)]
pub struct Members {
    set: Candidates,
    next: usize,
}

impl Iterator for Members {
    type Item = ResourceId;

    #[inline]
    fn next(&mut self) -> Option<ResourceId> {
        let member = *self.set.get(self.next)?;
        self.next += 1;
        Some(member)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.set.len() - self.next;
        (left, Some(left))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{Seed, Stream};

    #[test]
    fn a_set_of_bits_changes_like_a_list_whether_or_not_it_has_been_read() {
        for seed in 0..100 {
            let rng = &mut Seed::from(seed).rng(Stream::Workload);
            let (mut set, mut plain) = (Candidates::from(ResourceBits::none(150)), BTreeSet::new());
            for _ in 0..200 {
                // A few resources lie beyond the bits.
                let (resource, member) = (ResourceId::new(rng.below(193)), rng.chance(0.7));
                let (before, was_member) = (set.clone(), plain.contains(&resource));
                set.set(resource, member);
                _ = if member { plain.insert(resource) } else { plain.remove(&resource) };
                assert_eq!((set.has(resource), before.has(resource)), (member, was_member));
                assert_eq!((set.len(), set.id() == before.id()), (plain.len(), member == was_member));
                assert!(rng.chance(0.98) || set.iter().eq(&plain), "seed {seed}");
            }
            assert!(set.iter().eq(&plain), "seed {seed}");
        }
    }
}
