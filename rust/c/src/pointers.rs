//! Checks all that can be checked of C's pointers, and makes text that C can read.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::slice;

use crate::status::{Failure, Outcome};

fn require_usable<T>(pointer: *const T, name: &str) -> Outcome<()> {
    if pointer.is_null() {
        Err(Failure::of_argument(format!("{name} is null")))
    } else if !pointer.is_aligned() {
        Err(Failure::of_argument(format!("{name} is misaligned")))
    } else {
        Ok(())
    }
}

/// # Safety
/// A pointer that is not null must lead to a `T` that nothing changes meanwhile.
pub(crate) unsafe fn shared<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    require_usable(pointer, name)?;
    // SAFETY: It is aligned and not null, and the caller vouches for the rest.
    Ok(unsafe { &*pointer })
}

/// # Safety
/// A pointer that is not null must lead to a `T` that nothing else uses meanwhile.
pub(crate) unsafe fn exclusive<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut T> {
    require_usable(pointer, name)?;
    // SAFETY: It is aligned and not null, and the caller vouches for the rest.
    Ok(unsafe { &mut *pointer })
}

/// The place for a result, which C need not have initialised.
///
/// # Safety
/// A pointer that is not null must lead to room for a `T`.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut MaybeUninit<T>> {
    // SAFETY: Any bytes are a `MaybeUninit`.
    unsafe { exclusive(pointer.cast(), name) }
}

/// # Safety
/// A pointer that is not null must lead to `length` values that nothing changes meanwhile.
pub(crate) unsafe fn array<'a, T>(
    pointer: *const T,
    length: usize,
    name: &str,
) -> Outcome<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    require_usable(pointer, name)?;
    // That is what a negative length turns into.
    if length > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::of_argument(format!("no {name} can have the length {length}")));
    }
    // SAFETY: It is aligned, not null and not too long, and the caller vouches for the rest.
    Ok(unsafe { slice::from_raw_parts(pointer, length) })
}

/// Text with a NUL at its end. One within it would cut it short, so it becomes U+FFFD.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Holds the texts that C has pointers to. They stay in place when this moves.
#[derive(Default)]
pub(crate) struct Texts(Vec<CString>);

impl Texts {
    pub(crate) fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push(c_text(text));
        self.0[self.0.len() - 1].as_ptr()
    }
}
