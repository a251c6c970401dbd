//! One link's figures of one day, as a file carries them.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

/// A rollup, as the database has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Day {
    pub day: Date,
    pub clicks: i64,
    pub bots: i64,
    #[serde(with = "as_base64")]
    pub visitors: Vec<u8>,
    #[serde(with = "as_base64")]
    pub detail: Vec<u8>,
}

mod as_base64 {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map_err(D::Error::custom)
    }
}
