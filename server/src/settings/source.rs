//! Where settings come from: the file, then the environment, then flags, each overriding the one before.

use std::{collections::BTreeMap, fmt::Display, path::Path, str::FromStr};

use anyhow::{Context, Result, anyhow, bail};
use config::{Config, ConfigError, Environment, File, FileFormat, Map, Value, ValueKind};

const PREFIX: &str = "LINKWREN_";
const FILE_VARIABLE: &str = "LINKWREN_CONFIG";
/// What the library calls the origin of every variable.
const ENVIRONMENT: &str = "the environment";
const DEFAULT_FILE: &str = "linkwren.toml";

/// For a service whose name starts with `linkwren`, every pod is given variables such as `LINKWREN_SERVICE_HOST`,
/// `LINKWREN_PORT=tcp://10.0.0.1:80` and `LINKWREN_PORT_80_TCP_ADDR`.
fn is_from_kubernetes(name: &str, value: &str) -> bool {
    let has = |word: &str| name.split('_').any(|part| part == word);
    has("SERVICE") || (has("PORT") && (has("TCP") || has("UDP") || value.contains("://")))
}

/// Picked here, since the library would take `linkwren_` for the prefix too.
fn variables() -> Result<Map<String, String>> {
    let mut ours = Map::new();
    for (variable, value) in std::env::vars_os() {
        let variable = variable.to_string_lossy();
        if let Some(name) = variable.strip_prefix(PREFIX).filter(|_| variable != FILE_VARIABLE) {
            let value = value.into_string().map_err(|_| anyhow!("{variable} is not valid UTF-8"))?;
            if !is_from_kubernetes(name, &value) {
                ours.insert(name.to_owned(), value);
            }
        }
    }
    Ok(ours)
}

/// Not the parser's own report, which quotes the line, and the line may hold a password.
fn syntax_error(error: ConfigError, file: &str, text: &str) -> anyhow::Error {
    let ConfigError::FileParse { cause, .. } = error else { return error.into() };
    let Some(error) = cause.downcast_ref::<toml::de::Error>() else { return anyhow!("{file} is not TOML") };
    let line = text.get(..error.span().unwrap_or_default().start).unwrap_or_default().split('\n').count();
    anyhow!("{file}, line {line}: {}", error.message())
}

/// Each setting is taken out as it is read, so whatever remains at the end is unknown.
#[derive(Default)]
pub struct Source {
    values: BTreeMap<String, Value>,
    /// The origin of the values that have none of their own.
    file: String,
}

impl Source {
    pub fn gather(file: Option<&Path>, flags: impl IntoIterator<Item = (&'static str, String)>) -> Result<Self> {
        let named = file.map(Path::to_owned).or_else(|| std::env::var_os(FILE_VARIABLE).map(Into::into));
        let file = named.or_else(|| Path::new(DEFAULT_FILE).exists().then(|| DEFAULT_FILE.into()));
        let name = file.as_ref().map(|file| file.display().to_string()).unwrap_or_default();
        let text = file.map(std::fs::read_to_string).transpose().with_context(|| format!("cannot read {name}"))?;
        let mut source = Self::layered(&name, &text.unwrap_or_default(), variables()?)?;
        for (name, value) in flags {
            source.set(name, value, &format!("--{}", name.replace('_', "-")));
        }
        Ok(source)
    }

    /// The text of a file, under variables that are named without their prefix.
    pub fn layered(file: &str, text: &str, variables: Map<String, String>) -> Result<Self> {
        let layers = Config::builder()
            .add_source(File::from_str(text, FileFormat::Toml))
            .add_source(Environment::default().source(Some(variables)))
            .build()
            .map_err(|error| syntax_error(error, file, text))?;
        Ok(Self { values: layers.cache.into_table()?.into_iter().collect(), file: file.to_owned() })
    }

    /// Forgets the file, and all other settings.
    pub fn only(mut self, names: &[&str]) -> Self {
        self.values.retain(|name, value| names.contains(&name.as_str()) && value.origin().is_some());
        self
    }

    pub fn set(&mut self, name: &str, value: String, origin: &str) {
        self.values.insert(name.to_owned(), Value::new(Some(&origin.to_owned()), value));
    }

    /// A setting, and where it came from.
    fn take(&mut self, name: &str) -> Option<(Value, String)> {
        let value = self.values.remove(name)?;
        let origin = match value.origin() {
            None => self.file.clone(),
            Some(ENVIRONMENT) => format!("{PREFIX}{}", name.to_uppercase()),
            Some(origin) => origin.to_owned(),
        };
        Some((value, origin))
    }

    /// A blank value is no value.
    pub fn with<T, E: Display>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Option<T>> {
        let Some((value, origin)) = self.take(name) else { return Ok(None) };
        let text = value.into_string().map_err(|_| bad_value(name, &origin, "give one value, not a list"))?;
        let text = Some(text.trim()).filter(|text| !text.is_empty());
        text.map(parse).transpose().map_err(|cause| bad_value(name, &origin, cause))
    }

    /// An array in the file, or text with commas.
    pub fn list<T, E: Display>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>> {
        let Some((value, origin)) = self.take(name) else { return Ok(Vec::new()) };
        let items: Vec<String> = match value.kind {
            ValueKind::Array(_) => value.try_deserialize(),
            _ => value.into_string().map(|text| text.split(',').map(str::to_owned).collect()),
        }
        .map_err(|_| bad_value(name, &origin, "give a list of plain values"))?;
        let items = items.iter().map(|item| item.trim()).filter(|item| !item.is_empty());
        items.map(parse).collect::<Result<_, _>>().map_err(|cause| bad_value(name, &origin, cause))
    }

    pub fn value<T: FromStr<Err: Display>>(&mut self, name: &str) -> Result<Option<T>> {
        self.with(name, str::parse)
    }

    /// Off unless it is set.
    pub fn flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.optional_flag(name)?.unwrap_or(false))
    }

    pub fn optional_flag(&mut self, name: &str) -> Result<Option<bool>> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err("give true or false"),
        };
        self.with(name, parse)
    }

    pub fn number(&mut self, name: &str, allowed: std::ops::RangeInclusive<u32>, default: u32) -> Result<u32> {
        let rule = || format!("give a whole number from {} to {}", allowed.start(), allowed.end());
        Ok(self
            .with(name, |text| text.parse().ok().filter(|number| allowed.contains(number)).ok_or_else(rule))?
            .unwrap_or(default))
    }

    pub fn finish(mut self) -> Result<()> {
        let name = self.values.keys().next().cloned().unwrap_or_default();
        match self.take(&name) {
            Some((_, origin)) => bail!("unknown setting `{name}` (from {origin}); see docs/configuration.md"),
            None => Ok(()),
        }
    }
}

fn bad_value(name: &str, origin: &str, cause: impl Display) -> anyhow::Error {
    anyhow!("bad value for `{name}` (from {origin}): {cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layer_overrides_the_one_before_and_a_refusal_names_it() {
        let variables = [("B", "variable"), ("C", "variable")].map(|(name, value)| (name.into(), value.into()));
        let mut source = Source::layered("x.toml", "a = 'file'\nb = ['file']\nc = 'file'", variables.into()).unwrap();
        source.set("c", "flag".to_owned(), "--c");
        let refusals = ["a", "b", "c"].map(|name| source.with(name, |text| Err::<(), _>(text.to_owned())).unwrap_err());
        assert_eq!(
            refusals.map(|error| error.to_string()),
            [
                "bad value for `a` (from x.toml): file",
                "bad value for `b` (from LINKWREN_B): variable",
                "bad value for `c` (from --c): flag"
            ]
        );
    }

    #[test]
    fn a_syntax_error_gives_the_line_s_number_but_not_its_text() {
        let error = Source::layered("x.toml", "a = 1\nb = 'hunter2", Map::new()).err().unwrap().to_string();
        assert!(error.starts_with("x.toml, line 2: "), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}
