//! Large pages for the arrays that hold a value for each task.
//!
//! Linux hands out fresh memory 4 KB at a time unless it is asked otherwise, and the system's allocator does not ask.
//! That costs a run of a million tasks a tenth of its time.

use std::ops::Range;

const LARGE_PAGE_BYTES: usize = 2 << 20;

/// Asks that the unused capacity of `values`, which is about to be filled, come in large pages.
pub fn prefer_large_pages<T>(values: &mut Vec<T>) {
    let spare = values.spare_capacity_mut().as_mut_ptr_range();
    let pages = whole_pages(spare.start.addr()..spare.end.addr());
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "no library gives advice about a vector's memory")]
    if !pages.is_empty() {
        // SAFETY: the pages lie within the vector's allocation, and this advice changes no contents. A refusal does no harm.
        unsafe { libc::madvise(spare.start.with_addr(pages.start).cast(), pages.len(), libc::MADV_HUGEPAGE) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = pages;
}

/// The large pages that lie wholly within these addresses.
fn whole_pages(addresses: Range<usize>) -> Range<usize> {
    addresses.start.next_multiple_of(LARGE_PAGE_BYTES)..addresses.end / LARGE_PAGE_BYTES * LARGE_PAGE_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_page_reaches_past_the_addresses() {
        const PAGE: usize = LARGE_PAGE_BYTES;
        assert_eq!(whole_pages(PAGE + 1..5 * PAGE - 1), 2 * PAGE..4 * PAGE);
        assert_eq!(whole_pages(PAGE..2 * PAGE), PAGE..2 * PAGE);
        assert!(whole_pages(PAGE + 1..2 * PAGE + 1).is_empty());
        assert!(whole_pages(PAGE + 1..PAGE + 9).is_empty());
    }
}
