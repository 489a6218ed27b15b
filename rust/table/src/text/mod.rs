//! Tables of text, as people save them: where their rows start, and what stands above and below.

pub(crate) mod footer;
pub(crate) mod header;
pub(crate) mod layout;
pub(crate) mod records;
pub(crate) mod rows;
