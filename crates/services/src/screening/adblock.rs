//! The lines of an Adblock list. Only a rule that would keep a browser from opening a page lists anything.

/// What follows a host, or several, in a rule that only hides or changes part of their pages.
const COSMETIC: [&str; 9] = ["##", "#@#", "#?#", "#@?#", "#$#", "#@$#", "#%#", "#@%#", "$$"];
const WHOLE_PAGE: [&str; 3] = ["all", "doc", "document"];
/// These options leave a rule's reach over pages as it is. Any other narrows it, or makes it do something else.
const NEUTRAL: [&str; 15] = [
    "match-case",
    "popup",
    "script",
    "image",
    "stylesheet",
    "css",
    "subdocument",
    "frame",
    "xmlhttprequest",
    "xhr",
    "media",
    "font",
    "object",
    "websocket",
    "other",
];

pub(super) enum Rule<'a> {
    Domain(&'a str),
    /// Without its scheme.
    Page(&'a str),
    Other,
}

/// `None` for a line that is not in this syntax.
pub(super) fn rule(line: &str) -> Option<Rule<'_>> {
    let after_hosts = line.trim_start_matches(|c: char| c.is_alphanumeric() || ".-_,~*".contains(c));
    if line.starts_with("@@") || COSMETIC.iter().any(|mark| after_hosts.starts_with(mark)) {
        return Some(Rule::Other);
    }
    let anchored = ["||", "|http://", "|https://"].iter().find_map(|anchor| line.strip_prefix(anchor));
    // A page's own address can hold a dollar sign, so elsewhere only a separator shows that this is a rule.
    let rule = anchored.or(line.contains('^').then_some(line).filter(|line| !line.contains([' ', '\t', '"', ':'])))?;
    let (pattern, options) = rule.rsplit_once('$').unwrap_or((rule, ""));
    let options: Vec<&str> = options.split(',').filter(|option| !["", "important"].contains(option)).collect();
    let stops_visits = options.is_empty()
        || (options.iter().any(|option| WHOLE_PAGE.contains(option))
            && options.iter().all(|option| {
                WHOLE_PAGE.contains(option) || NEUTRAL.contains(option) || option.starts_with("reason=")
            }));
    let target = pattern.trim_end_matches(['^', '|']);
    Some(match target {
        _ if !stops_visits || target.contains(['*', '^']) => Rule::Other,
        page if page.contains('/') => Rule::Page(page),
        domain if line.starts_with("||") => Rule::Domain(domain),
        _ => Rule::Other,
    })
}
