//! The one way in which CSV is written.

use linkwren_domain::text::spreadsheet_cell;

/// No cell can run as a formula. A cell with a semicolon or a tab is quoted too, which CSV libraries see no need for:
/// a spreadsheet may split there, and take what follows for a formula.
pub(crate) fn write_rows<R: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = R>, into: &mut Vec<u8>) {
    for row in rows {
        for (index, cell) in row.into_iter().enumerate() {
            let cell = spreadsheet_cell(cell.as_ref());
            into.extend((index > 0).then_some(b','));
            match cell.contains([',', ';', '"', '\t', '\r', '\n']) {
                true => into.extend(format!("\"{}\"", cell.replace('"', "\"\"")).bytes()),
                false => into.extend(cell.bytes()),
            }
        }
        into.push(b'\n');
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_separator_sets_a_formula_free() {
        let mut file = Vec::new();
        super::write_rows([["=1", "a;=1", "a\t=1", "a,\"b\"", "7"]], &mut file);
        assert_eq!(file, b"'=1,\"a;=1\",\"a\t=1\",\"a,\"\"b\"\"\",7\n");
    }
}
