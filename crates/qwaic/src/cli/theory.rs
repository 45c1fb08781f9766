//! `qwaic theory`.

use std::path::PathBuf;

use qwaic_core::invalid;

use super::{Status, output, rlct};
use crate::{Design, Formula, Result, Scheme, TheoryOptions};

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Every product of X, Y and Z, equally often
    #[value(alias = "pauli")]
    RandomPauli,
    /// A random Clifford circuit for each shot
    Clifford,
    /// The symmetric POVM of each qubit or qutrit
    Sic,
}

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The model file
    #[arg(value_name = "MODEL.toml")]
    model: PathBuf,
    /// The true parameters, such as t=pi/4,a=[1,0]; with --truth, only a point at which to give K
    #[arg(long, value_name = "VALUES")]
    at: Vec<String>,
    /// The true state, which the model need not hold: a name, a ket or a .npy file
    #[arg(long, value_name = "STATE")]
    truth: Option<String>,
    /// Give K and K^Q at these parameters too; it may be repeated
    #[arg(long, value_name = "VALUES")]
    point: Vec<String>,
    /// What is measured [default: random-pauli]
    #[arg(long, value_enum, ignore_case = true)]
    measurement: Option<Kind>,
    /// Measure every product of the bases, or every setting, that this JSON file defines
    #[arg(long, value_name = "FILE", conflicts_with = "measurement")]
    measurements: Option<PathBuf>,
    #[command(flatten)]
    threshold: rlct::Work,
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let model = Formula::open(&arguments.model)?;
    let dims = || match &model {
        Formula::Quantum(model) => Ok(model.dims()),
        Formula::Classical(_) => {
            Err(invalid!("a classical model has no state to measure; give only --at and --point"))
        }
    };
    let measurement = match (&arguments.measurements, arguments.measurement) {
        (Some(path), _) => Some(Scheme::from_file(path, dims()?)?),
        (_, Some(Kind::RandomPauli)) => Some(Scheme::pauli(dims()?, Design::Random)?),
        (_, Some(Kind::Clifford)) => Some(Scheme::Clifford),
        (_, Some(Kind::Sic)) => Some(Scheme::sic(dims()?)?),
        (None, None) => None,
    };
    let at_text = (!arguments.at.is_empty()).then(|| arguments.at.join(","));
    let options = TheoryOptions {
        at: at_text.as_ref().map(|text| model.file().point("--at", text)).transpose()?,
        at_text,
        rlct: arguments.threshold.options(),
        truth: arguments.truth.as_ref().map(|text| crate::load_state(text, Some(dims()?))).transpose()?,
        measurement,
        points: arguments
            .point
            .iter()
            .map(|text| model.file().point("--point", text))
            .collect::<Result<_>>()?,
    };
    let theory = crate::theory(&model, &options)?;
    output::print(|out| {
        if !arguments.json {
            return out.write_all(crate::text::theory::render(&theory).as_bytes());
        }
        serde_json::to_writer_pretty(&mut *out, &theory)?;
        writeln!(out)
    })?;
    Ok(Status::Done)
}
