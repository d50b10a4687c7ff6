// A leak of 20 MB in small blocks, a peak of 60 MB, and 400 MB of churn.
use std::hint::black_box;

#[inline(never)]
fn leak() {
    std::mem::forget(black_box(Box::new([1u8; 1000])));
}

#[inline(never)]
fn churn() {
    for _ in 0..5 {
        black_box(vec![0u8; 4000]);
    }
}

#[inline(never)]
fn spike(lines: &mut Vec<Box<[u8; 1024]>>) {
    for _ in 0..60000 {
        lines.push(black_box(Box::new([2u8; 1024])));
    }
}

fn main() {
    let mut lines = Vec::with_capacity(60000);
    spike(&mut lines);
    drop(lines);
    for _ in 0..20000 {
        leak();
        churn();
    }
}
