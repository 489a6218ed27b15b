//! What can go wrong in a call.

/// The result of a fallible call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Error {
    #[error("window {window} has {found} samples, but at least {required} are required")]
    TooShort { window: usize, found: usize, required: usize },
    #[error("window {window} has {found} samples, but at most {limit} are allowed")]
    TooLong { window: usize, found: usize, limit: usize },
    #[error("window {window} has NaN or infinity at sample {sample}")]
    NotFinite { window: usize, sample: usize },
    #[error("cvxEDA did not converge on window {window} in {iterations} iterations")]
    NotConverged { window: usize, iterations: usize },
    #[error(
        "there are only {found} distinct descriptors for {words} words: give more data, or lower n_words"
    )]
    TooFewDistinct { found: usize, words: usize },
    #[error("{name} must be {expected}, got {found}")]
    Parameter { name: &'static str, expected: String, found: String },
    /// A recipe, a signal and a window do not go together.
    #[error("{0}")]
    Unfit(String),
    #[error("the recipe cannot be read: {0}")]
    Recipe(String),
    /// A model's file is damaged, another program's, or a later painfeat's.
    #[error("{0}")]
    ModelFile(String),
    #[error("no memory for a buffer of {len} values")]
    OutOfMemory { len: usize },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Names the window in an error from a kernel, which does not know its place in the batch.
    pub(crate) fn at(self, window: usize) -> Self {
        match self {
            Self::NotConverged { iterations, .. } => Self::NotConverged { window, iterations },
            other => other,
        }
    }

    pub(crate) fn parameter(
        name: &'static str,
        expected: impl Into<String>,
        found: impl std::fmt::Debug,
    ) -> Self {
        Self::Parameter { name, expected: expected.into(), found: format!("{found:?}") }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Recipe(error.to_string())
    }
}

/// Refuses a sampling rate that is not a positive real.
pub(crate) fn check_rate(fs: f64) -> Result<()> {
    if fs > 0.0 && fs.is_finite() {
        Ok(())
    } else {
        Err(Error::parameter("fs", "a positive, finite rate in Hz", fs))
    }
}

/// Refuses an output slice of the wrong size.
pub(crate) fn check_output<T>(out: &[T], len: usize) -> Result<()> {
    if out.len() == len {
        Ok(())
    } else {
        Err(Error::parameter("the output's length", len.to_string(), out.len()))
    }
}
