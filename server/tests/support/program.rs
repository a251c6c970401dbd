//! Another program that a drill needs, ended when it is dropped.

use std::{
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use super::eventually;

pub struct Program(Child, bool);

impl Program {
    pub fn spawn(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Self(spawned.unwrap_or_else(|error| panic!("{command:?}: {error}; `make drills` installs it")), false)
    }

    /// With the input and output that it has been given.
    pub fn piped(command: &mut Command) -> Self {
        Self(command.spawn().unwrap(), false)
    }

    pub fn logged(command: &mut Command, log: &std::path::Path) -> Self {
        let log = std::fs::File::create(log).unwrap();
        Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap(), false)
    }

    /// It will be ended with SIGTERM instead of SIGKILL.
    pub fn with_children(mut self) -> Self {
        self.1 = true;
        self
    }

    /// Returns once it listens on `port`.
    pub fn start(command: &mut Command, port: u16) -> Self {
        let mut program = Self::spawn(command);
        eventually("the program listens", || {
            assert!(program.0.try_wait().unwrap().is_none(), "{command:?} has exited");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        program
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Programs that have children of their own end those only if they are asked first.
        if self.1 {
            let _ =
                rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM);
        } else {
            let _ = self.0.kill();
        }
        let _ = self.0.wait();
    }
}
