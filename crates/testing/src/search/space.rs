//! All that a case allows, and how a trial becomes one instance of it.

use ipusim_run::{
    Build, Case, Domain, Error, Expectation, Options, Params, Program, Status, Template, aim,
    builds, has_reference, is_ruled_out, linked, randomness, show_params,
};

use super::{
    Obstacle, Values, Versions,
    contents::{Contents, Edit},
    placement::Placement,
    sizes::Ladder,
};

/// Buffers of less than this many bytes in all are taken to fit, without a look.
const SURELY_FITS: usize = 64 << 10;

/// A recipe for an instance. The default is the case as it stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Trial {
    pub params: Params,
    /// By buffer. Those that are left out have their own.
    pub(super) contents: Vec<Contents>,
    pub(super) edits: Vec<Edit>,
    pub(super) placement: Placement,
    pub(super) leftovers: Option<u64>,
    /// Leaves the sanitizers off unless it fails without them, which makes a large size affordable.
    pub(super) is_swift: bool,
    /// Leaves comparisons unrecorded, which is quicker.
    pub(super) is_untraced: bool,
}

impl Trial {
    /// What sets it apart from the case at the same parameters, in words.
    pub fn circumstances(&self, case: &Case) -> Vec<String> {
        let name = |buffer: usize| format!("`{}`", case.buffers[buffer].name);
        let contents = self.contents.iter().zip(&case.buffers).enumerate();
        let contents =
            contents.filter_map(|(at, (it, buffer))| it.describe(&name(at), &buffer.data));
        let mut edits: Vec<_> =
            self.edits.iter().filter_map(|it| it.describe(&case.buffers[it.buffer])).collect();
        edits.sort();
        edits.dedup();
        let leftovers = self.leftovers.map(|_| "leftovers in registers and memory".into());
        contents.chain(edits).chain(self.placement.describe(&name)).chain(leftovers).collect()
    }
}

/// A trial made real.
pub(crate) struct Instance {
    /// Each version's program, and the case with its sources.
    pub versions: Vec<(Program, Case)>,
    /// Whether the buffers hold what the case says. If not, only references know what to expect.
    pub has_own_inputs: bool,
}

impl Instance {
    pub(super) fn bytes(&self) -> usize {
        bytes(&self.versions[0].1)
    }

    pub(super) fn last_program(&self) -> (Vec<Build>, Program) {
        let (program, case) = &self.versions[self.versions.len() - 1];
        (builds(case), program.clone())
    }
}

pub(crate) struct Space<'a> {
    template: &'a Template,
    versions: &'a Versions,
    pub base: Case,
    /// By buffer, whether its contents may change. At first those that are `random`.
    pub varied: Vec<bool>,
    /// Whether infinities and NaNs are left out, even where any bits are allowed.
    pub is_finite: bool,
    /// Whether outputs are held against a reference, which does not flush denormals as a tile does.
    pub has_model: bool,
    /// Whether many trials leave the contents alone, for expectations that hold for those only.
    pub keeps_own_contents: bool,
    /// By parameter, whether a larger value makes a run cost more.
    pub(super) heavy: Vec<bool>,
    /// By parameter, about how many values it has.
    pub(super) widths: Vec<u64>,
}

impl<'a> Space<'a> {
    pub fn new(template: &'a Template, versions: &'a Versions) -> Result<Self, Error> {
        let base = base_case(template)?;
        let varied = base.buffers.iter().map(|it| randomness(it).is_some()).collect();
        let (is_finite, has_model, keeps_own_contents, heavy, widths) = Default::default();
        let mut space = Self {
            template,
            versions,
            base,
            varied,
            is_finite,
            has_model,
            keeps_own_contents,
            heavy,
            widths,
        };
        space.heavy = (0..space.base.params.len()).map(|it| space.is_heavy(it)).collect();
        let width = |at| space.domain(&space.base.params, at).map_or(0, |it| it.last_index());
        space.widths = (0..space.base.params.len()).map(width).collect();
        Ok(space)
    }

    /// Asks `pick` for each parameter that is free, by its position. Also says whether the
    /// combination meets the requirements.
    pub(super) fn choose(&self, mut pick: impl FnMut(usize, &Domain) -> i64) -> (Params, bool) {
        let mut params = self.base.params.clone();
        let result = self.template.choose(&mut |name, domain| {
            let Some(at) = params.iter().position(|it| it.0 == name) else {
                return domain.default_value();
            };
            params[at].1 = domain.nearest(pick(at, domain));
            params[at].1
        });
        (params, result.err().is_none_or(|it| !is_ruled_out(&it)))
    }

    /// `params` with some changed, each as near as its domain allows.
    pub(super) fn changed(&self, params: &Params, changes: &[(usize, i64)]) -> (Params, bool) {
        self.choose(|at, _| changes.iter().find(|it| it.0 == at).map_or(params[at].1, |it| it.1))
    }

    /// The domain of a parameter beside the others. One that the user has set has none.
    pub(super) fn domain(&self, params: &Params, position: usize) -> Option<Domain> {
        let mut found = None;
        self.choose(|at, domain| {
            if at == position {
                found = Some(domain.clone());
            }
            params[at].1
        });
        found
    }

    fn sketch(&self, params: &Params) -> Result<Case, Error> {
        let names: Vec<&str> = self.base.buffers.iter().map(|it| it.name.as_str()).collect();
        self.template.sketch(params, &names)
    }

    fn is_heavy(&self, position: usize) -> bool {
        let Some(domain) = self.domain(&self.base.params, position) else { return false };
        let cycles = |case: &Case, limit| {
            let mut options = Options::default();
            (options.max_cycles, options.tiles) = (Some(limit), Some(1));
            let (program, case) = self.versions.of(case).ok()?.swap_remove(0);
            let report = program.run(&case, &options).ok()?;
            (report.status != Status::CycleLimit).then_some(report.cycles)
        };
        let usual = cycles(&self.base, 1 << 22).unwrap_or(0);
        let is_alike = |value| {
            let (params, _) = self.changed(&self.base.params, &[(position, value)]);
            self.template.draft(&params).is_ok_and(|case| {
                bytes(&case) == bytes(&self.base) && cycles(&case, 8 * usual + 50_000).is_some()
            })
        };
        domain.last_index() > 0 && ![0, u64::MAX].into_iter().all(|it| is_alike(domain.nth(it)))
    }

    fn fits(&self, params: &Params) -> bool {
        let has_room = |case: Case| {
            let fits = |(program, case): &(Program, Case)| aim(program, case, &[]).is_some();
            bytes(&case) < SURELY_FITS
                || self.versions.of(&case).map_or(true, |it| it.iter().all(fits))
        };
        self.sketch(params).map_or_else(|error| !is_ruled_out(&error), has_room)
    }

    /// Makes a trial that is too large as large as fits, by lowering its largest size.
    pub(super) fn fit(&self, mut trial: Trial) -> Trial {
        let sizes = (0..trial.params.len()).filter(|&it| self.heavy[it]);
        let largest = sizes.max_by_key(|&it| trial.params[it].1.unsigned_abs());
        let Some(position) = largest.filter(|_| !self.fits(&trial.params)) else { return trial };
        let Some(domain) = self.domain(&trial.params, position) else { return trial };
        let ladder = Ladder::new(&domain, trial.params[position].1);
        let at = |rung| self.changed(&trial.params, &[(position, ladder.value(rung))]).0;
        let (mut low, mut high) = (0, ladder.top);
        while low + 1 < high {
            let middle = low.midpoint(high);
            *if self.fits(&at(middle)) { &mut low } else { &mut high } = middle;
        }
        trial.params = at(low);
        trial
    }

    pub(super) fn instance(&self, trial: &Trial) -> Result<Instance, Obstacle> {
        let replaced =
            self.base.buffers.iter().zip(&trial.contents).filter(|it| *it.1 != Contents::Own);
        let undrawn: Vec<&str> = replaced.map(|it| it.0.name.as_str()).collect();
        let refused = |error| match Obstacle::from(error) {
            Obstacle::Fatal(error) => Obstacle::Refused(error),
            other => other,
        };
        let mut case = match trial.params == self.base.params {
            true => self.base.clone(),
            false => self.template.sketch(&trial.params, &undrawn).map_err(refused)?,
        };
        let has_own_inputs = undrawn.is_empty() && trial.edits.is_empty();
        for (index, buffer) in case.buffers.iter_mut().enumerate() {
            let contents = trial.contents.get(index).unwrap_or(&Contents::Own);
            let edits: Vec<&Edit> = trial.edits.iter().filter(|it| it.buffer == index).collect();
            if *contents != Contents::Own || !edits.is_empty() {
                buffer.data =
                    Values::new(buffer, self.is_finite, self.has_model).make(contents, &edits);
                buffer.initialised = true;
            }
        }
        case.leftovers_seed = trial.leftovers.or(case.leftovers_seed);
        // Only a case that states it is sure to be laid out with room for it.
        case.overread = Some(ipusim_run::overread(&case));
        case.placement_seed = trial.placement.seed.or(case.placement_seed);
        let mut versions = self.versions.of(&case)?;
        let longest = versions.iter().max_by_key(|it| linked(&it.0).free_address());
        if let Some(aimed) = longest.and_then(|(program, case)| trial.placement.aim(program, case))
        {
            for (_, case) in &mut versions {
                (case.buffers, case.placement_seed) = (aimed.buffers.clone(), None);
            }
        }
        Ok(Instance { versions, has_own_inputs })
    }

    /// The instance of a trial that has run before.
    pub fn again(&self, trial: &Trial) -> Result<Instance, Error> {
        self.instance(trial).map_err(|obstacle| match obstacle {
            Obstacle::Refused(error) | Obstacle::Fatal(error) => error,
            Obstacle::RuledOut => Error::new("the case has changed during the search"),
        })
    }

    /// Whether the case expects values that hold for its own inputs alone.
    pub fn has_fixed_expectations(&self) -> bool {
        expectations(&self.base).any(|it| !has_reference(it))
    }

    /// Whether some parameter changes how long a run takes.
    pub fn has_sizes(&self) -> bool {
        self.heavy.contains(&true)
    }

    pub fn has_references(&self) -> bool {
        expectations(&self.base).any(has_reference)
    }
}

/// A draft at the default parameters or, if those are ruled out, at the first that are not.
pub fn base_case(template: &Template) -> Result<Case, Error> {
    match template.draft(&[]) {
        Err(error) if is_ruled_out(&error) => {
            template.combinations()?.list.iter().find_map(|it| template.draft(it).ok()).ok_or(error)
        }
        base => base,
    }
}

/// An error that says which combination it came from.
pub(crate) fn note_on(error: &Error, params: &Params) -> Error {
    let mut errors = error.as_ref().clone();
    let note = (!params.is_empty()).then(|| format!("with {}", show_params(params)));
    errors.0.iter_mut().for_each(|it| it.notes.extend(note.clone()));
    errors.into()
}

fn expectations(case: &Case) -> impl Iterator<Item = &Expectation> {
    case.steps.iter().flat_map(|it| &it.expect).chain(&case.expect)
}

fn bytes(case: &Case) -> usize {
    case.buffers.iter().map(|it| it.data.bytes().len()).sum()
}
