//! A threshold survives changes of coordinates, unit factors and changes of generators.

use qwaic_core::random::{Purpose, Rng, stream};
use rand::RngExt;

use crate::{bounds, pair};

const NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

pub fn term(rng: &mut Rng, names: &[char], degrees: std::ops::RangeInclusive<usize>) -> String {
    let coefficient = ["+1", "-1", "+2", "-2", "+3"][rng.random_range(0..5)].to_owned();
    (0..rng.random_range(degrees))
        .fold(coefficient, |text, _| format!("{text}*{}", names[rng.random_range(0..names.len())]))
}

/// Generators in new coordinates, with unit factors, and mixed with each other.
fn disguise(generators: &[&str], rng: &mut Rng) -> Vec<String> {
    let image = |(place, name): (usize, &char)| {
        let linear =
            if place > 0 && rng.random() { term(rng, &NAMES[..place], 1..=1) } else { String::new() };
        let curved = if rng.random::<f64>() < 0.3 { term(rng, &NAMES, 2..=2) } else { String::new() };
        format!("({name}{linear}{curved})")
    };
    let images: Vec<String> = NAMES.iter().enumerate().map(image).collect();
    let replaced = |letter: char| {
        NAMES.iter().position(|&name| name == letter).map_or(letter.into(), |k| images[k].clone())
    };
    let rewritten = |text: &&str| {
        format!("(2{})*({})", term(rng, &NAMES, 1..=2), text.chars().map(replaced).collect::<String>())
    };
    let mut texts: Vec<String> = generators.iter().map(rewritten).collect();
    if let [first, second, ..] = &mut texts[..] {
        *first += &format!("{}*{second}", term(rng, &NAMES, 0..=1));
    }
    // A term that cancels makes the whole a sum, which must be multiplied out.
    texts.into_iter().map(|text| format!("{text} + x*y*z*w - x*y*z*w")).collect()
}

#[test]
fn disguised_cases_are_never_wrong_and_mostly_exact() {
    let cases: [(&[&str], _); 12] = [
        (&["x^2*y^2*z"], pair("1/2", 2)),
        (&["x^3 - y^7"], pair("10/21", 1)),
        (&["x^2 + y^4 + z^4"], pair("1", 1)),
        (&["x^2 - y^4 - z^4"], pair("1", 2)),
        (&["x^2 + y^3 + z^7"], pair("41/42", 1)),
        (&["x*y*(x - y)*(x + y)"], pair("1/2", 1)),
        (&["(x^2 - 3*y^2)^2"], pair("1/2", 2)),
        (&["x^2 + y^2 + z^2 + w^4"], pair("7/4", 1)),
        (&["x", "y*z"], pair("1", 2)),
        (&["x*y", "x*z"], pair("1/2", 1)),
        (&["x^2", "y^3", "z"], pair("11/12", 1)),
        (&["x*y - z^2", "w^2"], pair("3/4", 1)),
    ];
    let (mut rng, mut exact, rounds) = (stream(0, Purpose::Simulation, 0), 0, 5);
    for (generators, truth) in cases.iter().cycle().take(rounds * cases.len()) {
        let texts = disguise(generators, &mut rng);
        let text = if texts.len() > 1 { format!("<{}>", texts.join(",")) } else { texts.concat() };
        let found = bounds(&text);
        assert!(found.lower <= *truth && *truth <= found.upper, "{text}: {found:?}");
        exact += usize::from(found.is_exact());
    }
    assert!(100 * exact >= 85 * rounds * cases.len(), "{exact} are exact");
}

/// Generators with no known answer, which are often degenerate.
pub fn random_generator(rng: &mut Rng, names: &[char]) -> String {
    let mut sum =
        |most: usize| (0..rng.random_range(1..=2)).map(|_| term(rng, names, 1..=most)).collect::<String>();
    let (first, second) = (sum(2), sum(2));
    format!("({first})^{}*({second}){}", rng.random_range(1..=2), term(rng, names, 3..=5))
}

/// Different coordinates lead the search along different proofs, which must agree.
fn check_random_ideals(count: usize) {
    for index in 0..count {
        let rng = &mut stream(1, Purpose::Simulation, index);
        let generators: Vec<String> =
            (0..1 + index % 3).map(|_| random_generator(rng, &NAMES[..2 + index / 3 % 3])).collect();
        let disguised = disguise(&generators.iter().map(String::as_str).collect::<Vec<_>>(), rng);
        let [plain, other] = [&generators, &disguised].map(|texts| bounds(&format!("<{}>", texts.join(","))));
        assert!(
            plain.lower.clone().max(other.lower.clone()) <= plain.upper.clone().min(other.upper.clone()),
            "{generators:?}: {plain:?}\n{disguised:?}: {other:?}"
        );
    }
}

#[test]
fn random_ideals_keep_their_bounds_in_disguise() {
    check_random_ideals(18);
}

#[test]
#[ignore = "takes minutes"]
fn many_random_ideals_keep_their_bounds_in_disguise() {
    check_random_ideals(900);
}
