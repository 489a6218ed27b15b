//! Turns errors and panics into statuses, and keeps each thread's last message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use painfeat_core::Error;

use crate::pointers::c_text;

/// PAINFEAT_OK, PAINFEAT_ROW, or one of the errors, which are negative.
pub type PainfeatStatus = i32;

/// The call succeeded.
pub const PAINFEAT_OK: PainfeatStatus = 0;
/// painfeat_next_row() gave a row.
pub const PAINFEAT_ROW: PainfeatStatus = 1;
/// A pointer is null or misaligned, or a length or a signal's number is wrong.
pub const PAINFEAT_BAD_ARGUMENT: PainfeatStatus = -1;
/// The model's file or the JSON is damaged, another program's, or a later painfeat's.
pub const PAINFEAT_BAD_RECIPE: PainfeatStatus = -2;
/// The recipe, the settings and the samples do not go together.
pub const PAINFEAT_UNFIT: PainfeatStatus = -3;
/// A buffer for samples or rows could not be had.
pub const PAINFEAT_NO_MEMORY: PainfeatStatus = -4;
/// A fault in painfeat. If a stream gave it, all that stream's later calls do too.
pub const PAINFEAT_BUG: PainfeatStatus = -5;

pub(crate) struct Failure {
    pub status: PainfeatStatus,
    pub message: String,
}

pub(crate) type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub(crate) fn of_argument(message: impl Into<String>) -> Self {
        Self { status: PAINFEAT_BAD_ARGUMENT, message: message.into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Recipe(_) | Error::ModelFile(_) => PAINFEAT_BAD_RECIPE,
            Error::OutOfMemory { .. } => PAINFEAT_NO_MEMORY,
            _ => PAINFEAT_UNFIT,
        };
        Self { status, message: error.to_string() }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<Option<CString>> = const { RefCell::new(None) };
}

/// Runs the body of an exported function. No panic gets past it.
pub(crate) fn guarded(body: impl FnOnce() -> Outcome<PainfeatStatus>) -> PainfeatStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        Err(Failure { status: PAINFEAT_BUG, message: format!("a fault in painfeat: {cause}") })
    });
    outcome.unwrap_or_else(|Failure { status, message }| {
        // A thread that is ending has no place for the message any more.
        let _ = LAST_ERROR.try_with(|last| last.replace(Some(c_text(&message))));
        status
    })
}

/// Drops what C gives back. No panic gets past it.
pub(crate) fn free<T>(boxed: Box<T>) {
    guarded(|| {
        drop(boxed);
        Ok(PAINFEAT_OK)
    });
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn painfeat_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why the last call on this thread that failed did so, or "". It holds until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn painfeat_last_error() -> *const c_char {
    let last = LAST_ERROR.try_with(|last| last.borrow().as_ref().map(|message| message.as_ptr()));
    last.ok().flatten().unwrap_or(c"".as_ptr())
}
