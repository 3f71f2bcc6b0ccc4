//! Lays out a case that has `[[tiles]]`, tile by tile.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use ipusim_chip::History;
use ipusim_program::Refusal;
use rayon::prelude::*;

use super::Loaded;
use crate::{Case, Error, Options, Program, exchange};

/// The tiles of a case, each as if it ran alone.
pub(crate) struct Tiles {
    pub ids: Vec<u16>,
    pub members: Vec<Loaded>,
    histories: Mutex<Option<Recording>>,
}

struct Recording {
    max_cycles: Option<u64>,
    is_checked: bool,
    histories: Vec<Arc<History>>,
}

/// Makes a [`Loaded`] one of the tiles of a chip.
#[derive(Clone)]
pub(crate) struct Seat {
    pub tiles: Arc<Tiles>,
    index: usize,
    /// For the run that records what the other tiles do to this one.
    options: Options,
}

impl Seat {
    fn histories(&self, is_checked: bool) -> Result<Vec<Arc<History>>, Error> {
        let mut known = self.tiles.histories.lock().unwrap_or_else(PoisonError::into_inner);
        let max_cycles = self.options.max_cycles;
        let fits = |it: &&Recording| it.max_cycles == max_cycles && it.is_checked >= is_checked;
        if let Some(recording) = known.as_ref().filter(fits) {
            return Ok(recording.histories.clone());
        }
        let options = Options { check: is_checked, strict: false, ..self.options.clone() };
        let histories: Vec<_> =
            exchange::record(&self.tiles, &options)?.into_iter().map(Arc::new).collect();
        Ok(known.insert(Recording { max_cycles, is_checked, histories }).histories.clone())
    }

    pub fn history(&self, is_checked: bool) -> Result<Arc<History>, Error> {
        Ok(self.histories(is_checked)?.swap_remove(self.index))
    }
}

impl Tiles {
    pub fn seated(self: &Arc<Self>, index: usize, options: &Options) -> Loaded {
        let seat = Seat { tiles: Arc::clone(self), index, options: options.clone() };
        Loaded { seat: Some(seat), ..self.members[index].clone() }
    }
}

/// Gives the first tile, through which the others are reached.
pub(super) fn load(program: &Program, case: &Case) -> Result<Loaded, Error> {
    let cases = case.members()?;
    let on_tile = |index: usize| {
        move |error: Error| {
            let mut errors = error.as_ref().clone();
            errors
                .0
                .iter_mut()
                .for_each(|it| it.notes.push(format!("on tile {}", case.tiles[index].id)));
            Error::from(errors)
        }
    };
    // Tiles that have the same build share a program.
    let mut firsts = HashMap::new();
    let builds =
        cases.iter().enumerate().map(|(index, it)| *firsts.entry(&it.build).or_insert(index));
    let builds: Vec<usize> = builds.collect();
    let assemble = |(index, own): (usize, &Case)| {
        let program = || program.for_tile(&case.tiles[index], own).map_err(on_tile(index));
        (builds[index] == index).then(program).transpose()
    };
    let programs: Vec<_> = cases.par_iter().enumerate().map(assemble).collect();
    let programs = programs.into_iter().collect::<Result<Vec<_>, _>>()?;
    let lay_out = |(index, own): (usize, &Case)| {
        let program = programs[builds[index]].as_ref().expect("the first has been assembled");
        Loaded::new(program, own).map_err(on_tile(index))
    };
    let members = cases.iter().enumerate().map(lay_out).collect::<Result<Vec<_>, _>>()?;

    let (mut warnings, mut seen) = (Vec::new(), std::collections::HashSet::new());
    seen.extend(members[0].linked().warnings().iter().map(|it| it.render(false)));
    let all = members.iter().flat_map(|it| it.linked().warnings().iter().chain(&it.warnings));
    warnings.extend(all.filter(|it| seen.insert(it.render(false))).cloned());
    let ids = case.tiles.iter().map(|it| it.id as u16).collect();
    let tiles = Arc::new(Tiles { ids, members, histories: Mutex::default() });
    Ok(Loaded { warnings, ..tiles.seated(0, &Options::default()) })
}

impl Loaded {
    /// Whether the case has `[[tiles]]`. If so, the fields are about one of them. [`run`](Self::run)
    /// runs them all, and a [`RunState`](crate::RunState) replays that one.
    pub fn is_chip(&self) -> bool {
        self.seat.is_some()
    }

    /// The ids of the tiles that a run with these options has.
    pub fn tile_ids(&self, options: &Options) -> Vec<usize> {
        match &self.seat {
            Some(seat) => seat.tiles.ids.iter().map(|&id| id.into()).collect(),
            None => (0..options.tiles.unwrap_or_else(|| self.tiles())).collect(),
        }
    }

    /// Each of the `[[tiles]]`, or else only this.
    pub fn members(&self) -> &[Self] {
        self.seat.as_ref().map_or(std::slice::from_ref(self), |seat| &seat.tiles.members)
    }

    /// One of the [`members`](Self::members), by its id.
    pub fn member(&self, id: usize) -> Option<&Self> {
        let tiles = &self.seat.as_ref()?.tiles;
        Some(&tiles.members[tiles.ids.iter().position(|&it| usize::from(it) == id)?])
    }

    /// What a tool that looks at tile `id` alone is to use, and the tile's number there. Among
    /// `[[tiles]]` that have no tile 0, that stands for the first.
    pub fn select(&self, id: usize, options: &Options) -> Result<(Self, usize), Error> {
        let Some(Seat { tiles, .. }) = &self.seat else { return Ok((self.clone(), id)) };
        let index =
            tiles.ids.iter().position(|&it| usize::from(it) == id).or((id == 0).then_some(0));
        let unknown = || {
            let ids: Vec<_> = tiles.ids.iter().take(12).map(u16::to_string).collect();
            let more = if tiles.ids.len() > ids.len() { " and more" } else { "" };
            Refusal::new(format!("the case has no tile {id}"))
                .help(format!("it has {}{more}", ids.join(", ")))
        };
        Ok((tiles.seated(index.ok_or_else(unknown)?, options), 0))
    }

    /// The inverse of [`select`](Self::select).
    pub fn id_of(&self, number: usize) -> usize {
        self.seat.as_ref().map_or(number, |seat| seat.tiles.ids[seat.index].into())
    }

    /// For each of the `[[tiles]]`, what the others do to it.
    pub fn histories(&self) -> Result<Vec<Arc<History>>, Error> {
        self.seat.as_ref().map_or(Ok(Vec::new()), |seat| seat.histories(false))
    }
}
