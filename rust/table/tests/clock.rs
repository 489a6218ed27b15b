//! The gap finder, the counter and the live clock, on made-up links whose losses are known.

use std::ops::Range;

use fastrand::Rng;
use painfeat_table::{
    Clock, Context, Counter, Error, Gap, GapFinder, Interface, LiveClock, Placed, Result, TimeUnit,
};

/// A device that sends packets, which a computer stamps after a random delay.
#[derive(Clone, Copy, Debug)]
struct Link {
    fs: usize,
    packet: usize,
    /// The mean of the delay, in seconds.
    delay: f64,
}

const LINKS: [Link; 5] = [
    Link { fs: 4, packet: 1, delay: 0.02 },
    Link { fs: 8, packet: 4, delay: 0.03 },
    Link { fs: 64, packet: 1, delay: 0.001 },
    Link { fs: 64, packet: 16, delay: 0.02 },
    Link { fs: 256, packet: 32, delay: 0.01 },
];

impl Link {
    /// The times of 400 s of rows, from a device that runs at `speed` times its rate.
    fn arrivals(self, speed: f64, seed: u64) -> Vec<f64> {
        let mut rng = Rng::with_seed(seed);
        let (mut times, mut latest) = (Vec::new(), 0.0_f64);
        while times.len() < 400 * self.fs {
            let sent = (times.len() + self.packet) as f64 / (self.fs as f64 * speed);
            latest = latest.max(sent - self.delay * (1.0 - rng.f64()).ln());
            times.extend(vec![latest; self.packet]);
        }
        times
    }
}

/// The values without the `lost` rows, which are in order, and the gaps that this leaves.
fn without(mut values: Vec<f64>, lost: &[Range<usize>]) -> (Vec<f64>, Vec<Gap>) {
    let (mut gaps, mut removed) = (Vec::new(), 0);
    for rows in lost {
        values.drain(rows.start - removed..rows.end - removed);
        gaps.push(Gap { row: rows.start - removed, missing: rows.len() as f64 });
        removed += rows.len();
    }
    (values, gaps)
}

/// What a live clock makes of some times.
struct Followed {
    gaps: Vec<Gap>,
    most_waiting: usize,
}

fn followed(times: &[f64], fs: usize) -> Result<Followed> {
    let mut clock = LiveClock::new(fs as f64, None, false, Interface::Python);
    let (mut gaps, mut passed, mut most_waiting) = (Vec::new(), 0, 0);
    for row in 0..=times.len() {
        match times.get(row) {
            Some(&time) => clock.push(time)?,
            None => clock.finish()?,
        }
        while let Some(placed) = clock.next_placed() {
            match placed {
                Placed::Row => passed += 1,
                Placed::Gap(missing) => gaps.push(Gap { row: passed, missing: missing as f64 }),
            }
        }
        most_waiting = most_waiting.max(row.saturating_sub(passed));
    }
    assert_eq!(passed, times.len());
    Ok(Followed { gaps, most_waiting })
}

fn found(times: &[f64], fs: usize) -> Vec<Gap> {
    let mut finder = GapFinder::new(fs as f64);
    times.iter().for_each(|&time| finder.push(time));
    finder.finish();
    finder.take_gaps()
}

#[test]
fn jitter_drift_and_a_stall_are_no_gaps() {
    for link in LINKS {
        for speed in [0.997, 1.0, 1.003] {
            let mut times = link.arrivals(speed, 0);
            let end_of_stall = times[103 * link.fs];
            times[100 * link.fs..103 * link.fs].fill(end_of_stall);
            let followed = followed(&times, link.fs).unwrap();
            assert_eq!(followed.gaps, [], "{link:?} at {speed}");
            assert!(followed.most_waiting <= 6 * link.fs, "{link:?} at {speed}");
        }
    }
}

#[test]
fn a_coarse_timer_and_a_last_packet_that_is_cut_short_are_no_gaps() {
    for (fs, packet) in [(256, 12), (500, 32)] {
        let times = &Link { fs, packet, delay: 0.0 }.arrivals(0.998, 0)[..60 * fs + 5];
        let times: Vec<f64> = times.iter().map(|time| (time * 64.1).ceil() / 64.1).collect();
        assert_eq!(followed(&times, fs).unwrap().gaps, []);
    }
}

#[test]
fn lost_packets_are_gaps() {
    for link @ Link { fs, packet, .. } in LINKS {
        let lost = [50 * fs..50 * fs + packet, 200 * fs..230 * fs];
        let (times, expected) = without(link.arrivals(1.0, 0), &lost);
        assert_eq!(followed(&times, fs).unwrap().gaps, expected, "{link:?}");
    }
}

#[test]
fn another_rate_is_refused() {
    for link in LINKS {
        for speed in [0.5, 0.9, 0.975, 1.025, 2.0] {
            let expected = format!("fs is {} Hz, but the time column gives", link.fs);
            match followed(&link.arrivals(speed, 0), link.fs) {
                Err(Error::Malformed(cause)) => assert!(cause.starts_with(&expected), "{cause}"),
                _ => panic!("{link:?} passes at {speed}"),
            }
        }
    }
}

#[test]
fn the_finder_gives_the_very_losses_through_random_jitter() {
    for link @ Link { fs, packet, .. } in LINKS {
        for seed in 0..20 {
            let mut rng = Rng::with_seed(seed);
            let lost: Vec<_> = (1..10)
                .map(|turn| {
                    let first = 40 * fs * turn + packet * rng.usize(..8);
                    first..first + packet * rng.usize(1..20)
                })
                .collect();
            let speed = 1.0 + 2e-4 * (rng.f64() - 0.5);
            let (times, expected) = without(link.arrivals(speed, seed), &lost);
            let gaps = found(&times, fs);
            assert_eq!(gaps.len(), expected.len(), "{link:?}, seed {seed}");
            for (gap, loss) in gaps.iter().zip(expected) {
                assert_eq!(gap.missing, loss.missing, "{link:?}, seed {seed}");
                // The packet before a loss may be so late that it seems to follow it.
                assert!(gap.row.abs_diff(loss.row) <= packet, "{link:?}, seed {seed}");
            }
        }
    }
}

#[test]
fn without_jitter_each_long_step_is_a_gap() {
    for seed in 0..50 {
        let mut rng = Rng::with_seed(seed);
        let samples: Vec<usize> = (0..5000).filter(|&at| at < 500 || rng.f64() > 0.01).collect();
        let steps = samples.windows(2).map(|pair| pair[1] - pair[0]).zip(1..);
        let long = steps.filter(|&(step, _)| step > 1);
        let expected: Vec<_> =
            long.map(|(step, row)| Gap { row, missing: (step - 1) as f64 }).collect();
        let times: Vec<f64> = samples.iter().map(|&at| at as f64 / 32.0).collect();
        assert_eq!(found(&times, 32), expected, "seed {seed}");
    }
}

#[test]
fn a_file_and_a_live_clock_choose_the_same_unit() {
    let context = Context::of_samples(Interface::Python, 1);
    for fs in [4, 64, 1024] {
        let samples = (0..60 * fs).map(|row| row as f64 / fs as f64).collect();
        let (seconds, expected) = without(samples, &[20 * fs..21 * fs, 40 * fs..45 * fs]);
        let units = TimeUnit::ALL.map(TimeUnit::seconds).into_iter();
        for unit in units.chain([1.0 / fs as f64, 86_400.0]) {
            // After 700 s, a device's microseconds are as large as Unix time in seconds.
            let times: Vec<f64> = seconds.iter().map(|time| (700.0 + time) / unit).collect();
            assert_eq!(followed(&times, fs).unwrap().gaps, expected, "{unit} s at {fs} Hz");
            let mut clock = Clock::default();
            clock.add(&times);
            let grid = clock.timing(None, Some(fs as f64), &context).unwrap().grid;
            assert_eq!((grid.after, grid.fs), (vec![20 * fs, 39 * fs], fs as f64));
        }
    }
}

#[test]
fn unix_milliseconds_count_no_samples() {
    let times: Vec<f64> = (0..20_000).map(|row| 1.7e12 + f64::from(row)).collect();
    let mut clock = Clock::default();
    clock.add(&times);
    assert!(clock.timing(None, Some(250.0), &Context::of_samples(Interface::Python, 1)).is_err());
    assert!(followed(&times, 250).is_err());
}

#[test]
fn a_counter_rises_as_its_samples_did_before_it_wrapped() {
    for period in [16, 100, 256, 1000, 65_536] {
        for (seed, lowest) in (0..20).zip([0.0, 1.0].into_iter().cycle()) {
            let mut rng = Rng::with_seed(seed);
            // The first turn is whole, and so shows the period. Later, up to 3 in a row are lost.
            let mut samples: Vec<usize> = (0..=period).collect();
            while samples.len() < 5 * period {
                let lost = if rng.f64() < 0.2 { rng.usize(1..=3) } else { 0 };
                samples.push(samples[samples.len() - 1] + 1 + lost);
            }
            let mut counts: Vec<_> =
                samples.iter().map(|at| lowest + (at % period) as f64).collect();
            let mut counter = Counter::default();
            counts.chunks_mut(rng.usize(1..500)).for_each(|chunk| counter.unwrap(chunk));
            let expected: Vec<_> = samples.iter().map(|&at| lowest + at as f64).collect();
            assert!(counts == expected, "period {period}, seed {seed}");
        }
    }
}

#[test]
fn a_counter_that_starts_again_has_lost_nothing() {
    let mut counts: Vec<f64> = (0..700).chain(0..333).chain(0..650).map(f64::from).collect();
    Counter::default().unwrap(&mut counts);
    assert!(counts.iter().zip(0..).all(|(&count, row)| count == f64::from(row)));
}
