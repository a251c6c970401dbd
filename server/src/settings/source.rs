//! Where settings come from: the file, then the environment, then flags, each overriding the one before.

use std::{collections::BTreeMap, fmt::Display, path::Path, str::FromStr};

use anyhow::{Context, Result, anyhow, bail};

const PREFIX: &str = "LINKWREN_";
const DEFAULT_FILE: &str = "linkwren.toml";

struct Given {
    /// One for a plain value; several for a list from the file.
    values: Vec<String>,
    is_list: bool,
    origin: String,
}

/// For a service whose name starts with `linkwren`, every pod is given variables such as `LINKWREN_SERVICE_HOST`,
/// `LINKWREN_PORT=tcp://10.0.0.1:80` and `LINKWREN_PORT_80_TCP_ADDR`.
fn is_from_kubernetes(name: &str, value: &str) -> bool {
    let has = |word: &str| name.split('_').any(|part| part == word);
    has("SERVICE") || (has("PORT") && (has("TCP") || has("UDP") || value.contains("://")))
}

/// Each setting is taken out as it is read, so whatever remains at the end is unknown.
#[derive(Default)]
pub struct Source(BTreeMap<String, Given>);

impl Source {
    pub fn gather(file: Option<&Path>, flags: impl IntoIterator<Item = (&'static str, String)>) -> Result<Self> {
        let mut source = Self::default();
        let named = file.map(Path::to_owned).or_else(|| std::env::var_os("LINKWREN_CONFIG").map(Into::into));
        if let Some(file) = named.or_else(|| Path::new(DEFAULT_FILE).exists().then(|| DEFAULT_FILE.into())) {
            let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
            source.add_file(&text, &file.display().to_string())?;
        }
        for (variable, value) in std::env::vars_os() {
            let variable = variable.to_string_lossy();
            if let Some(name) = variable.strip_prefix(PREFIX).filter(|name| *name != "CONFIG") {
                let value = value.into_string().map_err(|_| anyhow!("{variable} is not valid UTF-8"))?;
                if !is_from_kubernetes(name, &value) {
                    source.set(&name.to_lowercase(), value, variable.to_string());
                }
            }
        }
        for (name, value) in flags {
            source.set(name, value, format!("--{}", name.replace('_', "-")));
        }
        Ok(source)
    }

    pub fn add_file(&mut self, text: &str, origin: &str) -> Result<()> {
        // Not the parser's own report, which quotes the line, and the line may hold a password.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = text.get(..error.span().unwrap_or_default().start).unwrap_or_default().split('\n').count();
            anyhow!("{origin}, line {line}: {}", error.message())
        })?;
        let plain = |value: toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for (name, value) in table {
            let (values, is_list) = match value {
                toml::Value::Array(items) => (items.into_iter().map(plain).collect(), true),
                value => (vec![plain(value)], false),
            };
            self.0.insert(name, Given { values, is_list, origin: origin.to_owned() });
        }
        Ok(())
    }

    /// Forgets the file, and all other settings.
    pub fn only(mut self, names: &[&str]) -> Self {
        self.0.retain(|name, given| {
            names.contains(&name.as_str()) && (given.origin.starts_with("--") || given.origin.starts_with(PREFIX))
        });
        self
    }

    pub fn set(&mut self, name: &str, value: String, origin: String) {
        self.0.insert(name.to_owned(), Given { values: vec![value], is_list: false, origin });
    }

    /// A blank value is no value.
    pub fn with<T, E: Display>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>> {
        let Some(given) = self.0.remove(name) else { return Ok(None) };
        if given.is_list {
            return Err(given.refuse(name, "give one value, not a list"));
        }
        let value = given.values.first().map(|value| value.trim()).filter(|value| !value.is_empty());
        value.map(parse).transpose().map_err(|cause| given.refuse(name, cause))
    }

    pub fn value<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>> {
        self.with(name, str::parse)
    }

    /// Off unless it is set.
    pub fn flag(&mut self, name: &str) -> Result<bool> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err("give true or false"),
        };
        Ok(self.with(name, parse)?.unwrap_or(false))
    }

    pub fn number(&mut self, name: &str, allowed: std::ops::RangeInclusive<u32>, default: u32) -> Result<u32> {
        let rule = || format!("give a whole number from {} to {}", allowed.start(), allowed.end());
        Ok(self
            .with(name, |text| text.parse().ok().filter(|number| allowed.contains(number)).ok_or_else(rule))?
            .unwrap_or(default))
    }

    pub fn list<T, E: Display>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>> {
        let Some(given) = self.0.remove(name) else { return Ok(Vec::new()) };
        let items = given.values.iter().flat_map(|value| value.splitn(if given.is_list { 1 } else { usize::MAX }, ','));
        let items = items.map(str::trim).filter(|item| !item.is_empty());
        items.map(parse).collect::<Result<_, _>>().map_err(|cause| given.refuse(name, cause))
    }

    pub fn finish(self) -> Result<()> {
        match self.0.into_iter().next() {
            Some((name, given)) => bail!("unknown setting `{name}` (from {}); see docs/configuration.md", given.origin),
            None => Ok(()),
        }
    }
}

impl Given {
    fn refuse(&self, name: &str, cause: impl Display) -> anyhow::Error {
        anyhow!("bad value for `{name}` (from {}): {cause}", self.origin)
    }
}
