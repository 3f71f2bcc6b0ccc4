//! Arrays in files of any supported format. A size is checked before the data is read.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use ipusim_program::{Error, Refusal};

use crate::{
    Array, DType,
    array::element_count,
    bounded::read_exactly,
    member::{WantedMember, choose_member},
    npy, safetensors,
    stored::{StoredLayout, StoredType},
};

const MAX_FILE_BYTES: usize = 1 << 30;

type Stored = (StoredLayout, Vec<u8>);

/// An array to read.
pub struct Request<'a> {
    pub path: &'a Path,
    /// Which array of an archive; not needed if it holds only one.
    pub member: Option<&'a str>,
    /// The member to take if none is asked for and the archive has one of this name.
    pub default_member: Option<&'a str>,
    /// The type to convert to.
    pub dtype: Option<DType>,
    /// The room for the converted array, in bytes.
    pub room: usize,
}

impl<'a> Request<'a> {
    pub fn new(path: &'a Path) -> Self {
        let room = MAX_FILE_BYTES;
        Self { path, member: None, default_member: None, dtype: None, room }
    }

    pub fn read(&self) -> Result<Array, Refusal> {
        self.read_with(|layout, bytes| layout.convert(bytes, self.dtype))
    }

    /// Leaves it to `convert` to make something of the data as it is stored.
    pub fn read_with<T>(
        &self,
        convert: impl FnOnce(&StoredLayout, Vec<u8>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let converted = self.read_any().and_then(|(layout, bytes)| convert(&layout, bytes));
        converted.map_err(|p| p.within(format!("cannot read `{}`", self.path.display())))
    }

    fn read_any(&self) -> Result<Stored, Refusal> {
        let mut file = BufReader::new(File::open(self.path)?);
        let start: Vec<u8> = file.fill_buf()?.iter().take(24).copied().collect();
        let has_extension = |names: &[&str]| {
            self.path.extension().is_some_and(|e| names.iter().any(|n| e.eq_ignore_ascii_case(n)))
        };
        let member = WantedMember { asked: self.member, default: self.default_member };
        if start.starts_with(b"version https://git-lfs") {
            Err(Refusal::new("it is a Git LFS pointer, not the data").help("run `git lfs pull`"))
        } else if has_extension(&["safetensors"]) {
            let layout = safetensors::seek_member(&mut file, member)?;
            self.read_data(&mut file, &layout)
        } else if start.starts_with(b"PK") && !has_extension(&["bin", "raw"]) {
            self.read_npz(file, member)
        } else if self.member.is_some() {
            Err(Refusal::new("only .npz and .safetensors files have members"))
        } else if start.starts_with(npy::MAGIC) {
            self.read_npy(&mut file)
        } else if has_extension(&["bin", "raw"]) {
            self.read_raw(file)
        } else if matches!(start[..], [0x80, 2..=5, ..]) {
            Err(Refusal::new("it is a Python pickle, which is never loaded").help("use `np.save`"))
        } else {
            let what = if start.is_empty() { "it is empty" } else { "it is not an array file" };
            Err(Refusal::new(what).help("the formats are .npy, .npz, .safetensors and raw .bin"))
        }
    }

    fn read_npy(&self, input: &mut impl Read) -> Result<Stored, Refusal> {
        let layout = npy::read_header(input)?;
        let array = self.read_data(input, &layout)?;
        // Reaching the end also makes an archive check the member's checksum.
        if input.read(&mut [0])? > 0 {
            return Err(Refusal::new("more data follows the array that its header describes"));
        }
        Ok(array)
    }

    fn read_npz(&self, file: BufReader<File>, member: WantedMember) -> Result<Stored, Refusal> {
        let damaged = |error| Refusal::new(format!("the archive is damaged: {error}"));
        let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
        let files: Vec<String> = archive.file_names().flatten().map(String::from).collect();
        if files.iter().any(|name| name.ends_with(".pkl")) {
            return Err(Refusal::new("it holds a Python pickle, which is never loaded")
                .help("use `np.save(path, tensor.numpy())`"));
        }
        let names: Vec<&str> = files.iter().map(|f| f.strip_suffix(".npy").unwrap_or(f)).collect();
        let index = choose_member(member, &names)?;
        self.read_npy(&mut archive.by_name(&files[index]).map_err(damaged)?)
    }

    fn read_raw(&self, mut file: BufReader<File>) -> Result<Stored, Refusal> {
        let dtype = self.dtype.ok_or_else(|| {
            Refusal::new("raw data does not say its type").help("add a `dtype`, such as \"f16\"")
        })?;
        let size = usize::try_from(file.get_ref().metadata()?.len()).unwrap_or(usize::MAX);
        if !size.is_multiple_of(dtype.size()) {
            return Err(Refusal::new(format!("its {size} bytes are not whole {dtype} values")));
        }
        self.read_data(
            &mut file,
            &StoredLayout::new(StoredType::Native(dtype), vec![size / dtype.size()]),
        )
    }

    fn read_data(&self, input: &mut impl Read, layout: &StoredLayout) -> Result<Stored, Refusal> {
        let count = element_count(&layout.shape).unwrap_or(usize::MAX);
        let stored = count.saturating_mul(layout.element.size());
        let converted = self.dtype.map_or(stored, |dtype| count.saturating_mul(dtype.size()));
        let room = self.room.min(MAX_FILE_BYTES);
        if converted > room || stored > MAX_FILE_BYTES {
            let shape = &layout.shape;
            return Err(Refusal::new(format!("an array of shape {shape:?} is too large"))
                .help(format!("the limit here is {room} bytes")));
        }
        Ok((layout.clone(), read_exactly(input, stored, "data")?))
    }
}

impl Array {
    /// Reads a `.npy` file, or an `.npz` or `.safetensors` file that holds one array.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Request::new(path.as_ref()).read()?)
    }

    /// Writes a `.npy` file, atomically. Numpy has no 8-bit floats, so those are saved as `u8`.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        ipusim_files::write_parts(
            path.as_ref(),
            &[&npy::header(self.dtype(), self.shape()), self.bytes()],
        )
    }
}

/// Writes what [`stack`](crate::stack) would make of `rows`, without making it.
pub fn write_stacked(rows: &[Array], path: &Path) -> Result<(), Error> {
    let Some(first) = rows.first() else { return Ok(()) };
    let header = npy::header(first.dtype(), &[&[rows.len()], first.shape()].concat());
    let parts: Vec<&[u8]> =
        [&header[..]].into_iter().chain(rows.iter().map(Array::bytes)).collect();
    ipusim_files::write_parts(path, &parts)
}
