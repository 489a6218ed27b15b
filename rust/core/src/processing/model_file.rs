//! Reads the metadata of an ONNX file, which holds a model's recipe.
//!
//! A runtime gives it only for a graph that it can run, and so cannot tell whose any other file is.

/// The numbers of the fields in ONNX's `ModelProto`, and in each entry of its metadata.
const IR_VERSION: u64 = 1;
const GRAPH: u64 = 7;
const METADATA: u64 = 14;
const KEY: u64 = 1;
const VALUE: u64 = 2;

/// The keys and values of a file's metadata, or `None` unless it is a whole ONNX model.
pub fn onnx_metadata(file: &[u8]) -> Option<Vec<(String, String)>> {
    let model = fields_of(file)?;
    bytes_of(&model, IR_VERSION).and(bytes_of(&model, GRAPH))?;
    let entries = model.iter().filter(|field| field.number == METADATA);
    let pairs = entries.map(|entry| {
        let entry = fields_of(entry.bytes)?;
        let text = |number| String::from_utf8_lossy(bytes_of(&entry, number).unwrap_or_default());
        Some((text(KEY).into_owned(), text(VALUE).into_owned()))
    });
    pairs.collect()
}

/// One field of a Protocol Buffers message. An integer's bytes are left out.
struct Field<'a> {
    number: u64,
    bytes: &'a [u8],
}

fn bytes_of<'a>(fields: &[Field<'a>], number: u64) -> Option<&'a [u8]> {
    fields.iter().find(|field| field.number == number).map(|field| field.bytes)
}

fn fields_of(mut message: &[u8]) -> Option<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let tag = take_integer(&mut message)?;
        // The lowest three bits tell an integer, 64 bits, a stated length, or 32 bits.
        let length = match tag & 7 {
            0 => take_integer(&mut message).map(|_| 0)?,
            1 => 8,
            2 => take_integer(&mut message)?.try_into().ok()?,
            5 => 4,
            _ => return None,
        };
        fields.push(Field { number: tag >> 3, bytes: message.split_off(..length)? });
    }
    Some(fields)
}

/// Each byte gives seven bits, from the lowest on. Its top bit tells whether another follows.
fn take_integer(message: &mut &[u8]) -> Option<u64> {
    let last = message.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    let bytes = message.split_off(..=last)?;
    Some(bytes.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
