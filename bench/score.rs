use std::process::ExitCode;

pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
    None,
}

#[derive(Default)]
pub struct Board {
    missed: usize,
}

impl Board {
    pub fn heading(&self, title: &str) {
        println!("\n{title}");
    }

    pub fn add(&mut self, what: &str, value: f64, unit: &str, goal: Goal) {
        let (goal, met) = match goal {
            Goal::AtMost(most) => (format!("at most {most}"), value <= most),
            Goal::AtLeast(least) => (format!("at least {least}"), value >= least),
            Goal::None => (String::new(), true),
        };
        self.missed += usize::from(!met);
        let decimals = if value >= 1000.0 || value.fract() == 0.0 { 0 } else { 2 };
        println!("  {what:<58} {value:>10.decimals$} {unit:<4} {goal:<14} {}", if met { "" } else { "MISSED" });
    }

    pub fn finish(self) -> ExitCode {
        println!("\nGoals missed: {}", self.missed);
        ExitCode::from(u8::from(self.missed > 0))
    }
}
