//! Keeps a panic inside the run that caused it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

/// The message with which [`unwind`] leaves a run.
struct Unwound(String);

/// Leaves a run at once, from however deep in it. The nearest [`catch_panic`] gives `message` as it is.
pub fn unwind(message: String) -> ! {
    panic::resume_unwind(Box::new(Unwound(message)))
}

/// Calls `work`, and turns a panic into a message with its place in the source.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.unwrap_or_else(|payload| {
        if let Some(Unwound(message)) = payload.downcast_ref() {
            return Err(message.clone());
        }
        let message =
            payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let place = PLACE.take().map_or(String::new(), |place| format!(" at {place}"));
        Err(format!("panicked{place}: {}", message.unwrap_or("no message")))
    })
}

/// A faulty strategy may panic in thousands of runs, so these print only if a backtrace is wanted.
fn install_hook() {
    let usual = panic::take_hook();
    let wants_backtrace = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    panic::set_hook(Box::new(move |info| {
        if IS_CATCHING.get() {
            PLACE.set(info.location().map(|place| format!("{}:{}", place.file(), place.line())));
        }
        if wants_backtrace || !IS_CATCHING.get() {
            usual(info);
        }
    }));
}
