//! Columns into rows of CSV.

use crate::Error;

/// The longest that a number gets, with its separator.
const NUMBER: usize = 25;

/// One or more columns.
pub enum Cells<'a> {
    /// A text for each row.
    Text(Vec<&'a str>),
    /// So many numbers for each row, one row after another.
    Numbers(&'a [f64], usize),
}

/// Writes `rows` lines. A number has the fewest digits that give its bits back, and NaN has none.
pub fn write_rows(columns: &[Cells], rows: usize) -> Result<Vec<u8>, Error> {
    let mut out = Vec::new();
    let mut digits = zmij::Buffer::new();
    let most = |cells: &Cells| match cells {
        Cells::Text(texts) => {
            (texts.len() == rows).then(|| texts.iter().map(|t| 2 * t.len() + 3).sum())
        }
        Cells::Numbers(values, width) => {
            (values.len() == rows * width).then_some(NUMBER * values.len())
        }
    };
    let room: Option<usize> = columns.iter().map(most).sum();
    let room = room.ok_or_else(|| Error::Malformed("the columns differ in length".into()))?;
    out.try_reserve_exact(room + 2 * rows)?;
    for row in 0..rows {
        for cells in columns {
            match *cells {
                Cells::Text(ref texts) => write_text(texts[row], &mut out),
                Cells::Numbers(values, width) => {
                    for &value in &values[row * width..][..width] {
                        if !value.is_nan() {
                            out.extend_from_slice(digits.format(value).as_bytes());
                        }
                        out.push(b',');
                    }
                }
            }
        }
        out.pop_if(|last| *last == b',');
        out.extend_from_slice(b"\r\n");
    }
    Ok(out)
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    if text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
        out.push(b'"');
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
    out.push(b',');
}
