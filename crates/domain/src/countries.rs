//! Countries, by their codes in ISO 3166-1.

use celes::Country;

/// `None` if there is no such code.
pub fn name(code: &str) -> Option<&'static str> {
    let country = Country::from_alpha2(code).ok()?;
    // The standard's own wording is often too formal.
    Some(match country.alpha2 {
        "BO" => "Bolivia",
        "CD" => "DR Congo",
        "FM" => "Micronesia",
        "GB" => "United Kingdom",
        "IR" => "Iran",
        "KP" => "North Korea",
        "KR" => "South Korea",
        "LA" => "Laos",
        "MD" => "Moldova",
        "PS" => "Palestine",
        "RU" => "Russia",
        "SY" => "Syria",
        "TW" => "Taiwan",
        "TZ" => "Tanzania",
        "US" => "United States",
        "VE" => "Venezuela",
        _ => country.long_name.trim_start_matches("The "),
    })
}

/// The code of the country that has this name, in any case.
pub fn code(typed: &str) -> Option<&'static str> {
    const OTHER_NAMES: [(&str, &str); 8] = [
        ("uk", "GB"),
        ("great britain", "GB"),
        ("usa", "US"),
        ("turkey", "TR"),
        ("czech republic", "CZ"),
        ("ivory coast", "CI"),
        ("côte d'ivoire", "CI"),
        ("uae", "AE"),
    ];
    let typed = typed.to_lowercase();
    let typed = typed.trim_start_matches("the ");
    let other = OTHER_NAMES.iter().find(|(name, _)| *name == typed).map(|(_, code)| *code);
    let codes = Country::get_countries().map(|country| country.alpha2);
    codes.into_iter().find(|code| name(code).is_some_and(|name| name.to_lowercase() == typed)).or(other)
}
