//! Times each kernel on one cached window of 2,816 samples at 512 Hz.

use std::hint::black_box;

use criterion::Criterion;
use painfeat_core::dsp::complementary::ComplementaryPair;
use painfeat_core::dsp::quantile::Quantiles;
use painfeat_core::dsp::steps::steps;
use painfeat_core::engine::batch::{self, Slices};
use painfeat_core::engine::extractor::Extractor;
use painfeat_core::engine::options::Options;
use painfeat_core::engine::reduce::moments;
use painfeat_core::engine::watch::Watch;
use painfeat_core::engine::window::Window;
use painfeat_core::families::catch22;
use painfeat_core::families::eda::{self, Detector};

const FS: f64 = 512.0;

/// One synthetic response, with a ripple that stands in for sensor noise.
fn synthetic_eda() -> Vec<f64> {
    let sample = |i: i32| {
        let elapsed = (f64::from(i) / FS - 2.0).max(0.0);
        5.0 + (-elapsed / 2.0).exp() - (-elapsed / 0.7).exp() + 0.003 * f64::from(i * i).sin()
    };
    (0..2816).map(sample).collect()
}

fn main() -> painfeat_core::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let mut time = |name, kernel: &mut dyn FnMut() -> painfeat_core::Result<f64>| {
        criterion.bench_function(name, |bencher| bencher.iter(|| kernel().unwrap()));
    };
    let x = synthetic_eda();
    let watch = Watch::default();
    let window = Window::screen(&x, &watch)?.expect("the samples are finite");
    let filter = ComplementaryPair::new(0.05, FS)?;
    let mut out = vec![0.0; x.len()];
    let mut quantiles = Quantiles::default();

    time("screen", &mut || Ok(Window::screen(black_box(&x), &watch)?.map_or(0.0, |w| w.max)));
    time("moments", &mut || Ok(moments(black_box(&x)).std));
    time("quartiles", &mut || Ok(quantiles.at(&window, [703.75, 2111.25], &watch)?[0]));
    time("steps", &mut || Ok(steps(black_box(&window)).diff1));
    time("tonic and phasic", &mut || Ok(filter.split(&window, None, &mut out, &watch)?.high_max));
    let windows = [&x];
    let mut row = [0.0; 38];
    let mut extract = |name, extractor: &dyn Extractor| {
        let row = &mut row[..extractor.width(x.len())];
        time(name, &mut || {
            batch::extract(&Slices(&windows), extractor, &Options::default(), row)?;
            Ok(row[0])
        });
    };
    for (name, detector) in [("hcf", Detector::THRESHOLD), ("hcf, slope", Detector::SLOPE)] {
        extract(name, &eda::hcf(FS, detector, eda::HCF.all_columns())?);
    }
    for feature in catch22::CATCH22.features {
        let columns = catch22::CATCH22.columns(&[feature.name])?;
        extract(feature.name, &catch22::catch22(Default::default(), columns)?);
    }
    criterion.final_summary();
    Ok(())
}
