//! Pages by number.

use linkwren_domain::{Error, Result, text::grouped};
use serde_json::{Value, json};

use super::request::Query;

pub struct Page {
    number: usize,
    /// `None` for everything.
    size: Option<usize>,
    most: usize,
}

impl Page {
    /// A page holds at most `most`.
    pub fn read(query: &Query, default_size: Option<usize>, most: usize) -> Result<Self> {
        let number = |name: &str| {
            let parse = |text: &str| {
                text.parse::<i32>().map_err(|_| Error::invalid(name, format!("Give {name} as a whole number.")))
            };
            query.get(name).map(parse).transpose()
        };
        let size =
            number("itemsPerPage")?.map_or(default_size, |size| usize::try_from(size).ok().filter(|size| *size > 0));
        Ok(Self { number: number("page")?.unwrap_or(1).max(1) as usize, size, most })
    }

    pub fn offset(&self) -> usize {
        (self.number - 1) * self.size.unwrap_or(self.most)
    }

    pub fn limit(&self) -> usize {
        self.size.unwrap_or(self.most).min(self.most)
    }

    /// Of a list that is all in memory.
    pub fn cut<'a, T>(&self, all: &'a [T]) -> impl Iterator<Item = &'a T> + use<'a, T> {
        all.iter().skip(self.offset()).take(self.limit())
    }

    /// A page that cannot be whole is refused, so that no client takes a part for all.
    pub fn reply(&self, wrapper: &str, data: Vec<Value>, total: usize) -> Result<Value> {
        let size = self.size.unwrap_or(total);
        if size.min(total) > self.most {
            let [total, most] = [total, self.most].map(|number| grouped(number as u64));
            return Err(Error::invalid(
                "itemsPerPage",
                format!("There are {total}. Ask for at most {most} on a page."),
            ));
        }
        let pagination = json!({
            "currentPage": self.number,
            "pagesCount": total.div_ceil(size.max(1)).max(1),
            "itemsPerPage": size,
            "itemsInCurrentPage": data.len(),
            "totalItems": total,
        });
        Ok(json!({wrapper: {"data": data, "pagination": pagination}}))
    }
}
