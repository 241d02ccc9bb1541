//! The users' ids for tasks, kept compactly.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::DuplicateId;

/// Ids by row. Files mostly count their rows, so a leading run of consecutive numbers is not stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct TaskNames {
    first_number: u64,
    counted: usize,
    /// The digits of the id that would continue that run, if they are known. Comparing is quicker than parsing.
    expected: Vec<u8>,
    text: String,
    ends: Vec<usize>,
    pub any_given: bool,
}

impl TaskNames {
    #[inline(always)]
    pub fn push(&mut self, name: Option<&str>) {
        if name.is_some_and(|name| !name.is_empty() && name.as_bytes() == self.expected) {
            self.counted += 1;
            count_up(&mut self.expected);
        } else {
            self.push_unexpected(name);
        }
    }

    #[inline(never)]
    fn push_unexpected(&mut self, name: Option<&str>) {
        self.expected.clear();
        self.any_given |= name.is_some();
        let row = self.counted + self.ends.len();
        if self.ends.is_empty()
            && let Some(number) = name.map_or(Some(row as u64), plain_number)
        {
            if row == 0 {
                self.first_number = number;
            }
            if number == self.first_number + row as u64 {
                self.counted += 1;
                if let Some(name) = name {
                    self.expected.extend_from_slice(name.as_bytes());
                    count_up(&mut self.expected);
                }
                return;
            }
        }
        match name {
            Some(name) => self.text.push_str(name),
            None => write!(self.text, "{row}").expect("a string takes any text"),
        }
        self.ends.push(self.text.len());
    }

    pub fn get(&self, row: usize) -> Cow<'_, str> {
        match row.checked_sub(self.counted) {
            None => (self.first_number + row as u64).to_string().into(),
            Some(index) => self.stored(index).into(),
        }
    }

    fn stored(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[index]]
    }

    pub fn check_unique(&self) -> Result<(), DuplicateId> {
        let stored = || (0..self.ends.len()).map(|index| self.stored(index));
        // Logs number their jobs upward, with gaps, which proves uniqueness without a table.
        let last_counted = self.counted.checked_sub(1).map(|row| self.get(row));
        let mut names = last_counted.as_deref().into_iter().chain(stored()).map(|name| (name.len(), name));
        if names.next().is_none_or(|first| names.try_fold(first, |a, b| (a < b).then_some(b)).is_some()) {
            return Ok(());
        }
        let mut rows = FxHashMap::with_capacity_and_hasher(self.ends.len(), Default::default());
        for (name, row) in stored().zip(self.counted..) {
            let counted_row = plain_number(name)
                .and_then(|number| number.checked_sub(self.first_number))
                .filter(|&row| row < self.counted as u64);
            if let Some(first_row) = counted_row.map(|row| row as usize).or_else(|| rows.insert(name, row)) {
                return Err(DuplicateId { id: name.to_owned(), first_row, second_row: row });
            }
        }
        Ok(())
    }
}

/// Adds 1 to a number, or empties it if that would take another digit.
#[inline(always)]
fn count_up(digits: &mut Vec<u8>) {
    for digit in digits.iter_mut().rev() {
        if *digit < b'9' {
            return *digit += 1;
        }
        *digit = b'0';
    }
    digits.clear();
}

/// The number that prints exactly as `text`, if there is one.
#[inline]
fn plain_number(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [] | [b'0', _, ..] => None,
        digits if digits.len() > 18 => None,
        digits => digits.iter().try_fold(0, |number, digit| {
            digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'))
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(ids: &[Option<&str>]) -> TaskNames {
        let mut names = TaskNames::default();
        ids.iter().for_each(|&id| names.push(id));
        names
    }

    #[test]
    fn ids_come_back_as_written() {
        let names = names(&[Some("7"), Some("8"), Some("009"), None, Some("x")]);
        assert_eq!((0..5).map(|row| names.get(row)).collect::<Vec<_>>(), ["7", "8", "009", "3", "x"]);
        assert!(names.check_unique().is_ok());
    }

    #[test]
    fn counted_ids_come_back_across_carries_and_after_a_break() {
        for first in [0, 7, 95, 999_999_999_999_999_990_u64] {
            let mut ids = Vec::from_iter((first..first + 1200).map(|number| number.to_string()));
            ids.extend([first + 1201, first + 1200].map(|number| number.to_string()));
            let mut names = names(&Vec::from_iter(ids.iter().map(|id| Some(id.as_str()))));
            assert!((0..ids.len()).all(|row| names.get(row) == ids[row]) && names.check_unique().is_ok());
            names.push(Some(&ids[1100]));
            assert_eq!(names.check_unique().unwrap_err().first_row, 1100);
        }
    }

    #[test]
    fn a_repeat_is_found_among_counted_and_stored_ids() {
        for (ids, rows) in [
            (vec![Some("1"), Some("2"), Some("2")], (1, 2)),
            (vec![None, None, Some("a"), Some("0")], (0, 3)),
            (vec![Some("a"), Some("b"), Some("a")], (0, 2)),
            (vec![Some("1"), None], (0, 1)),
        ] {
            let repeat = names(&ids).check_unique().unwrap_err();
            assert_eq!((repeat.first_row, repeat.second_row), rows);
        }
    }
}
