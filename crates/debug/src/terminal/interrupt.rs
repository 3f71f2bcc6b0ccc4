//! Ctrl-C, which interrupts the simulated program rather than the debugger.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use signal_hook::{consts::SIGINT, flag};

use crate::Pause;

pub struct Interrupt {
    pressed: Arc<AtomicBool>,
    /// Whether it ends the process, as it does by default.
    fatal: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn install() -> io::Result<Self> {
        let (pressed, fatal) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(true)));
        flag::register_conditional_default(SIGINT, fatal.clone())?;
        flag::register(SIGINT, pressed.clone())?;
        Ok(Self { pressed, fatal })
    }

    /// While `work` runs, Ctrl-C only makes its pause answer `true`, once.
    pub fn catching<T>(&self, work: impl FnOnce(Pause) -> T) -> T {
        self.pressed.store(false, Relaxed);
        self.fatal.store(false, Relaxed);
        let result = work(&mut || self.pressed.swap(false, Relaxed));
        self.fatal.store(true, Relaxed);
        result
    }
}
