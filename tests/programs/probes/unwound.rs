// Allocates through the Rust allocator's entry points.
#[no_mangle]
#[inline(never)]
pub fn make_box() -> Box<[u8; 4000]> {
    Box::new([1; 4000])
}

#[no_mangle]
#[inline(never)]
pub fn make_boxes() {
    for _ in 0..10 {
        drop(make_box());
    }
}

fn main() {
    make_boxes();
}
