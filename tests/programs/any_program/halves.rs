// Two threads do the same work, each below a function of its own.
#[inline(never)]
fn inner() -> f64 {
    let count = 40_000_000 + std::env::args().count() as u32;
    (1..count).map(|i| 1.0 / f64::from(i)).sum()
}

#[inline(never)]
fn left() -> f64 {
    inner() + 1.0
}

#[inline(never)]
fn right() -> f64 {
    inner() - 1.0
}

fn main() {
    let other = std::thread::spawn(right);
    assert!(left() > other.join().unwrap());
}
