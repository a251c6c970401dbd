//! From a socket to the router that answers.

mod client;
mod dispatch;
mod health;
mod listener;

pub use self::{
    client::Proxies,
    dispatch::{Dispatcher, Web},
    health::Health,
    listener::{bind, serve},
};
