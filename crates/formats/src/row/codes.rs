//! The codes that a row's link had, or is to have.

use linkwren_domain::{
    accounts::Role,
    links::{Alias, code::split_short_url, destination::with_scheme},
    urls::decode_path,
};

use super::RowReader;
use crate::{
    columns::{DUB, Field, POLR},
    imported::ImportedCode,
    values::{self, flag, quoted},
};

const MAX_CODES: usize = 10;
const FORMULA_ERRORS: [&str; 8] = ["#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"];

impl RowReader {
    pub(super) fn codes(&self, cells: &[String]) -> Result<Vec<ImportedCode>, String> {
        let cell = |field: Field| self.text(cells, field);
        let (code, alias, short_url) = (cell(Field::Code), cell(Field::Alias), cell(Field::ShortUrl));
        if !code.is_empty() && !alias.is_empty() && code != alias {
            return Err(format!("The row has two codes, {} and {}. Remove one column.", quoted(code), quoted(alias)));
        }
        // The short link is what was printed. It has the base path, and a spreadsheet that turns the code 00123 into a
        // number leaves it alone.
        let is_outdone = !code.is_empty()
            && short_url.contains("://")
            && code_in(Field::ShortUrl, short_url).is_ok_and(|path| {
                let code = code.trim_matches('/');
                match format!("/{path}").ends_with(&format!("/{code}")) {
                    true => path != code && !self.columns.is_own(),
                    false => self.columns.origin.is_some() && code.contains(|c: char| c.is_ascii_digit()),
                }
            });
        let first = [Field::Code, Field::Alias, Field::ShortUrl, Field::Link, Field::ResultUrl]
            .map(|field| (field, cell(field)))
            .into_iter()
            .find(|(field, text)| match field {
                Field::Code if is_outdone => false,
                Field::Link if self.columns.origin.is_none() => values::is_url(text),
                _ => !text.is_empty(),
            });
        let others = cell(Field::CustomUrls).split([',', '|', ' ', '\n']).filter(|text| !text.is_empty());
        let mut codes: Vec<ImportedCode> = Vec::new();
        for (field, text) in first.into_iter().chain(others.map(|text| (Field::CustomUrls, text))) {
            let code =
                if self.columns.is_own() && field == Field::Code { text.to_owned() } else { code_in(field, text)? };
            // Without its key, Polr refuses the code.
            let key = Some(cell(Field::SecretKey)).filter(|key| !values::is_null(key));
            let code = key.map_or(code.clone(), |key| format!("{code}/{key}"));
            let may_be_alias = || Alias::parse(&code, Role::Admin).is_ok() || Alias::parse_free(&code).is_ok();
            let ignores_case = match self.columns.origin {
                _ if self.columns.is_own() => flag(cell(Field::IgnoresCase))? == Some(true) && may_be_alias(),
                Some(DUB) => may_be_alias(),
                // As MySQL compares them.
                Some(POLR) => key.is_none() && may_be_alias(),
                _ => field == Field::Alias && Alias::parse(&code, Role::Creator).is_ok(),
            };
            if codes.len() == MAX_CODES {
                return Err(format!("A row has at most {MAX_CODES} short links."));
            }
            let url =
                if matches!(field, Field::Code | Field::Alias) && !text.contains("://") { short_url } else { text };
            let (host, is_alias) = (split_short_url(url).0.map(str::to_owned), field == Field::Alias);
            let is_new = codes.iter().all(|known| known.code != code);
            codes.extend(is_new.then_some(ImportedCode { code, ignores_case, is_alias, host }));
        }
        Ok(codes)
    }
}

/// The path that visitors type, as the short host will see it.
fn code_in(field: Field, text: &str) -> Result<String, String> {
    let is_url = text.contains("://") || (!matches!(field, Field::Code | Field::Alias) && with_scheme(text) != text);
    let path = match text.split_once("://").map_or(text, |(_, rest)| rest).split_once('/') {
        Some((_, path)) if is_url => path.split(['?', '#']).next().unwrap_or_default(),
        None if text.contains("://") => "",
        _ => text,
    };
    let code = decode_path(path).unwrap_or(path.into());
    let code = code.trim_matches(|c: char| c == '/' || c.is_whitespace());
    if code.split_once("E+").is_some_and(|(digits, _)| digits.replace(',', ".").parse::<f64>().is_ok()) {
        return Err(format!(
            "A spreadsheet has turned this code into the number {}. Import the original file.",
            quoted(code)
        ));
    }
    if FORMULA_ERRORS.contains(&code) {
        return Err(format!("The code is a formula's error, {}.", quoted(code)));
    }
    if code.is_empty() { Err(format!("{} has no code in it.", quoted(text))) } else { Ok(code.to_owned()) }
}
