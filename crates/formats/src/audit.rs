//! The audit log as CSV.

use linkwren_domain::audit::AuditEntry;

use crate::csv::write_rows;

pub const HEADER: &str = "at,actor,network,topic,action,object,destination,detail\n";

pub fn rows(entries: impl IntoIterator<Item = AuditEntry>) -> Vec<u8> {
    let row = |entry: AuditEntry| {
        let [network, destination] = [entry.network, entry.destination].map(Option::unwrap_or_default);
        [
            entry.at.to_string(),
            entry.by,
            network,
            entry.topic.to_string(),
            entry.action,
            entry.title,
            destination,
            entry.reason,
        ]
    };
    let mut file = Vec::new();
    write_rows(entries.into_iter().map(row), &mut file);
    file
}
