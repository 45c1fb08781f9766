//! The formats of single shots.

use super::*;

pub const HUANG: &str = "3\nZ -1 Y 1 X 1\nZ -1 Y 1 X 1\nX 1 Z -1 Z 1\n";
pub const SAMPLES: &str = "1 0 0\n1 0 0\n0 1 0\n";
pub const BASES: &str = "Z Y X\nZ Y X\nX Z Z\n";
pub const TRUTH: &str = "XZZ:010=1 ZYX:100=2";

pub fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn huang_is_read_however_it_is_saved() {
    let mut variants = saved_variants(HUANG);
    variants.extend(
        [HUANG.to_lowercase(), HUANG.replace(' ', "\t"), HUANG.replace(" 1", " +1"), HUANG[2..].into()]
            .map(Vec::from),
    );
    for variant in variants {
        let reading = read(variant).unwrap();
        assert_eq!((cells(&reading).as_str(), reading.experiment.design), (TRUTH, None));
    }
    assert_refused(read(format!("{HUANG}X 0 Z 1 Z 1")), "file: line 5: the outcome \"0\"");
    assert_refused(read(format!("{HUANG}X 1 Z 1")), "line 5: this shot has 2");
}

#[test]
fn a_wide_register_needs_a_selection() {
    let text = format!("21\n{}X -1\n", "Z 1 ".repeat(20));
    assert_refused(read(&text), "21 qubits");
    let options = ReadOptions { qubits: Some(vec![20]), ..ReadOptions::default() };
    assert_eq!(cells(&read_with(text, None, &options).unwrap()), "X:1=1");
}

#[test]
fn qucumber_is_read_however_it_is_saved() {
    let options = ReadOptions::default();
    let floats = SAMPLES.replace('0', "0.00e+00").replace('1', "1.00e+00");
    for samples in saved_variants(SAMPLES).into_iter().chain([floats.into()]) {
        for bases in [BASES.to_lowercase(), BASES.replace(' ', "")] {
            let reading = read_with(&samples, Some(&bases), &options).unwrap();
            assert_eq!((cells(&reading).as_str(), reading.experiment.design), (TRUTH, None));
        }
    }
    assert_eq!(cells(&read_with(BASES, Some(SAMPLES), &options).unwrap()), TRUTH);
    assert_refused(read_with(SAMPLES, Some("Z Y X\nX Z Z"), &options), "3 samples, but other has 2");
}

#[test]
fn pennylane_is_read_in_any_type_and_order() {
    let codes = [1, 0, 0, 1, 0, 0, 0, 1, 0, 2, 1, 0, 2, 1, 0, 0, 2, 2];
    let by_column: Vec<u8> = (0..18).map(|at| codes[at % 2 * 9 + at / 2 % 3 * 3 + at / 6]).collect();
    let wide: Vec<u8> = codes.iter().flat_map(|&code| i64::from(code).to_be_bytes()).collect();
    for (kind, fortran, data) in
        [("|i1", "False", &codes[..]), ("|u1", "True", &by_column), (">i8", "False", &wide)]
    {
        assert_eq!(cells(&read(npy(kind, fortran, "2, 3, 3", data)).unwrap()), TRUTH);
    }
    assert_refused(read(npy("|i1", "False", "2, 1, 1", &[2, 0])), "bits first");
    assert_refused(read(npy("|i1", "False", "2, 2", &[0; 4])), "shape [2, 2]");
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    for shape in
        ["2, 99999999999, 10", "2, 4294967296, 4294967296", "2, 0, 99999999999999", "2, 0xffffffffffff, 1"]
    {
        assert_refused(read(npy("|i1", "False", shape, &[0; 8])), "not a whole .npy");
    }
    assert_refused(read(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{"), "not a whole .npy");
    assert_refused(read(npy("|i1", "False", &"(".repeat(2000), &[])), "plain number");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_three_formats_agree(shots in prop::collection::vec([(0..3u8, 0..2u8), (0..3u8, 0..2u8), (0..3u8, 0..2u8)], 1..30)) {
        let text = |word: &dyn Fn(&str, u8) -> String| -> String {
            let word = |(basis, bit): (u8, u8)| word(["X", "Y", "Z"][usize::from(basis)], bit);
            shots.iter().map(|shot| shot.map(word).join(" ") + "\n").collect()
        };
        let huang = read(format!("3\n{}", text(&|letter, bit| format!("{letter} {}", 1 - 2 * i32::from(bit))))).unwrap();
        let qucumber = read_with(text(&|_, bit| bit.to_string()), Some(&text(&|letter, _| letter.into())), &ReadOptions::default());
        let (recipes, bits): (Vec<u8>, Vec<u8>) = shots.iter().flatten().copied().unzip();
        let pennylane = read(npy("|i1", "False", &format!("2, {}, 3", shots.len()), &[bits, recipes].concat()));
        prop_assert_eq!(huang.experiment.totals().iter().sum::<f64>(), shots.len() as f64);
        prop_assert_eq!(cells(&qucumber.unwrap()), cells(&huang));
        prop_assert_eq!(cells(&pennylane.unwrap()), cells(&huang));
    }
}
