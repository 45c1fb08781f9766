//! `qwaic models`.

use super::{Status, output};
use crate::{CATALOG, Result};

const AUTO: &str = "auto (the default)\n  The average of ginibre and heavy-tailed (low-rank from 5 qubits on), \
                    with debiased figures and intervals that widen for scatter\n";
const USAGE: &str = "Options follow a colon, as in --model low-rank:rank=2. D is the dimension of the state.";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print the families as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    output::print(|out| {
        if arguments.json {
            serde_json::to_writer(&mut *out, &CATALOG)?;
            return writeln!(out);
        }
        writeln!(out, "{AUTO}")?;
        for listing in CATALOG {
            writeln!(out, "{}\n  {}\n  Prior: {}", listing.name, listing.states, listing.prior)?;
            if !listing.options.is_empty() {
                writeln!(out, "  Options: {}", listing.options)?;
            }
            writeln!(out)?;
        }
        writeln!(out, "{USAGE}")
    })?;
    Ok(Status::Done)
}
