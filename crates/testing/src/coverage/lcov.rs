//! Coverage as an LCOV tracefile.

use std::path::Path;

use super::{Coverage, FileCoverage, Share};

impl Coverage {
    /// Sources that are not on disk are left out, since `genhtml` would stop at them.
    pub fn lcov(&self) -> String {
        let on_disk = self.files.iter().filter(|(path, _)| path.is_file());
        on_disk.map(|(path, file)| record(path, file)).collect()
    }
}

fn record(path: &Path, file: &FileCoverage) -> String {
    let mut rows = vec!["TN:".to_string(), format!("SF:{}", path.display())];
    let branches: Vec<_> = file.branches.iter().collect();
    for on_one_line in branches.chunk_by(|a, b| a.0.line == b.0.line) {
        for (block, (place, branch)) in on_one_line.iter().enumerate() {
            for (way, count) in branch.ways.iter().enumerate() {
                let count = if branch.ways == [0; 2] { "-".into() } else { count.to_string() };
                rows.push(format!("BRDA:{},{block},{way},{count}", place.line));
            }
        }
    }
    let directions: Share = file.branches.values().flat_map(|it| it.ways).collect();
    rows.push(format!("BRF:{}\nBRH:{}", directions.total, directions.reached));
    rows.extend(file.lines.iter().map(|(line, runs)| format!("DA:{line},{runs}")));
    let lines: Share = file.lines.values().copied().collect();
    rows.push(format!("LF:{}\nLH:{}\nend_of_record\n", lines.total, lines.reached));
    rows.join("\n")
}
