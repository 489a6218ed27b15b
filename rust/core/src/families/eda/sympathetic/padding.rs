//! Shortcuts through the padding for the demodulation's fixed filters, at the default length.

use std::sync::OnceLock;

use super::Settings;
use super::front::{MOST_SAMPLES, ORDER, PAD, Slow};
use super::responses::{Responses, kept};
use crate::Result;
use crate::dsp::fir;
use crate::dsp::hilbert::Hilbert;
use crate::engine::watch::Watch;

pub(super) const TAPS: usize = Settings::DEFAULT.taps;
const REACH: usize = TAPS / 2;

/// So many outputs at each end depend on the padding alone.
pub(super) const FAR: usize = PAD - REACH;

/// A filter's [`FAR`] outputs at each end. It must always be given the same taps.
pub(super) struct FarOutputs(OnceLock<[Responses; 2]>);

impl FarOutputs {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Writes both ends of `out`, and leaves its middle.
    pub(super) fn write(
        &self,
        taps: &[f64],
        slow: Slow,
        out: &mut [f64],
        watch: &Watch,
    ) -> Result<()> {
        let measure = |side: usize| {
            Responses::measure(ORDER, FAR, &mut |state, out| {
                let mut input = [0.0; PAD + REACH];
                slow.pads[side].write(state, &mut input[[REACH, 0][side]..][..PAD]);
                fir::correlate(&input, taps, out, watch)
            })
        };
        let [before, after] = kept(&self.0, || Ok([measure(0)?, measure(1)?]))?;
        before.write(&slow.states[0], &mut out[..FAR]);
        after.write(&slow.states[1], &mut out[slow.padded.len() - FAR..]);
        Ok(())
    }
}

/// The Hilbert transform of a filter's output, for each length up to [`MOST_SAMPLES`]. It must
/// always be given the same taps.
pub(super) struct Transforms([OnceLock<Transform>; MOST_SAMPLES + 1]);

struct Transform {
    of_states: Responses,
    /// The response to a sample of the window, which only moves with that sample, in a circle.
    of_sample: Vec<f64>,
}

impl Transforms {
    pub(super) const fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    pub(super) fn write(
        &self,
        taps: &[f64],
        slow: Slow,
        out: &mut [f64],
        hilbert: &mut Hilbert,
        watch: &Watch,
    ) -> Result<()> {
        let body = &slow.padded[slow.body()];
        // As a filter's taps, the samples are quickest in whole groups.
        let count = if body.len() > 20 { body.len().next_multiple_of(16) } else { body.len() };
        let measure = || Transform::measure(taps, slow, count, hilbert, watch);
        let Transform { of_states, of_sample } = kept(&self.0[body.len()], measure)?;
        let mut reversed = [0.0; MOST_SAMPLES];
        reversed[..count].iter_mut().rev().zip(body).for_each(|(out, value)| *out = *value);
        fir::correlate(of_sample, &reversed[..count], out, watch)?;
        of_states.add(slow.states.as_flattened(), out);
        Ok(())
    }
}

impl Transform {
    /// For the length of `slow`, with room to move a sample's response to `count` places.
    fn measure(
        taps: &[f64],
        slow: Slow,
        count: usize,
        hilbert: &mut Hilbert,
        watch: &Watch,
    ) -> Result<Self> {
        let n = slow.padded.len();
        let (mut input, mut band) = (vec![0.0; n + 2 * REACH], vec![0.0; n]);
        let mut transform = |input: &[f64], out: &mut [f64]| {
            fir::correlate(input, taps, &mut band, watch)?;
            hilbert.run(&band, out, watch)
        };
        let mut of_first = vec![0.0; n];
        input[REACH + PAD] = 1.0;
        transform(&input, &mut of_first)?;
        input[REACH + PAD] = 0.0;
        let of_states = Responses::measure(2 * ORDER, n, &mut |states, out| {
            slow.pads[0].write(&states[..ORDER], &mut input[REACH..][..PAD]);
            slow.pads[1].write(&states[ORDER..], &mut input[REACH + n - PAD..][..PAD]);
            transform(&input, out)
        })?;
        Ok(Self { of_states, of_sample: [&of_first[n + 1 - count..], &of_first].concat() })
    }
}
