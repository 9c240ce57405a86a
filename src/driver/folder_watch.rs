//! File notifications for a folder, so that an idle bot can sleep. They are inotify's, which need
//! no thread; other systems get none.

pub(super) use system::FolderWatch;

#[cfg(target_os = "linux")]
mod system {
    use std::path::Path;

    use futures::{StreamExt, stream::ReadyChunks};
    use inotify::{EventStream, Inotify, WatchMask};

    /// Room for an event with the longest file name.
    const BUFFER_BYTES: usize = 1024;
    /// This many changes at once count as one.
    const BATCH: usize = 256;

    pub struct FolderWatch(ReadyChunks<EventStream<[u8; BUFFER_BYTES]>>);

    impl FolderWatch {
        /// `None` if the system has no notifications to spare.
        pub fn new() -> Option<Self> {
            let events = Inotify::init().ok()?.into_event_stream([0; BUFFER_BYTES]);
            Some(Self(events.ok()?.ready_chunks(BATCH)))
        }

        /// Returns a job, since it may wait for the disk. The job says whether the folder is
        /// watched. Repeating it costs little, and follows a folder that has been replaced.
        pub fn attach(&self) -> impl FnOnce(&Path) -> bool + Send + use<> {
            let mut watches = self.0.get_ref().watches();
            let mask =
                WatchMask::CREATE | WatchMask::DELETE | WatchMask::MOVE | WatchMask::MOVE_SELF;
            move |folder| watches.add(folder, mask).is_ok()
        }

        /// Waits until a name has come or gone, or the folder itself has.
        pub async fn changed(&mut self) {
            self.0.next().await;
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub enum FolderWatch {}

    impl FolderWatch {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn attach(&self) -> fn(&std::path::Path) -> bool {
            match *self {}
        }

        pub async fn changed(&mut self) {
            match *self {}
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::Duration;

    use futures::FutureExt;
    use tokio::time::timeout;

    use super::*;
    use crate::store::ControlFolder;

    async fn assert_changed(watch: &mut FolderWatch) {
        (timeout(Duration::from_secs(30), watch.changed()).await).expect("a notification");
    }

    #[tokio::test]
    async fn commands_wake_the_watch_and_reading_does_not() {
        let state = tempfile::tempdir().unwrap();
        let folder = ControlFolder::new(state.path());
        let mut watch = FolderWatch::new().unwrap();
        assert!(!watch.attach()(folder.directory()));
        // The second time round, the folder is another of the same name.
        for _ in 0..2 {
            folder.set_paused(true).unwrap();
            assert!(watch.attach()(folder.directory()));
            folder.sync(drop).unwrap();
            tokio::task::yield_now().await;
            assert!(watch.changed().now_or_never().is_none());
            folder.set_paused(false).unwrap();
            assert_changed(&mut watch).await;
            let request = folder.request_sync().unwrap();
            assert_changed(&mut watch).await;
            drop(request);
            std::fs::remove_dir(folder.directory()).unwrap();
            assert_changed(&mut watch).await;
        }
        folder.set_paused(true).unwrap();
        assert!(watch.attach()(folder.directory()));
        std::fs::rename(folder.directory(), state.path().join("old")).unwrap();
        assert_changed(&mut watch).await;
    }
}
