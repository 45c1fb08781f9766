//! `qwaic rlct`.

use std::ffi::OsString;

use qwaic_core::invalid;

use super::{Status, output};
use crate::{Result, RlctInput, RlctOptions};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A function f, such as "(a^2-b^3)^8", which stands for |f|
    #[arg(value_name = "EXPRESSION", required_unless_present = "reduced_rank")]
    expressions: Vec<String>,
    /// Take the sum of the squares of the expressions
    #[arg(long)]
    ideal: bool,
    /// The point, such as x=1,y=-2; other variables are 0
    #[arg(long, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = assignment)]
    at: Vec<(String, String)>,
    /// Factors |x|^h of the measure, such as x=2,y=-1/2
    #[arg(long, value_name = "NAME=H", value_delimiter = ',', value_parser = assignment)]
    weight: Vec<(String, String)>,
    /// Variables that cannot go below their values at the point
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    above: Vec<String>,
    /// Variables that cannot go above their values at the point
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    below: Vec<String>,
    /// Reduced-rank regression: the inputs, hidden units, outputs and true rank
    #[arg(long, value_name = "M,H,N,R", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["expressions", "at", "weight", "above", "below"])]
    reduced_rank: Option<Vec<u32>>,
    #[command(flatten)]
    work: Work,
    /// Write the result as JSON
    #[arg(long)]
    json: bool,
}

/// The options of every command that reports a threshold.
#[derive(Debug, clap::Args)]
pub struct Work {
    /// Estimate lambda from volumes, even if it is proved
    #[arg(long)]
    estimate: bool,
    /// Give no estimate, even if the bounds do not meet
    #[arg(long, conflicts_with_all = ["estimate", "multiplicity"])]
    no_estimate: bool,
    /// The multiplicity that the estimate assumes [default: what is proved]
    #[arg(long, value_name = "M")]
    multiplicity: Option<usize>,
    /// Show the rules used, and the map, k and h of each chart
    #[arg(long, alias = "explain")]
    derivation: bool,
    /// Work allowed to the exact search, from 1 to 100
    #[arg(long, value_name = "N", default_value_t = 1)]
    effort: usize,
    /// The seed of the estimate
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Work {
    pub fn options(&self) -> RlctOptions {
        let Self { estimate, no_estimate, multiplicity, derivation, effort, seed } = *self;
        RlctOptions {
            estimate: (estimate || no_estimate).then_some(estimate),
            multiplicity,
            derivation,
            effort,
            seed,
        }
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("give a name and a value, such as x=1")?;
    Ok((name.trim().into(), value.into()))
}

/// The command line, with a space before each expression that would pass for a short option.
pub fn shield_minus_signs(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_some_and(|command| command == "rlct") {
        for word in &mut words {
            if let Some(text) =
                word.to_str().filter(|&text| text.starts_with('-') && !text.starts_with("--") && text != "-h")
            {
                *word = format!(" {text}").into();
            }
        }
    }
    words
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let options = arguments.work.options();
    let result = match arguments.reduced_rank.as_deref() {
        Some(&[inputs, hidden, outputs, rank]) => {
            crate::reduced_rank_rlct([inputs, hidden, outputs, rank], &options)?
        }
        Some(sizes) => {
            return Err(invalid!(
                "--reduced-rank: there are {} numbers; give four, as in 3,2,3,1",
                sizes.len()
            ));
        }
        None => {
            let input = RlctInput {
                expressions: arguments.expressions.iter().map(|text| text.trim_start().into()).collect(),
                ideal: arguments.ideal,
                at: arguments.at.clone(),
                weights: arguments.weight.clone(),
                above: arguments.above.clone(),
                below: arguments.below.clone(),
            };
            crate::rlct(&input, &options)?
        }
    };
    output::print(|out| {
        if arguments.json {
            serde_json::to_writer_pretty(&mut *out, &result)?;
            writeln!(out)
        } else {
            out.write_all(crate::text::rlct::render(&result).as_bytes())
        }
    })?;
    Ok(Status::Done)
}
