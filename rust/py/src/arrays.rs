//! Reads windows straight out of NumPy arrays, whatever their strides, byte order and alignment.
//!
//! This is the binding's only `unsafe` code. rust-numpy's safe views need a native, aligned dtype,
//! so anything else would be copied whole, and their borrow checks take quadratic time on a list
//! of slices of one recording. 40,000 slices of 120 samples take 2.5 s to borrow, and 0.17 s for
//! the whole `hcf` call here.
#![allow(unsafe_code, reason = "see above")]

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use painfeat_core::Result;
use painfeat_core::engine::batch::WindowSource;
use painfeat_core::engine::scratch::Scratch;
use painfeat_core::engine::watch::{STRETCH, Watch};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// Converts the elements at `first`, `first + stride`, ... until the output is full.
///
/// # Safety
/// Each of those addresses must hold a readable element of the converter's type.
type Convert = unsafe fn(first: *const u8, stride: isize, swapped: bool, out: &mut [f64]);

macro_rules! converter {
    ($type:ty) => {
        |first, stride, swapped, out| {
            const SIZE: usize = size_of::<$type>();
            let fill = |out: &mut [f64], stride: isize| {
                for (i, value) in out.iter_mut().enumerate() {
                    let element = first.wrapping_offset(i as isize * stride);
                    // SAFETY: the caller vouches for the address, and bytes need no alignment.
                    let mut bytes: [u8; SIZE] = unsafe { *element.cast() };
                    if swapped {
                        bytes.reverse();
                    }
                    *value = <$type>::from_ne_bytes(bytes) as f64;
                }
            };
            // A constant stride lets the compiler vectorise the usual case.
            if stride == SIZE as isize { fill(out, SIZE as isize) } else { fill(out, stride) }
        }
    };
}

fn converter_for(kind: u8, size: usize) -> Option<Convert> {
    Some(match (kind, size) {
        (b'f', 8) => converter!(f64),
        (b'f', 4) => converter!(f32),
        (b'i', 8) => converter!(i64),
        (b'i', 4) => converter!(i32),
        (b'i', 2) => converter!(i16),
        (b'i', 1) => converter!(i8),
        (b'u', 8) => converter!(u64),
        (b'u', 4) => converter!(u32),
        (b'u', 2) => converter!(u16),
        (b'u', 1) => converter!(u8),
        _ => return None,
    })
}

/// One array, with time on its last axis.
struct Array {
    /// Keeps `data` alive.
    owner: Py<PyUntypedArray>,
    data: *const u8,
    /// The length and stride of each axis but the last.
    outer: Vec<(usize, isize)>,
    len: usize,
    stride: isize,
    convert: Convert,
    swapped: bool,
    native_f64: bool,
}

// SAFETY: `data` is only read, and `owner` keeps it alive on any thread. As with NumPy's own
// loops that release the GIL, the user must not write to the array during the call.
unsafe impl Send for Array {}
// SAFETY: as above.
unsafe impl Sync for Array {}

impl Array {
    fn new(array: &Bound<PyUntypedArray>) -> PyResult<Self> {
        let dtype = array.dtype();
        let convert = converter_for(dtype.kind(), dtype.itemsize())
            .ok_or_else(|| PyTypeError::new_err(format!("cannot read dtype {dtype}")))?;
        let swapped = dtype.is_native_byteorder() == Some(false);
        let mut outer: Vec<_> =
            array.shape().iter().copied().zip(array.strides().iter().copied()).collect();
        let (len, stride) =
            outer.pop().ok_or_else(|| PyValueError::new_err("an array needs a time axis"))?;
        Ok(Self {
            owner: array.clone().unbind(),
            // SAFETY: the pointer is that of a live array object, and the GIL is held.
            data: unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast() },
            outer,
            len,
            stride,
            convert,
            swapped,
            native_f64: dtype.kind() == b'f' && dtype.itemsize() == 8 && !swapped,
        })
    }

    fn rows(&self) -> usize {
        self.outer.iter().map(|&(len, _)| len).product()
    }

    fn read<'a>(
        &'a self,
        mut row: usize,
        buffer: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let mut first = self.data;
        for &(len, stride) in self.outer.iter().rev() {
            first = first.wrapping_offset((row % len) as isize * stride);
            row /= len;
        }
        if self.native_f64 && self.stride == 8 && first.cast::<f64>().is_aligned() {
            // SAFETY: every index above was in range, so `first` starts a row of `len` adjacent,
            // aligned `f64`, which lives as long as `self`.
            return Ok(unsafe { std::slice::from_raw_parts(first.cast(), self.len) });
        }
        let samples = buffer.take(self.len, watch)?;
        for stretch in samples.chunks_mut(STRETCH) {
            // SAFETY: the stretches cover the row's `len` elements, and `convert` is for their type.
            unsafe { (self.convert)(first, self.stride, self.swapped, stretch) };
            first = first.wrapping_offset(stretch.len() as isize * self.stride);
            watch.tick(stretch.len())?;
        }
        Ok(samples)
    }
}

/// The rows of several arrays, in C order. The arrays may differ in their last axis only.
pub struct Arrays {
    arrays: Vec<Array>,
    rows_each: usize,
}

impl Arrays {
    pub fn new(arrays: &[Bound<PyUntypedArray>]) -> PyResult<Self> {
        let arrays = arrays.iter().map(Array::new).collect::<PyResult<Vec<_>>>()?;
        let rows_each = arrays.first().map_or(0, Array::rows);
        if arrays.iter().any(|array| array.rows() != rows_each) {
            return Err(PyValueError::new_err("arrays may differ in their last axis only"));
        }
        Ok(Self { arrays, rows_each })
    }

    /// Whether there is this array and no other.
    pub fn are_only(&self, array: &Bound<PyUntypedArray>) -> bool {
        matches!(&self.arrays[..], [only] if array.is(&only.owner))
    }

    /// A window's array, and its row there. One array needs no division, which short windows feel.
    fn place_of(&self, index: usize) -> (&Array, usize) {
        if index < self.rows_each {
            return (&self.arrays[0], index);
        }
        (&self.arrays[index / self.rows_each], index % self.rows_each)
    }
}

impl WindowSource for Arrays {
    fn count(&self) -> usize {
        self.arrays.len() * self.rows_each
    }

    fn len_of(&self, index: usize) -> usize {
        self.place_of(index).0.len
    }

    fn read<'a>(
        &'a self,
        index: usize,
        buffer: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let (array, row) = self.place_of(index);
        array.read(row, buffer, watch)
    }

    fn total_len(&self) -> usize {
        self.arrays.iter().map(|array| array.len * self.rows_each).sum()
    }
}
