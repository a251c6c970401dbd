//! An authenticator app.

use super::{Browser, PASSWORD};

pub struct Authenticator {
    secret: String,
    pub recovery_codes: Vec<String>,
}

impl Authenticator {
    /// Sets up a second factor, with the code of now.
    #[track_caller]
    pub fn enrol(browser: &Browser) -> Self {
        let secret = browser.page("/second-factor").split("name=\"secret\" value=\"").nth(1).unwrap()[..32].to_owned();
        let app = Self { secret, recovery_codes: Vec::new() };
        let codes = browser
            .secret("enable_second_factor", &[("secret", &app.secret), ("code", &app.code(0)), ("current", PASSWORD)]);
        Self { recovery_codes: codes.lines().map(str::to_owned).collect(), ..app }
    }

    /// So many half minutes from now.
    pub fn code(&self, steps: i64) -> String {
        let totp = totp_rs::Builder::new()
            .with_secret(totp_rs::Secret::try_from_base32(&self.secret).unwrap())
            .build()
            .unwrap();
        totp.generate((jiff::Timestamp::now().as_second() + 30 * steps) as u64).to_string()
    }
}
