use super::Qr;

const LEAST_PIXELS: usize = 256;

pub(super) fn draw(code: &Qr) -> String {
    let (side, (dark, light)) = (code.side(), (code.style.dark, code.style.light));
    let pixels = LEAST_PIXELS.next_multiple_of(side);
    let path: String = code.runs().map(|(x, y, length)| format!("M{x} {y}h{length}v1h-{length}z")).collect();
    let logo = code.logo.as_ref().map(|logo| {
        let ((at, size), url) = (code.logo_square(), logo.data_url());
        // Drawing programs know only the older attribute.
        format!(r#"<image xmlns:xlink="http://www.w3.org/1999/xlink" x="{at}" y="{at}" width="{size}" height="{size}" xlink:href="{url}"/>"#)
    });
    format!(
        r#"<?xml version="1.0" standalone="yes"?><svg xmlns="http://www.w3.org/2000/svg" width="{pixels}" height="{pixels}" viewBox="0 0 {side} {side}" shape-rendering="crispEdges"><rect width="{side}" height="{side}" fill="{light}"/><path fill="{dark}" d="{path}"/>{}</svg>"#,
        logo.unwrap_or_default()
    )
}
