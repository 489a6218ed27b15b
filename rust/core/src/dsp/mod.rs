//! Signal processing that knows nothing of any one kind of signal.

mod block_filter;
pub mod butterworth;
pub mod cascade;
pub mod complementary;
pub mod decimate;
pub mod fft;
pub mod fir;
pub mod hilbert;
pub mod lagged;
pub mod negacyclic;
pub mod quantile;
pub mod resample;
mod split_complex;
pub mod steps;
