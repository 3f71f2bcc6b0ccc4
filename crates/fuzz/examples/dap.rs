//! Any bytes as the Debug Adapter Protocol's frames. One that is read can be written and read again.

#![no_main]

use ipusim_debug::dap::{read_frame, write_frame};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut input = bytes;
    while let Ok(Some(body)) = read_frame(&mut input) {
        let (body, mut written) = (String::from_utf8_lossy(&body), Vec::new());
        write_frame(&mut written, &body).unwrap();
        assert_eq!(read_frame(&mut &written[..]).unwrap().unwrap(), body.as_bytes());
    }
});
