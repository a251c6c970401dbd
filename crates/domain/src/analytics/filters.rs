//! What people's clicks are broken down by, and so can be filtered by.

use crate::{
    countries,
    error::{Error, Result},
    text,
    user_agent::{Person, UNKNOWN},
};

pub const DIMENSIONS: usize = 7;
/// All that has no row of its own.
pub const OTHER: &str = "other";
const MAX_NAME: usize = 253;

crate::named_enum! {
    /// The order is that of stored rollups.
    pub enum Dimension {
        Country = "country",
        Referrer = "referrer",
        Device = "device",
        Browser = "browser",
        System = "system",
        Source = "source",
        Route = "route",
    }
}

crate::named_enum! {
    /// How a visitor came by the short link.
    #[derive(Default)]
    pub enum Source {
        #[default]
        Link = "link",
        Qr = "qr",
    }
}

impl Source {
    pub fn of_query(query: &str) -> Self {
        let is_marked = query.split('&').any(|pair| pair.split('=').next() == Some(Self::Qr.as_str()));
        if is_marked { Self::Qr } else { Self::Link }
    }

    pub fn is_link(&self) -> bool {
        *self == Self::Link
    }
}

/// One site, whichever of its doors the visitor left by.
pub fn site(host: &str) -> &str {
    let bare = ["www.", "m.", "l.", "lm."].iter().find_map(|door| host.strip_prefix(door));
    bare.filter(|bare| bare.contains('.')).unwrap_or(host)
}

impl Dimension {
    /// As the figures spell it. A name that no click can have is refused, as it would read as no clicks.
    fn spelling(self, typed: &str) -> Result<String> {
        let one_of = |names: &[&str]| {
            let found = names.iter().find(|name| name.eq_ignore_ascii_case(typed)).map(|name| (*name).to_owned());
            found.ok_or_else(|| format!("one of: {}", names.join(", ")))
        };
        let lower = typed.to_lowercase();
        let spelled = match self {
            Self::Country if lower == UNKNOWN => Ok(lower),
            Self::Country => {
                let is_code = typed.len() == 2 && typed.bytes().all(|byte| byte.is_ascii_alphabetic());
                let code = countries::code(typed).or(is_code.then_some(typed)).map(str::to_ascii_uppercase);
                code.ok_or("a code of two letters, such as SE".to_owned())
            }
            Self::Referrer => {
                let url = url::Url::parse(&lower).ok().filter(url::Url::has_host);
                let url = url.or_else(|| url::Url::parse(&format!("http://{lower}")).ok());
                let host = url.as_ref().and_then(url::Url::host_str);
                host.map(|host| site(host.trim_end_matches('.')).to_owned()).ok_or("a hostname, or direct".to_owned())
            }
            Self::Device => one_of(&Person::devices()),
            Self::Browser => one_of(&Person::browsers()),
            Self::System => one_of(&Person::systems()),
            Self::Source => one_of(&[Source::Link.as_str(), Source::Qr.as_str()]),
            Self::Route => match lower.split_once('-') {
                Some(("rule" | "side", number)) if number.parse::<u8>().is_ok() => Ok(lower),
                _ => one_of(&["default", "fallback", "rule-1", "side-1"]),
            },
        };
        spelled.map_err(|wanted| Error::invalid(self.as_str(), format!("“{typed:.80}” is no {self}. Give {wanted}.")))
    }
}

/// A click passes if it has every one of these names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filters([Option<String>; DIMENSIONS]);

impl Filters {
    /// In the order of [`Dimension`]. A blank name is no filter.
    pub fn parse(typed: [&str; DIMENSIONS]) -> Result<Self> {
        let mut filters = Self::default();
        for (dimension, typed) in std::iter::zip(Dimension::ALL, typed) {
            let name = text::line(dimension.as_str(), typed, MAX_NAME)?;
            filters.0[*dimension as usize] = name.map(|name| dimension.spelling(&name)).transpose()?;
        }
        Ok(filters)
    }

    pub fn get(&self, dimension: Dimension) -> Option<&str> {
        self.0[dimension as usize].as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Dimension, &str)> {
        Dimension::ALL.iter().filter_map(|dimension| Some((*dimension, self.get(*dimension)?)))
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_any_case_and_an_impossible_one_is_refused() {
        let typed = [" se", "https://WWW.Bücher.example/a", "Mobile", "safari", "IOS", "QR", "Rule-2"];
        let names: Vec<String> = Filters::parse(typed).unwrap().iter().map(|(_, name)| name.to_owned()).collect();
        assert_eq!(names, ["SE", "xn--bcher-kva.example", "mobile", "Safari", "iOS", "qr", "rule-2"]);
        for (at, dimension) in Dimension::ALL.iter().enumerate() {
            let typed = std::array::from_fn(|index| if index == at { "no such" } else { "" });
            assert_eq!(Filters::parse(typed).unwrap_err().field.as_deref(), Some(dimension.as_str()));
        }
    }

    #[test]
    fn only_the_mark_makes_a_scan() {
        let queries = ["qr", "a=1&qr=", "", "qrs", "a=qr"];
        assert_eq!(queries.map(|query| Source::of_query(query).as_str()), ["qr", "qr", "link", "link", "link"]);
    }
}
