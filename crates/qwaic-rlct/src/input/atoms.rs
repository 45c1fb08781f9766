//! Atoms, and how they leave an ideal: as coordinates, or as Taylor polynomials with remainders.

use super::descent::simplify;
use super::{Expander, Fraction, Function};
use crate::algebra::{Monomial, Polynomial, Product, Rational};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::region::Kind;
use crate::search::linear_rank;

/// A function of x with a simple zero at x = 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    HalfTangent,
    ExpLessOne,
    LnOfOnePlus,
    Atan,
    /// The root of 1 + x, less 1.
    RootLessOne(u32),
    /// [`Function::CoshRoot`] or [`Function::SinhcRoot`], less 1.
    OfRootLessOne(Function),
}

impl Shape {
    /// The value, without the cancellation that its formula suggests.
    pub fn at(self, x: f64) -> f64 {
        match self {
            Self::HalfTangent => (x / 2.0).tan(),
            Self::ExpLessOne => x.exp_m1(),
            Self::LnOfOnePlus => x.ln_1p(),
            Self::Atan => x.atan(),
            Self::RootLessOne(degree) => (x.ln_1p() / f64::from(degree)).exp_m1(),
            Self::OfRootLessOne(function) if x.abs() > 1.0 => function.at(x) - 1.0,
            Self::OfRootLessOne(function) => {
                (1..10).rev().fold(0.0, |sum, k| (1.0 + sum) * x / factorial_step(function, k) as f64)
            }
        }
    }

    /// The Taylor coefficients of x^0 to x^order.
    fn series(self, order: usize) -> Vec<Rational> {
        let mut series = vec![Rational::ZERO];
        for k in 1..=order {
            let last = if k == 1 { &Rational::ONE } else { &series[k - 1] };
            let alternating =
                |step: usize| Rational::from(if step.is_multiple_of(2) { 1 } else { -1 }) / Rational::from(k);
            series.push(match self {
                // From 2 t' = 1 + t^2.
                Self::HalfTangent => {
                    (0..k).fold(Rational::from(u8::from(k == 1)), |sum, j| {
                        sum + &series[j] * &series[k - 1 - j]
                    }) / Rational::from(2 * k)
                }
                Self::ExpLessOne => last / Rational::from(k),
                Self::LnOfOnePlus => alternating(k - 1),
                Self::Atan => alternating(k / 2) * Rational::from(k % 2),
                Self::RootLessOne(degree) => {
                    last * (Rational::ONE / Rational::from(degree) - Rational::from(k - 1))
                        / Rational::from(k)
                }
                Self::OfRootLessOne(function) => last / Rational::from(factorial_step(function, k)),
            });
        }
        series
    }

    fn text(self, x: &str) -> String {
        match self {
            Self::HalfTangent => format!("tan(({x})/2)"),
            Self::ExpLessOne => format!("exp({x}) - 1"),
            Self::LnOfOnePlus => format!("log1p({x})"),
            Self::Atan => format!("atan({x})"),
            Self::RootLessOne(degree) => format!("(1 + ({x}))^(1/{degree}) - 1"),
            Self::OfRootLessOne(Function::CoshRoot) => format!("cosh(sqrt({x})) - 1"),
            Self::OfRootLessOne(_) => format!("sinh(sqrt({x}))/sqrt({x}) - 1"),
        }
    }
}

/// The ratio of the factorials under x^k and x^(k - 1) in the series of a function of the root.
fn factorial_step(function: Function, k: usize) -> usize {
    2 * k * if function == Function::CoshRoot { 2 * k - 1 } else { 2 * k + 1 }
}

/// A variable that stands for a function of an argument that vanishes at the point.
#[derive(Debug, Clone)]
pub struct Atom {
    pub variable: usize,
    pub shape: Shape,
    /// It has coordinates, constants and earlier atoms.
    pub argument: Fraction,
}

impl Atom {
    /// The atom as a ratio of polynomials: its Taylor polynomial, plus `remainder` times the last power.
    fn taylor(&self, order: usize, remainder: usize, budget: &Budget) -> Work<[Polynomial; 2]> {
        let [above, below] = self.argument.expand(budget)?;
        let power = |k: usize| Monomial::power_of(self.variable, k as u64);
        let known = self.shape.series(order).into_iter().enumerate().map(|(k, number)| (power(k), number));
        let series: Polynomial = known.chain([(power(order).with(remainder, 1), Rational::ONE)]).collect();
        Ok([
            series.substitute_ratio(self.variable, &above, &below, budget)?,
            below.power(order as u64, budget)?,
        ])
    }

    /// Removes the atom from a node.
    fn remove(&self, node: &Node, order: usize, budget: &Budget) -> Work<Node> {
        let (alone, mut node) = (Polynomial::variable(self.variable), node.clone());
        // As a factor it is its argument times a unit, and needs no series.
        for generator in &mut node.generators {
            let argument = self.argument.side(true)?.power(generator.power_of(&alone))?;
            *generator = generator
                .lowered(|factor, power| if *factor == alone { 0 } else { power })
                .times(&argument)?;
        }
        if !node.variables().contains(&self.variable) {
            return Ok(node);
        }
        let [above, below] = self.taylor(order, node.region.add(Kind::Remainder), budget)?;
        node.map(|factor| factor.substitute_ratio(self.variable, &above, &below, budget))
    }
}

/// A node with the pair of the whole problem, and what its variables mean.
#[derive(Debug, Clone)]
pub struct Start {
    pub node: Node,
    pub names: Vec<String>,
    pub definitions: Vec<String>,
}

/// The node of some generators, with Taylor polynomials of the given order where an atom needs one.
pub fn start(expander: &Expander, generators: &[Product], order: usize, budget: &Budget) -> Work<Start> {
    let mut node = Node { generators: generators.to_vec(), region: expander.region.clone() };
    let mut definitions = Vec::new();
    let is_polynomial =
        expander.atoms.is_empty() && node.bases().iter().all(|base| node.region.is_rational(base));
    if !is_polynomial {
        let atoms = &expander.atoms;
        let text = |atom: &Atom| atom.shape.text(&atom.argument.text(&expander.names));
        definitions
            .extend(atoms.iter().map(|atom| format!("{} = {}", expander.names[atom.variable], text(atom))));
        loop {
            node = simplify(node, budget)?;
            let Some(atom) = dependent_atom(&node, atoms, budget)? else { break };
            let width = node.region.width();
            node = atom.remove(&node, order, budget)?;
            let name = &expander.names[atom.variable];
            definitions.push(match node.region.width() > width {
                true => {
                    format!("{name} is replaced by its Taylor polynomial of order {order} and a remainder")
                }
                false => format!("{name} is replaced by its argument, which differs by a unit"),
            });
        }
    }
    Ok(Start { node, names: expander.names.clone(), definitions })
}

/// An atom that cannot be a coordinate beside the other variables of a node.
fn dependent_atom<'a>(node: &Node, atoms: &'a [Atom], budget: &Budget) -> Work<Option<&'a Atom>> {
    let (region, used) = (&node.region, node.variables());
    let is_atom = |k: usize| atoms.iter().any(|atom| atom.variable == k);
    let is_kept =
        |&k: &usize| region.is_zero(k) && !is_atom(k) && (used.contains(&k) || !region.is_movable(k));
    let mut linear_parts: Vec<Polynomial> =
        (0..region.width()).filter(is_kept).map(Polynomial::variable).collect();
    for (index, atom) in atoms.iter().enumerate().filter(|(_, atom)| used.contains(&atom.variable)) {
        let [mut linear, _] = atom.argument.expand(budget)?;
        for inner in atoms[..index].iter().rev() {
            linear = linear.filter(|term| term.part(|k| region.is_zero(k)).degree() == 1);
            if linear.contains(inner.variable) {
                let [above, below] = inner.argument.expand(budget)?;
                let slope = above.scaled(&inner.shape.series(1)[1]);
                linear = linear.substitute_ratio(inner.variable, &slope, &below, budget)?;
            }
        }
        linear_parts.push(linear);
        if linear_rank(&linear_parts.iter().collect::<Vec<_>>(), region, budget)? < linear_parts.len() {
            return Ok(Some(atom));
        }
    }
    Ok(None)
}
