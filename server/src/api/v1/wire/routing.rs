//! These only describe. The domain's types read and write the JSON, which is also what is stored and exported.
#![allow(dead_code)]

use std::collections::BTreeMap;

use utoipa::ToSchema;

/// Sends the visitors for whom all its conditions hold to another destination.
#[derive(ToSchema)]
pub struct Rule {
    when: Conditions,
    long_url: String,
}

/// At least one. Of a list, any value may match. Names are those of the stats, in any case.
#[derive(ToSchema)]
pub struct Conditions {
    /// `mobile`, `tablet`, `desktop`, `other` or `unknown`.
    device: Option<Vec<String>>,
    /// Such as `iOS`, `Android`, `Windows` or `macOS`. An iPad reads as a Mac.
    system: Option<Vec<String>>,
    /// Such as `Chrome`, `Safari` or `Instagram`.
    browser: Option<Vec<String>>,
    /// Codes of ISO 3166-1, such as `SE`, or `unknown`.
    country: Option<Vec<String>>,
    /// Such as `de`, which takes in `de-AT`. It counts if `Accept-Language` gives it a q of 0.9 or more.
    language: Option<Vec<String>>,
    /// CIDRs, such as `192.0.2.0/24`.
    network: Option<Vec<String>>,
    /// Up to 10 parameters that the short link's query must have, each with its value, or null for any.
    query: Option<BTreeMap<String, Option<String>>>,
    #[schema(format = DateTime)]
    from: Option<String>,
    #[schema(format = DateTime)]
    until: Option<String>,
}

/// One of a split's destinations.
#[derive(ToSchema)]
pub struct Side {
    long_url: String,
    /// It gets this many visitors out of the sum of the weights.
    #[schema(minimum = 1, maximum = 1_000_000)]
    weight: u32,
}
