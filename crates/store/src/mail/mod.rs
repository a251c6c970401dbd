//! Mail that waits to be sent, and what people have yet to be told.

mod notes;
mod outbox;

pub use self::{
    notes::Untold,
    outbox::{NewMail, QueuedMail},
};
