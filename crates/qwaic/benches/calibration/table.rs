//! Statistics of trials, printed as Markdown.

pub fn header(names: &[&str]) {
    println!("\n| {} |\n|{}", names.join(" | "), "---|".repeat(names.len()));
}

pub fn row(label: &str, count: usize, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {count} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn percent(outcomes: impl IntoIterator<Item = bool>) -> String {
    format!("{:.1}%", 100.0 * mean(outcomes.into_iter().map(f64::from)))
}

pub fn covers([low, high]: [f64; 2], truth: f64) -> bool {
    (low..=high).contains(&truth)
}
