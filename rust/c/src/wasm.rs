//! JavaScript has no `malloc` for the module's memory, so it borrows Rust's.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr;

fn layout_of(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), align_of::<f64>()).ok()
}

/// Gives so many bytes, aligned for any argument, or null.
#[unsafe(no_mangle)]
pub extern "C" fn painfeat_allocate(bytes: usize) -> *mut u8 {
    // SAFETY: The layout is never empty.
    layout_of(bytes).map_or(ptr::null_mut(), |layout| unsafe { alloc(layout) })
}

/// Takes back what `painfeat_allocate` gave for so many bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_release(memory: *mut u8, bytes: usize) {
    if let Some(layout) = layout_of(bytes).filter(|_| !memory.is_null()) {
        // SAFETY: It was allocated with this layout.
        unsafe { dealloc(memory, layout) }
    }
}
