// Counts words in two threads.
use std::collections::BTreeMap;

struct Tally<K>(BTreeMap<K, u64>);

impl<K: Ord> Tally<K> {
    #[inline(never)]
    fn count(&mut self, key: K) {
        *self.0.entry(key).or_insert(0) += 1;
    }
}

#[inline(never)]
fn scramble(mut state: u64) -> u64 {
    for _ in 0..400 {
        state = (state ^ (state >> 7)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }
    state
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).map_or(200_000, |text| text.parse().unwrap());
    let work = move || {
        let mut tally = Tally(BTreeMap::new());
        for round in 0..rounds {
            tally.count(format!("word{}", scramble(round) % 500));
        }
        tally.0.len()
    };
    let other = std::thread::spawn(work);
    assert!(work() + other.join().unwrap() > 0);
}
