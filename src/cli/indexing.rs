//! Progress on standard error while the archive's index is built.

use indicatif::ProgressBar;

/// With fewer new files than this, indexing is quick and shows no progress.
const MANY_FILES: usize = 1000;

/// A bar at a terminal, and otherwise a line for each tenth.
pub(super) fn progress() -> impl FnMut(usize, usize) {
    let bar = ProgressBar::no_length();
    move |done, total| {
        if total < MANY_FILES {
            return;
        }
        if done == 1 {
            say_err!("Indexing {total} files; later runs read only new ones.");
            bar.reset();
            bar.set_length(total as u64);
        }
        bar.set_position(done as u64);
        if bar.is_hidden() && done * 10 / total > (done - 1) * 10 / total {
            say_err!("{done} of {total}");
        }
        if done == total {
            bar.finish_and_clear();
        }
    }
}
