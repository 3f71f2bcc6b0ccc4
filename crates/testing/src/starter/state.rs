//! Learns what an entry takes from its vertex state, by following its code.
//!
//! Each register carries what it is known to hold: the state's address, a field, or what a field
//! points to. A field that is used as an address is a pointer, and the first float instruction to
//! touch what it points to gives its type.

use std::collections::{BTreeMap, HashMap};

use ipusim_isa::{
    Instruction, LaneType, Lanes, Mode, OperandKind, OperandRole, Operation, Register, Transfer,
    csr,
};
use ipusim_program::{Program, Site};

/// A pipelined loop uses in its second pass what it loaded in its first.
const PASSES: u8 = 2;

#[derive(Default)]
pub struct StateUse {
    /// By offset in bytes.
    pub fields: BTreeMap<u32, FieldUse>,
    /// Whether a worker asks for its own number.
    pub reads_worker_id: bool,
}

#[derive(Default)]
pub struct FieldUse {
    pub bytes: u32,
    /// The first load of it.
    pub site: Option<Site>,
    /// Whether it goes to the floating-point registers.
    pub is_float: bool,
    /// Of the field itself, or of what it points to.
    pub lanes: Option<LaneType>,
    pub is_loaded_through: bool,
    pub is_stored_through: bool,
    pub needs_interleaved: bool,
}

#[derive(Clone, Copy, Default)]
enum Held {
    #[default]
    Unknown,
    Constant(u32),
    /// The state's address plus this.
    State(u32),
    /// The field at this offset, plus anything.
    Field(u32),
    /// A 16-bit field times 16, as a scaled pointer is unpacked.
    Scaled(u32),
    /// The fields that `tapack` was given.
    Packed([Option<u32>; 3]),
    /// Loaded through this field.
    Element(u32),
    Computed(LaneType),
}

type Holdings = [Held; 32];

impl StateUse {
    pub fn of(program: &Program, entry: u32) -> Self {
        let base = match program.mode_at(entry) {
            Some(Mode::Supervisor) => Register::M(0),
            _ => Register::VERTEX_BASE,
        };
        let (mut found, mut visits) = (Self::default(), HashMap::new());
        let mut pending = vec![(entry, starting_with(base, 0))];
        while let Some((pc, before)) = pending.pop() {
            let passes = visits.entry(pc).or_insert(0);
            let Some(main) = instruction_at(program, pc).filter(|_| *passes < PASSES) else {
                continue;
            };
            *passes += 1;
            let aux = instruction_at(program, pc + 4).filter(|_| main.is_bundled());
            let (mut after, next) = (before, pc + if aux.is_some() { 8 } else { 4 });
            for instruction in [main].into_iter().chain(aux) {
                found.follow(instruction, program.site_at(pc), &before, &mut after);
            }
            let operand = |position| held(main, position, &before);
            let target = match main.operation().attributes().transfer {
                Some(Transfer::Jump) => operand(0),
                Some(Transfer::Branch | Transfer::Call) => operand(1),
                _ => Held::Unknown,
            };
            if let Held::Constant(target) = target {
                pending.push((target, after));
            }
            if let Operation::Run | Operation::Runall = main.operation()
                && let (Held::Constant(code), Held::State(offset)) = (operand(0), operand(1))
            {
                pending.push((code, starting_with(Register::VERTEX_BASE, offset)));
            }
            pending.extend((!main.operation().never_falls_through()).then_some((next, after)));
        }
        found
    }

    fn follow(
        &mut self,
        it: Instruction,
        site: Option<&Site>,
        before: &Holdings,
        after: &mut Holdings,
    ) {
        let (operation, attributes) = (it.operation(), it.operation().attributes());
        self.reads_worker_id |= operation == Operation::Get && it.csr() == Some(csr::WSR);
        for register in it.reads().iter() {
            if let Held::Element(field) | Held::Field(field) = before[register.index()] {
                self.learn_lanes(field, it.lanes_read_from(register));
            }
        }
        let operand = |position| held(it, position, before);
        let result = match operation {
            Operation::Setzi => operand(1),
            Operation::Add => sum(operand(1), operand(2)),
            Operation::Or if matches!(operand(2), Held::Constant(0)) => operand(1),
            // `run` takes the state's address less that of memory.
            Operation::Sub if matches!(operand(1), Held::State(_) | Held::Field(_)) => operand(1),
            Operation::Shl => match (operand(1), operand(2)) {
                (Held::Field(at), Held::Constant(4)) if self.fields[&at].bytes == 2 => {
                    Held::Scaled(at)
                }
                _ => Held::Unknown,
            },
            Operation::Tapack => Held::Packed([1, 2, 3].map(|at| self.pointer(operand(at)))),
            _ if attributes.loads > 0 || attributes.stores => {
                return self.access(it, site, before, after);
            }
            _ => attributes.gives.map_or(Held::Unknown, |lanes| Held::Computed(lanes.of)),
        };
        it.writes().iter().for_each(|register| after[register.index()] = result);
    }

    fn access(
        &mut self,
        it: Instruction,
        site: Option<&Site>,
        before: &Holdings,
        after: &mut Holdings,
    ) {
        let (attributes, operands) = (it.operation().attributes(), it.form.operands);
        let named = |name| operands.iter().position(|operand| operand.name == name);
        let value = |name| named(name).map_or(Held::Constant(0), |at| held(it, at, before));
        let address = sum(value("base"), value("delta"));
        let pointers = match value("addresses") {
            Held::Packed(pointers) => pointers,
            _ => [self.pointer(address); 3],
        };
        let outputs = operands.iter().filter(|operand| operand.role == OperandRole::Out);
        let outputs: Vec<Register> =
            outputs.flat_map(|out| out.registers(it.word).iter()).collect();
        outputs.iter().for_each(|register| after[register.index()] = Held::Unknown);

        let bytes = item_bytes(it.operation());
        if let (Held::State(start), Held::Constant(index)) = (address, value("offset"))
            && attributes.plain_access
        {
            for (word, register) in (0..).zip(&outputs) {
                let offset = start.wrapping_add(index.wrapping_mul(bytes)).wrapping_add(4 * word);
                self.fields.entry(offset).or_insert_with(|| FieldUse {
                    bytes: bytes.min(4),
                    site: site.cloned(),
                    is_float: matches!(register, Register::A(_)),
                    ..FieldUse::default()
                });
                after[register.index()] = Held::Field(offset);
            }
        }
        for (number, register) in outputs.iter().enumerate() {
            let Some(at) = pointers[number * attributes.loads / outputs.len()] else { continue };
            let field = self.fields.entry(at).or_default();
            field.is_loaded_through = true;
            field.needs_interleaved |= bytes == 16;
            let integer = [LaneType::U8, LaneType::U16, LaneType::U32][bytes.min(4) as usize / 2];
            field.lanes = field.lanes.or(matches!(register, Register::M(_)).then_some(integer));
            after[register.index()] = Held::Element(at);
        }
        if let Some(at) = pointers[2].filter(|_| attributes.stores) {
            let lanes = match value("x") {
                Held::Computed(lanes) => Some(lanes),
                Held::Element(source) => self.fields[&source].lanes,
                _ => None,
            };
            let field = self.fields.entry(at).or_default();
            (field.is_stored_through, field.lanes) = (true, field.lanes.or(lanes));
        }
    }

    fn pointer(&self, address: Held) -> Option<u32> {
        match address {
            Held::Field(at) if self.fields[&at].bytes == 4 => Some(at),
            Held::Scaled(at) => Some(at),
            _ => None,
        }
    }

    fn learn_lanes(&mut self, field: u32, lanes: Option<Lanes>) {
        let known = &mut self.fields.entry(field).or_default().lanes;
        *known = known.or(lanes.map(|it| it.of));
    }
}

fn starting_with(base: Register, offset: u32) -> Holdings {
    let mut holdings = Holdings::default();
    holdings[Register::MZERO.index()] = Held::Constant(0);
    holdings[base.index()] = Held::State(offset);
    holdings
}

fn instruction_at(program: &Program, address: u32) -> Option<Instruction> {
    let segment = program.segment_at(address)?;
    let bytes = segment.bytes()[(address - segment.address()) as usize..].first_chunk()?;
    Instruction::decode(u32::from_le_bytes(*bytes))
}

fn held(instruction: Instruction, position: usize, holdings: &Holdings) -> Held {
    let (kind, value) = (instruction.form.operands[position].kind, instruction.operand(position));
    match kind.first_register(value) {
        Some(Register::MZERO) => Held::Constant(0),
        Some(register) => holdings[register.index()],
        None if kind == OperandKind::Target => Held::Constant(4 * value as u32),
        None => Held::Constant(value as u32),
    }
}

/// Of two fields, the first is taken for the pointer and the second for an offset.
fn sum(x: Held, y: Held) -> Held {
    match (x, y) {
        (Held::State(offset), Held::Constant(more))
        | (Held::Constant(more), Held::State(offset)) => Held::State(offset.wrapping_add(more)),
        (Held::Constant(x), Held::Constant(y)) => Held::Constant(x.wrapping_add(y)),
        (Held::Field(_), _) => x,
        (_, Held::Field(_)) => y,
        (Held::Scaled(_), _) => x,
        (Held::Constant(_), Held::Scaled(_)) => y,
        _ => Held::Unknown,
    }
}

/// The widest that the mnemonic names, as in `ldz16step`.
fn item_bytes(operation: Operation) -> u32 {
    let widths = [("128", 16), ("64", 8), ("32", 4), ("16", 2)];
    widths.iter().find(|(bits, _)| operation.mnemonic().contains(bits)).map_or(1, |it| it.1)
}
