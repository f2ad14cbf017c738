//! NIST bozorth3's command line around the `fprint-bozorth3` crate. Prints one score a line.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::error::Error;
use std::io::{BufWriter, Write, stdout};
use std::process::ExitCode;
use std::{env, fs};

use fprint_bozorth3::{DEFAULT_BOZORTH_MINUTIAE, Minutia, match_score};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: bozorth3 PROBE.xyt GALLERY.xyt [PROBE.xyt GALLERY.xyt ...]
       bozorth3 -M MATES.lis    (probe and gallery files on alternate lines)
       bozorth3 -p PROBE.xyt GALLERY.xyt ...
       bozorth3 -p PROBE.xyt -G GALLERY.lis";

fn main() -> ExitCode {
    match run(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bozorth3: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[String]) -> Result<()> {
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let list;
    let files: Vec<&str> = match arguments[..] {
        ["-M", mates] => {
            list = read(mates)?;
            list.lines().collect()
        }
        ["-p", probe, "-G", gallery] => {
            list = read(gallery)?;
            list.lines().flat_map(|file| [probe, file]).collect()
        }
        ["-p", probe, ref gallery @ ..] => gallery.iter().flat_map(|file| [probe, file]).collect(),
        _ => arguments,
    };
    let (pairs, odd) = files.as_chunks::<2>();
    if pairs.is_empty() || !odd.is_empty() || files.iter().any(|file| file.starts_with('-')) {
        return Err(USAGE.into());
    }

    let mut prints = HashMap::new();
    for file in &files {
        if !prints.contains_key(file) {
            let print = parse(&read(file)?).map_err(|error| format!("{file}: {error}"))?;
            prints.insert(file, print);
        }
    }
    let mut output = BufWriter::new(stdout().lock());
    for [probe, gallery] in pairs {
        writeln!(output, "{}", match_score(&prints[probe], &prints[gallery]))?;
    }
    Ok(output.flush()?)
}

fn read(path: &str) -> Result<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?)
}

/// Reads `x y theta [quality]` lines, and keeps the best 150 by quality as NIST's program does.
fn parse(text: &str) -> Result<Vec<Minutia>> {
    let mut rated = Vec::new();
    for line in text.lines() {
        let fields = line.split_whitespace().map(str::parse);
        match fields.collect::<std::result::Result<Vec<i32>, _>>()?[..] {
            [] => {}
            [x, y, theta] => rated.push((1, Minutia { x, y, theta })),
            [x, y, theta, quality] => rated.push((quality, Minutia { x, y, theta })),
            _ => return Err("a line must be: x y theta [quality]".into()),
        }
    }
    if rated.len() > DEFAULT_BOZORTH_MINUTIAE {
        rated.sort_by_key(|&(quality, _)| Reverse(quality));
        rated.truncate(DEFAULT_BOZORTH_MINUTIAE);
    }
    Ok(rated.into_iter().map(|(_, minutia)| minutia).collect())
}
