use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use linkwren_domain::text::grouped;

use crate::output::print_line;

/// Without a terminal for the bar.
const REPORT_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    what: &'static str,
    reported: Instant,
}

impl Progress {
    /// `what` follows the numbers, as in "3 of 9 rows".
    pub fn new(what: &'static str) -> Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} {msg}, {eta} to go")?;
        Ok(Self { bar: ProgressBar::new(0).with_style(style).with_message(what), what, reported: Instant::now() })
    }

    pub fn set(&mut self, done: u64, total: u64) {
        self.bar.set_length(total);
        self.bar.set_position(done);
        if self.bar.is_hidden() && self.reported.elapsed() > REPORT_EVERY {
            self.reported = Instant::now();
            eprintln!("{} of {} {}", grouped(done), grouped(total), self.what);
        }
    }

    /// It may hold anyone's text.
    pub fn say(&self, line: &str) -> Result<()> {
        self.bar.suspend(|| print_line(line.replace(char::is_control, "?")))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
