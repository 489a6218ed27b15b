//! How to run a call, as opposed to what it computes.

/// Answers whether the caller wants the call to end.
pub type Interrupt<'a> = &'a (dyn Fn() -> bool + Sync);

/// What to do with a window that holds NaN or infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NanPolicy {
    /// Fail, naming the first such window.
    #[default]
    Raise,
    /// Give NaN for that window.
    Propagate,
}

/// How to run a batch. The default uses the calling thread alone.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The most threads to use.
    pub threads: usize,
    /// What to do with missing data.
    pub nan_policy: NanPolicy,
    /// Asked about ten times a second, on the calling thread, whether to end the call.
    pub interrupt: Option<Interrupt<'a>>,
}
