//! ClickHouse's RowBinary format, for the two types that we use: 64-bit numbers and strings.

use jiff::civil::Date;
use linkwren_domain::ids::LinkId;

use crate::{
    analytics::DailyRollup,
    db::{Column, Result, corrupt},
};

pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn all<T>(reply: &'a [u8], read: fn(&mut Reader<'_>) -> Result<T>) -> Result<Vec<T>> {
        let mut reader = Self(reply);
        std::iter::from_fn(|| (!reader.0.is_empty()).then(|| read(&mut reader))).collect()
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| corrupt("ClickHouse's answer ends within a row"))
    }

    pub fn number(&mut self) -> Result<i64> {
        self.take(8)?.try_into().map(i64::from_le_bytes).map_err(corrupt)
    }

    pub fn link(&mut self) -> Result<LinkId> {
        self.number().map(LinkId)
    }

    pub fn day(&mut self) -> Result<Date> {
        Date::from_stored(self.number()?)
    }

    /// Its length comes first, seven bits to the byte.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut length = 0;
        for shift in (0..35).step_by(7) {
            let byte = self.take(1)?[0];
            length |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        self.take(length).map(<[u8]>::to_vec)
    }

    pub fn rollup(&mut self) -> Result<DailyRollup> {
        Ok(DailyRollup { clicks: self.number()?, bots: self.number()?, visitors: self.bytes()?, detail: self.bytes()? })
    }
}

/// An insert into a table whose last columns are a rollup's.
pub(super) struct Insert(pub Vec<u8>);

impl Insert {
    pub fn new(table: &str) -> Self {
        Self(format!("INSERT INTO {table} FORMAT RowBinary\n").into())
    }

    pub fn row(&mut self, numbers: &[i64], rollup: &DailyRollup) {
        numbers.iter().chain([&rollup.clicks, &rollup.bots]).for_each(|number| self.0.extend(number.to_le_bytes()));
        for bytes in [&rollup.visitors, &rollup.detail] {
            let mut length = bytes.len();
            while length >= 0x80 {
                self.0.push(length as u8 | 0x80);
                length >>= 7;
            }
            self.0.push(length as u8);
            self.0.extend(bytes);
        }
    }
}
