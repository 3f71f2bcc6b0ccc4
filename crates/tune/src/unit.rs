//! The sources that a tuned one replaces, joined into an object for each set of defines.

use std::{collections::BTreeMap, sync::Arc};

use ipusim_profile::{Counts, Place};
use ipusim_program::{
    Binding, Define, Defines, Definition, Mentions, Object, SectionKind, Segment, Site, merge,
};
use ipusim_run::{Build, Case, Error, Loaded, Source, builds, objects, refusal};

use crate::code::{Code, Location};

/// The value of each name that a build is given.
pub type Given = BTreeMap<String, String>;

pub struct Unit {
    pub object: Object,
    pub given: Given,
    /// The names of its sources.
    pub sources: Vec<String>,
    pub mentions: Vec<Mentions>,
    pub code: Code,
    /// For each section, the `#define`s of the source that it came from.
    histories: Vec<Arc<[Define]>>,
}

fn given(build: &Build) -> Given {
    build.defines.iter().cloned().collect()
}

/// As on the command line, a source replaces the top level's, or every step's if none uses those.
fn uses_top_level(case: &Case) -> bool {
    case.steps.is_empty() || case.steps.iter().any(|step| step.sources.is_empty())
}

fn is_replaced(case: &Case, build: &Build) -> bool {
    !uses_top_level(case) || build.sources == case.build.sources
}

pub fn with_source(case: &Case, name: &str, text: &str) -> Case {
    let mut changed = case.clone();
    changed.build.sources = vec![Source::Text { name: name.into(), text: text.into() }];
    if !uses_top_level(case) {
        changed.steps.iter_mut().for_each(|step| step.sources.clear());
    }
    changed
}

/// An object, and the addresses that the copies of each of its sections got.
struct Placed {
    source: Option<Source>,
    object: Object,
    addresses: Vec<Vec<u32>>,
}

pub fn read(loaded: &Loaded, counts: &Counts) -> Result<Vec<Unit>, Error> {
    let mut segments: Vec<&Segment> = loaded.linked().segments().iter().collect();
    let mut units: Vec<(Given, Vec<Placed>)> = Vec::new();
    for build in builds(&loaded.case) {
        let given = given(&build);
        let is_replaced = is_replaced(&loaded.case, &build);
        if is_replaced && units.iter().all(|(other, _)| *other != given) {
            units.push((given.clone(), Vec::new()));
        }
        let mut unit = units.iter_mut().find(|(other, _)| is_replaced && *other == given);
        for (number, object) in objects(&build)?.into_iter().enumerate() {
            // The linker keeps sections of one name in their order.
            let place = |section: &ipusim_program::Section| {
                let is_same = |it: &&Segment| {
                    it.name() == section.name && it.bytes().len() == section.bytes.len()
                };
                let index =
                    segments.iter().position(is_same).filter(|_| section.kind == SectionKind::Code);
                Vec::from_iter(index.map(|index| segments.remove(index).address()))
            };
            let addresses: Vec<Vec<u32>> = object.sections.iter().map(place).collect();
            let source = build.sources.get(number).cloned();
            let Some((_, placed)) = &mut unit else { continue };
            match placed.iter_mut().find(|it| it.source == source && it.object.name == object.name)
            {
                Some(known) => known
                    .addresses
                    .iter_mut()
                    .zip(addresses)
                    .for_each(|(all, more)| all.extend(more)),
                None => placed.push(Placed { source, object, addresses }),
            }
        }
    }
    units.into_iter().map(|(given, placed)| Unit::join(loaded, given, placed, counts)).collect()
}

impl Unit {
    fn join(
        loaded: &Loaded,
        given: Given,
        placed: Vec<Placed>,
        counts: &Counts,
    ) -> Result<Self, Error> {
        let (objects, addresses): (Vec<_>, Vec<_>) =
            placed.into_iter().map(|it| (it.object, it.addresses)).unzip();
        let mut object = merge(&objects).map_err(|clash| {
            let message =
                format!("the steps' sources cannot be joined into one: {}", clash.message);
            refusal(message, "tune each of them with a case of its own")
        })?;
        // A private constant has done its work, and would only clutter the source.
        for symbol in
            object.symbols.iter_mut().filter(|it| matches!(it.definition, Definition::Absolute(_)))
        {
            if symbol.binding == Binding::Local {
                symbol.binding = Binding::Anonymous;
            }
        }
        (object.name, object.arch) = ("the program".into(), loaded.linked().arch());
        let history = |it: &Object| vec![Arc::clone(&it.defines); it.sections.len()];
        Ok(Self {
            code: Code::read(&object, &addresses.concat(), counts),
            sources: objects.iter().map(|it| it.name.clone()).collect(),
            mentions: objects.iter().map(|it| it.mentions.clone()).collect(),
            histories: objects.iter().flat_map(history).collect(),
            object,
            given,
        })
    }

    pub fn site(&self, (section, offset): Location) -> Option<&Site> {
        Some(&self.object.sections[section].origin_at(offset)?.site)
    }

    pub fn defines(&self, (section, offset): Location) -> Option<Defines> {
        let epoch = self.object.sections[section].origin_at(offset)?.epoch;
        Some(Defines { history: Arc::clone(&self.histories[section]), epoch })
    }

    /// `name` or `name+8`.
    pub fn label(&self, at: Location) -> String {
        let named = self.object.symbols.iter().filter(|it| it.binding > Binding::Anonymous);
        let before = named.filter_map(|symbol| match symbol.definition {
            Definition::InSection { section, offset } if section == at.0 && offset <= at.1 => {
                Some((offset, symbol.binding, &symbol.name))
            }
            _ => None,
        });
        match before.max().map_or((0, &self.object.sections[at.0].name), |it| (it.0, it.2)) {
            (offset, name) if offset == at.1 => name.clone(),
            (offset, name) => format!("{name}+{}", at.1 - offset),
        }
    }

    pub fn place(&self, at: Location) -> Place {
        Place::new(self.label(at), self.site(at))
    }
}
