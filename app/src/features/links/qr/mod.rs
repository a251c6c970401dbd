//! QR codes: the page of one link's, and that of all that have a tag.

mod designer;
pub mod of_link;
pub mod of_tag;
