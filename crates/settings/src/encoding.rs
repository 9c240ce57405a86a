//! Turns the bytes of a user's file into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// Decodes UTF-8, UTF-16 with its byte order mark, or a legacy encoding such as Windows-1252.
pub fn decode(bytes: &[u8]) -> String {
    // A Western top-level domain is how to tell the detector to favour Windows-1252.
    const WESTERN: Option<&[u8]> = Some(b"fr");
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let (text, ..) = detector.guess(WESTERN, Utf8Detection::Allow).decode(bytes);
    text.into_owned()
}
