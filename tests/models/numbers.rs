//! The arithmetic that the models share.

use ipusim_testkit::{
    f16,
    float::{Quarter, exp, narrow},
    stochastic::StochasticCast,
};

#[test]
fn exp_is_right_where_rounding_through_f32_is_not() {
    assert_eq!(exp(f16::from_bits(0x1F79)).to_bits(), 0x3C07);
    assert_eq!(exp(f16::from_bits(0x25CF)).to_bits(), 0x3C17);
}

#[test]
fn quarters_have_the_documented_ranges() {
    assert_eq!([1, 0xFF].map(|byte| Quarter::F143.to_f64(byte)), [0.5f64.powi(10), -240.0]);
    assert_eq!([1, 0xFF].map(|byte| Quarter::F152.to_f64(byte)), [0.5f64.powi(17), -57344.0]);
}

#[test]
fn narrowing_saturates_and_keeps_the_sign_of_zero() {
    assert_eq!(narrow(1e9), f16::MAX);
    assert_eq!(narrow(-65520.0), f16::MIN);
    assert_eq!(narrow(-1e-300).to_bits(), 0x8000);
    assert_eq!(narrow(0.5f64.powi(25)).to_bits(), 0);
    assert_eq!(narrow(0.5f64.powi(25) * (1.0 + f64::EPSILON)).to_bits(), 1);
}

#[test]
fn rounding_is_right_on_average() {
    for value in [1.0003, -3e-6, 4e-8] {
        let halves = StochasticCast { values: vec![value; 20_000], seed: 7 }.expected();
        let mean = halves.iter().map(|half| half.to_f64()).sum::<f64>() / 20_000.0;
        let nearest_error = (narrow(value.into()).to_f64() - f64::from(value)).abs();
        assert!((mean - f64::from(value)).abs() < nearest_error / 20.0, "{value}: {mean}");
    }
}
