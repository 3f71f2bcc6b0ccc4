//! Lets other Python threads and Ctrl-C through while the simulator works.

use std::{panic, sync::mpsc, thread, time::Duration};

use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(50);

/// Runs `work` without the GIL. If a signal handler raises, `cancel` must make `work` return soon.
///
/// Python handles signals on its main thread only, so the work gets a thread of its own.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    cancel: impl FnOnce() + Send,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let _running = running;
                work()
            });
            while ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let Err(raised) = Python::attach(|py| py.check_signals()) {
                    cancel();
                    return Err(raised);
                }
            }
            Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
        })
    })
}
