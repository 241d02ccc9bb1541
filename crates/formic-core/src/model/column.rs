//! A per-task array that takes no memory while every value is the default.

use crate::collections::large_pages::prefer_large_pages;

/// A growable array that reads as its default wherever nothing else was stored.
///
/// Most workloads leave most fields alone, and a million tasks should not pay for them.
#[derive(Clone, Debug, Default)]
pub struct Column<T> {
    values: Vec<T>,
    default: T,
}

impl<T: Copy + PartialEq> Column<T> {
    /// A column that reads as `default` everywhere.
    pub fn new(default: T) -> Self {
        Self { values: Vec::new(), default }
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> T {
        self.values.get(index).copied().unwrap_or(self.default)
    }

    /// Stores `value` at `index`.
    #[inline(always)]
    pub fn set(&mut self, index: usize, value: T) {
        if let Some(slot) = self.values.get_mut(index) {
            *slot = value;
        } else if value != self.default {
            match index == self.values.len() && index < self.values.capacity() {
                true => self.values.push(value),
                false => self.grow(index, value),
            }
        }
    }

    #[cold]
    fn grow(&mut self, index: usize, value: T) {
        self.values.resize(index, self.default);
        self.values.push(value);
    }

    /// Puts the default back at `index`.
    #[inline]
    pub fn reset(&mut self, index: usize) {
        self.values.get_mut(index).into_iter().for_each(|slot| *slot = self.default);
    }

    /// The values up to the last that has been stored.
    pub(crate) fn stored(&self) -> &[T] {
        &self.values
    }

    /// Sets memory aside for `count` more values, if there is enough.
    pub(crate) fn reserve(&mut self, count: usize) {
        _ = self.values.try_reserve(count);
        prefer_large_pages(&mut self.values);
    }

    /// Whether the column has only ever held its default.
    #[inline]
    pub fn is_untouched(&self) -> bool {
        self.values.is_empty()
    }

    /// Moves the value at `order[i]` to `i`.
    pub(crate) fn reorder(&mut self, order: &[u32]) {
        if !self.is_untouched() {
            self.values = order.iter().map(|&row| self.get(row as usize)).collect();
        }
    }
}
