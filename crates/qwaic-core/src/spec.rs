//! Short specifications as users type them: `name` or `name:key=value,key=value`.

use std::str::FromStr;

use crate::{Result, invalid, quoted};

/// A name and its options, in lower case.
#[derive(Debug, Clone)]
pub(crate) struct Spec {
    name: String,
    options: Vec<(String, String)>,
    known: Vec<&'static str>,
}

impl Spec {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let (name, options) = text.split_once(':').unwrap_or((text, ""));
        Self::with_options(name, options)
    }

    pub(crate) fn with_options(name: &str, list: &str) -> Result<Self> {
        let mut options: Vec<(String, String)> = Vec::new();
        for option in list.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option
                .split_once('=')
                .ok_or_else(|| invalid!("{} has no value; write key=value", quoted(option)))?;
            // Both spellings of words such as "depolarising" are in use.
            let key = key.trim().to_lowercase().replace("ising", "izing");
            if options.iter().any(|(earlier, _)| *earlier == key) {
                return Err(invalid!("{} is given twice; keep one", quoted(&key)));
            }
            options.push((key, value.trim().to_lowercase()));
        }
        Ok(Self { name: name.trim().to_lowercase(), options, known: Vec::new() })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Removes an option, which must be `kind` of thing.
    pub(crate) fn take<T: FromStr>(&mut self, key: &'static str, kind: &str) -> Result<Option<T>> {
        self.known.push(key);
        let Some(index) = self.options.iter().position(|(given, _)| given == key) else { return Ok(None) };
        let (_, value) = self.options.remove(index);
        value.parse().map(Some).map_err(|_| invalid!("{key} is {}; give {kind}", quoted(&value)))
    }

    /// Refuses any option that was not taken.
    pub(crate) fn finish(self) -> Result<()> {
        let Some((key, _)) = self.options.first() else { return Ok(()) };
        let remedy =
            if self.known.is_empty() { "remove it".into() } else { format!("use {}", self.known.join(", ")) };
        Err(invalid!("{} has no option {}; {remedy}", self.name, quoted(key)))
    }
}
