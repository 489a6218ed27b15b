//! Takes one subject's samples, and gives their rows.

use std::ffi::{CString, c_char};
use std::ptr;

use painfeat_core::model::{LiveSettings, ModelStream, Samples};
use painfeat_core::processing::{Rest, SessionRows};
use painfeat_core::{Error, Options, Result};

use crate::pointers::{Texts, array, c_text, exclusive, output, shared};
use crate::recipe::PainfeatRecipe;
use crate::status::{
    Failure, Outcome, PAINFEAT_BUG, PAINFEAT_OK, PAINFEAT_ROW, PainfeatStatus, free, guarded,
};

/// One subject's signals, and the rows that have not been taken.
pub struct PainfeatStream {
    stream: ModelStream,
    signal_count: usize,
    /// Those before `taken` have been given.
    rows: SessionRows,
    taken: usize,
    /// The last push's samples, if it had axes.
    axes: [Vec<f64>; 3],
    /// What the last row points to. The quality ends with a NUL.
    quality: String,
    warning: Option<CString>,
    columns: Vec<*const c_char>,
    _texts: Texts,
    has_ended: bool,
    /// Whether a call is under way, or panicked.
    is_broken: bool,
}

/// What a stream does otherwise than its recipe says. With all of it 0, that is nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct PainfeatSettings {
    /// The seconds from one window's start to the next.
    pub hop_s: f64,
    /// With `has_delay`: the seconds to wait after a window's end. By default they are 4 for EDA,
    /// whose artefacts are known by then, 31 for the set "autonomic", and otherwise 0.
    pub delay_s: f64,
    /// The seconds that the other signals may go on, while one sends nothing. It must also be left out
    /// of 16 pushes in a row, or of twice as many as there are signals if that is more.
    /// The rows then go on too, with that signal "missing". By default they are 10.
    pub wait_s: f64,
    /// For a recipe that `needs_rest`: when that starts, in seconds from the first sample.
    pub rest_start_s: f64,
    /// When it ends.
    pub rest_end_s: f64,
    /// The rate in Hz at which each signal comes, or 0 for its `rate_hz`. A higher one is resampled,
    /// and a lower one is refused. Give the optional signal a rate if you will push it.
    pub rates_hz: *const f64,
    /// 0, or the recipe's `signal_count`.
    pub rate_count: usize,
    /// Whether `delay_s` counts.
    pub has_delay: bool,
}

/// What a stream's rows hold.
#[repr(C)]
pub struct PainfeatStreamInfo {
    /// The seconds of signal from a window's end to its row.
    pub delay_s: f64,
    /// The features' names, in the order of the graph's input.
    pub columns: *const *const c_char,
    /// How many there are.
    pub column_count: usize,
}

/// One window.
#[repr(C)]
pub struct PainfeatRow {
    /// The time of its first sample, in seconds from the stream's.
    pub start_s: f64,
    /// The time of the sample after its last.
    pub end_s: f64,
    /// One for each column, calibrated. Those of a flagged signal are NaN, as is an undefined one.
    pub features: *const f64,
    /// "ok", or reasons such as "repaired", "calibrating" or "EDA_gap+BVP_no_beats".
    pub quality: *const c_char,
    /// Null, or a doubt about the samples' unit or the windows' length. Each comes only once.
    pub warning: *const c_char,
    /// Whether to run the model on `features`. If not, its output would mean nothing. A pipeline
    /// without an imputer can still give NaN as its probabilities, and that is no prediction either.
    pub can_predict: bool,
}

impl PainfeatSettings {
    fn live(&self) -> LiveSettings {
        let stated = |seconds: f64| (seconds != 0.0).then_some(seconds);
        let rest = [self.rest_start_s, self.rest_end_s];
        LiveSettings {
            hop: stated(self.hop_s),
            delay: self.has_delay.then_some(self.delay_s),
            rest: (rest != [0.0; 2]).then_some(Rest(rest)),
            wait: stated(self.wait_s),
        }
    }
}

impl PainfeatStream {
    fn new(opened: &PainfeatRecipe, stated_rates: &[f64], settings: LiveSettings) -> Result<Self> {
        let stated = |number| stated_rates.get(number).copied().filter(|&rate: &f64| rate != 0.0);
        let mut rates = Vec::new();
        for (number, signal) in opened.recipe.signals.iter().enumerate() {
            let lacking = || Error::Unfit(format!("{} has no rate: give it one", signal.title()));
            rates.push(stated(number).or(signal.usual_rate()).ok_or_else(lacking)?);
        }
        let mut stream = ModelStream::new(&opened.recipe, &rates, settings)?;
        if let Some(optional) = stated(rates.len()) {
            stream.expect_acceleration(optional)?;
        }
        let mut texts = Texts::default();
        Ok(Self {
            signal_count: opened.signals.len(),
            rows: stream.session().empty_rows(),
            taken: 0,
            axes: Default::default(),
            quality: String::with_capacity(stream.longest_quality() + 1),
            warning: None,
            columns: stream.columns().iter().map(|name| texts.keep(name)).collect(),
            _texts: texts,
            has_ended: false,
            is_broken: false,
            stream,
        })
    }

    fn push(&mut self, signal: usize, values: &[f64]) -> Outcome<()> {
        if signal >= self.signal_count {
            let count = self.signal_count;
            return Err(Failure::of_argument(format!(
                "signal must be below {count}, got {signal}"
            )));
        }
        if self.has_ended {
            return Err(Error::Unfit("the stream was flushed: start a new one".into()).into());
        }
        self.forget_taken_rows();
        let samples = match self.stream.is_vector(signal) {
            true => Samples::Axes(split_axes(values, &mut self.axes)?),
            false => Samples::Values(values),
        };
        Ok(self.stream.push(&[(signal, samples)], &Options::default(), &mut self.rows)?)
    }

    fn flush(&mut self) -> Result<()> {
        self.has_ended = true;
        self.stream.flush(&Options::default(), &mut self.rows)
    }

    fn forget_taken_rows(&mut self) {
        // Moving the rest each time would be quadratic if many wait.
        if self.taken > 0 && 2 * self.taken >= self.rows.rows.len() {
            self.rows.remove_first(std::mem::take(&mut self.taken));
        }
    }

    fn next_row(&mut self) -> Option<PainfeatRow> {
        let index = self.taken;
        if index == self.rows.rows.len() {
            return None;
        }
        self.taken += 1;
        self.stream.write_quality(&self.rows, index, &mut self.quality);
        self.quality.push('\0');
        let rows = &mut self.rows.rows;
        let warning =
            rows.wrong_unit.take().map(String::from).or_else(|| rows.short_windows.take());
        self.warning = warning.as_deref().map(c_text);
        Some(PainfeatRow {
            start_s: rows.start_s[index],
            end_s: rows.end_s[index],
            features: rows.row(index).as_ptr(),
            quality: self.quality.as_ptr().cast(),
            warning: self.warning.as_ref().map_or(ptr::null(), |warning| warning.as_ptr()),
            can_predict: self.stream.can_predict(rows.row(index)),
        })
    }
}

fn split_axes<'a>(values: &[f64], axes: &'a mut [Vec<f64>; 3]) -> Outcome<[&'a [f64]; 3]> {
    let (samples, []) = values.as_chunks::<3>() else {
        let length = values.len();
        return Err(Failure::of_argument(format!(
            "{length} values are no whole samples of 3 axes"
        )));
    };
    let len = samples.len();
    for axis in axes.iter_mut() {
        axis.try_reserve(len.saturating_sub(axis.len())).map_err(|_| Error::OutOfMemory { len })?;
        axis.resize(len, 0.0);
    }
    let [x, y, z] = &mut *axes;
    for (((x, y), z), sample) in x.iter_mut().zip(y).zip(z).zip(samples) {
        [*x, *y, *z] = *sample;
    }
    Ok(axes.each_ref().map(Vec::as_slice))
}

/// Runs a call that changes a stream. After a panic, nothing of that can be trusted.
///
/// # Safety
/// A `stream` that is not null must be one that is not yet freed, and not in use elsewhere.
pub(crate) unsafe fn changing(
    stream: *mut PainfeatStream,
    call: impl FnOnce(&mut PainfeatStream) -> Outcome<PainfeatStatus>,
) -> PainfeatStatus {
    guarded(|| {
        // SAFETY: The caller vouches for it.
        let stream = unsafe { exclusive(stream, "stream") }?;
        if std::mem::replace(&mut stream.is_broken, true) {
            let message = "an earlier call on this stream met a fault in painfeat".into();
            return Err(Failure { status: PAINFEAT_BUG, message });
        }
        let outcome = call(stream);
        stream.is_broken = false;
        outcome
    })
}

/// Starts one subject's stream. `settings` may be null. After an error, `*stream` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_stream_new(
    recipe: *const PainfeatRecipe,
    settings: *const PainfeatSettings,
    stream: *mut *mut PainfeatStream,
) -> PainfeatStatus {
    guarded(|| {
        // SAFETY: The caller gives room for a pointer.
        let stream = unsafe { output(stream, "stream") }?.write(ptr::null_mut());
        // SAFETY: The caller gives a recipe that is not yet freed.
        let opened = unsafe { shared(recipe, "recipe") }?;
        let settings = match settings.is_null() {
            true => PainfeatSettings::default(),
            // SAFETY: The caller has filled them in.
            false => *unsafe { shared(settings, "settings") }?,
        };
        let (stated, count) = (settings.rate_count, opened.signals.len());
        if stated != 0 && stated != count {
            return Err(Failure::of_argument(format!(
                "rate_count must be 0 or {count}, got {stated}"
            )));
        }
        // SAFETY: The caller gives so many rates.
        let rates = unsafe { array(settings.rates_hz, stated, "rates_hz") }?;
        *stream = Box::into_raw(Box::new(PainfeatStream::new(opened, rates, settings.live())?));
        Ok(PAINFEAT_OK)
    })
}

/// Fills `info`. Its pointers hold until the stream is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_stream_info(
    stream: *const PainfeatStream,
    info: *mut PainfeatStreamInfo,
) -> PainfeatStatus {
    guarded(|| {
        // SAFETY: The caller gives a stream that is not yet freed, and room for the result.
        let (stream, info) = unsafe { (shared(stream, "stream")?, output(info, "info")?) };
        info.write(PainfeatStreamInfo {
            delay_s: stream.stream.session().delay(),
            columns: stream.columns.as_ptr(),
            column_count: stream.columns.len(),
        });
        Ok(PAINFEAT_OK)
    })
}

/// Takes the next `length` values of the signal with this number, and measures the windows that
/// fall due. Push NaN for each sample that was lost, and an acceleration as x, y, z, x, y, z, ...
/// All signals must start at the same moment. From then on, each can come at its own pace.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_push(
    stream: *mut PainfeatStream,
    signal: usize,
    values: *const f64,
    length: usize,
) -> PainfeatStatus {
    let push = |stream: &mut PainfeatStream| {
        // SAFETY: The caller gives so many values.
        stream.push(signal, unsafe { array(values, length, "values") }?)?;
        Ok(PAINFEAT_OK)
    };
    // SAFETY: The header's rules are those of `changing`.
    unsafe { changing(stream, push) }
}

/// Measures the windows that still wait for their delay, as the signals end here. Their rows can
/// be taken afterwards, but nothing more can be pushed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_flush(stream: *mut PainfeatStream) -> PainfeatStatus {
    // SAFETY: The header's rules are those of `changing`.
    unsafe { changing(stream, |stream| Ok(stream.flush().map(|()| PAINFEAT_OK)?)) }
}

/// Fills `row` with the oldest that waits and gives PAINFEAT_ROW, or else gives PAINFEAT_OK. Its
/// pointers hold until the next call on this stream. Rows that are never taken pile up in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_next_row(
    stream: *mut PainfeatStream,
    row: *mut PainfeatRow,
) -> PainfeatStatus {
    let take = |stream: &mut PainfeatStream| {
        // SAFETY: The caller gives room for the result.
        let row = unsafe { output(row, "row") }?;
        let Some(next) = stream.next_row() else { return Ok(PAINFEAT_OK) };
        row.write(next);
        Ok(PAINFEAT_ROW)
    };
    // SAFETY: The header's rules are those of `changing`.
    unsafe { changing(stream, take) }
}

/// Frees a stream. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn painfeat_stream_free(stream: *mut PainfeatStream) {
    if !stream.is_null() {
        // SAFETY: `painfeat_stream_new` made it from a box, and the caller frees it once.
        free(unsafe { Box::from_raw(stream) });
    }
}
