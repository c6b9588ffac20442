//! Groups a file's lines with the crate logdrain, at its defaults, and prints each template with its count.

use std::fs::File;
use std::io::{stdout, BufRead, BufReader, BufWriter, Write};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a file")?;
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let miner = logdrain::Miner::builder().build()?;
    let mut line = String::new();
    while file.read_line(&mut line)? > 0 {
        miner.add(line.trim_end());
        line.clear();
    }
    let mut output = BufWriter::new(stdout().lock());
    for cluster in miner.clusters() {
        writeln!(output, "{} {}", cluster.size(), cluster.template())?;
    }
    Ok(output.flush()?)
}
