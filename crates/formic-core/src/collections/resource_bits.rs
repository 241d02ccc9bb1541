use crate::ResourceId;

/// A set with one bit for each resource of a grid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceBits(Box<[u64]>);

impl ResourceBits {
    /// The resources in each of the [`words`](Self::words).
    pub const WORD: usize = u64::BITS as usize;

    /// The empty set, on a grid of this many `resources`.
    pub fn none(resources: usize) -> Self {
        Self(vec![0; resources.div_ceil(Self::WORD)].into())
    }

    /// The lowest bit of the first word is the first resource.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    /// Whether `resource` is a member.
    #[inline]
    pub fn has(&self, resource: ResourceId) -> bool {
        let word = self.0.get(resource.index() / Self::WORD);
        word.is_some_and(|word| word >> (resource.index() % Self::WORD) & 1 == 1)
    }

    /// Adds or removes a `resource` of the grid.
    #[inline]
    pub fn set(&mut self, resource: ResourceId, member: bool) {
        let (word, bit) = (&mut self.0[resource.index() / Self::WORD], resource.index() % Self::WORD);
        *word = *word & !(1 << bit) | u64::from(member) << bit;
    }

    /// The members that are also in `other`.
    #[must_use]
    pub fn and(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
        self
    }

    /// The number of members.
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members, in order.
    pub fn to_vec(&self) -> Vec<ResourceId> {
        let mut members = Vec::with_capacity(self.count());
        for (at, mut word) in self.0.iter().copied().enumerate() {
            members.extend((0..word.count_ones()).map(|_| {
                let bit = word.trailing_zeros() as usize;
                word &= word - 1;
                ResourceId::new(at * Self::WORD + bit)
            }));
        }
        members
    }
}
