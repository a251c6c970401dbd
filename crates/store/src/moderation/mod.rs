mod audit;
mod cases;
mod evidence;
mod lists;
mod rescans;
mod traffic;

pub use self::{cases::Opening, evidence::FindingsOf};
