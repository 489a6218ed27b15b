//! Reads the metadata of an ONNX file, which holds a model's recipe.
//!
//! A runtime gives it only for a graph that it can run, and so cannot tell whose any other file is.

/// The numbers of the fields in ONNX's `ModelProto`, and in each entry of its metadata.
const IR_VERSION: u64 = 1;
const GRAPH: u64 = 7;
const METADATA: u64 = 14;
const KEY: u64 = 1;
const VALUE: u64 = 2;

/// The message is cut short, or is none.
pub(super) struct Malformed;

/// The part of a file that is the value of a `key` in its metadata, if it has that key.
pub(super) fn metadata<'a>(file: &'a [u8], key: &str) -> Result<Option<&'a [u8]>, Malformed> {
    last_field(file, IR_VERSION)?.and(last_field(file, GRAPH)?).ok_or(Malformed)?;
    let (mut rest, mut value) = (file, None);
    while !rest.is_empty() {
        let Field { number, bytes: entry } = take_field(&mut rest).ok_or(Malformed)?;
        if number == METADATA && last_field(entry, KEY)? == Some(key.as_bytes()) {
            value = last_field(entry, VALUE)?;
        }
    }
    Ok(value)
}

/// One field of a Protocol Buffers message. An integer's bytes are left out.
struct Field<'a> {
    number: u64,
    bytes: &'a [u8],
}

/// Of several fields with one number, the last counts.
fn last_field(mut message: &[u8], number: u64) -> Result<Option<&[u8]>, Malformed> {
    let mut last = None;
    while !message.is_empty() {
        let field = take_field(&mut message).ok_or(Malformed)?;
        if field.number == number {
            last = Some(field.bytes);
        }
    }
    Ok(last)
}

fn take_field<'a>(message: &mut &'a [u8]) -> Option<Field<'a>> {
    let tag = take_integer(message)?;
    // The lowest three bits tell an integer, 64 bits, a stated length, or 32 bits.
    let length = match tag & 7 {
        0 => take_integer(message).map(|_| 0)?,
        1 => 8,
        2 => take_integer(message)?.try_into().ok()?,
        5 => 4,
        _ => return None,
    };
    Some(Field { number: tag >> 3, bytes: message.split_off(..length)? })
}

/// Each byte gives seven bits, from the lowest on. Its top bit tells whether another follows.
fn take_integer(message: &mut &[u8]) -> Option<u64> {
    let last = message.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    let bytes = message.split_off(..=last)?;
    Some(bytes.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
