//! Campaign parameters, added to a URL without disturbing the rest of it.

use url::form_urlencoded::byte_serialize;

/// Sets each parameter that has a value, in place of any that the URL had under that name.
///
/// This works on the text. Parsing the query and writing it again would respell other people's escapes.
pub fn apply(url: &str, parameters: &[(&str, &str)]) -> String {
    let given: Vec<(&str, &str)> =
        parameters.iter().map(|(name, value)| (*name, value.trim())).filter(|(_, value)| !value.is_empty()).collect();
    if given.is_empty() || url.is_empty() {
        return url.to_owned();
    }
    let (rest, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (base, query) = rest.split_once('?').unwrap_or((rest, ""));
    let replaced = |pair: &str| given.iter().any(|(name, _)| pair.split('=').next() == Some(name));
    let kept = query.split('&').filter(|pair| !replaced(pair)).collect::<Vec<&str>>().join("&");
    let added: Vec<String> = given
        .iter()
        .map(|(name, value)| format!("{name}={}", byte_serialize(value.as_bytes()).collect::<String>()))
        .collect();
    let joint = if kept.is_empty() || kept.ends_with('&') { "" } else { "&" };
    format!("{base}?{kept}{joint}{}{fragment}", added.join("&"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_parameters_change() {
        for (url, expected) in [
            ("https://a.example", "https://a.example?utm_source=a%26b+c"),
            ("https://a.example/?z=%2f&&y#x?w", "https://a.example/?z=%2f&&y&utm_source=a%26b+c#x?w"),
            ("https://a.example/#/p?q", "https://a.example/?utm_source=a%26b+c#/p?q"),
            ("https://a.example/?utm_source=old&utm_term=t&", "https://a.example/?utm_term=t&utm_source=a%26b+c"),
        ] {
            assert_eq!(apply(url, &[("utm_source", " a&b c "), ("utm_term", "")]), expected);
            assert_eq!(apply(url, &[("utm_source", "")]), url);
        }
    }
}
