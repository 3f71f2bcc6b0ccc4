//! Pieces of plain text that every front end shows.

use ipusim_isa::{Instruction, Mode, OperandKind, Register, Registers, csr::Csr, memory};
use ipusim_program::Site;
use ipusim_run::{Array, DType};
use ipusim_tile::{Context, ContextState, Direction, Turn};

use crate::{
    PrintFormat, Session, StopReason,
    expression::{is_in_word, register_group},
    text::file_and_line,
};

/// The names that the source gives to registers at one spot, most recent first.
pub(crate) struct Aliases(Vec<(String, Register, usize)>);

impl Aliases {
    /// The name of this register alone, or else of a group that starts with it.
    pub fn of(&self, register: Register) -> Option<String> {
        let starting = self.0.iter().filter(|(_, first, _)| *first == register);
        starting
            .min_by_key(|(_, _, count)| *count)
            .map(|(name, _, count)| match count {
                1 => format!("${name}"),
                _ => format!("${name}[0]"),
            })
            .or_else(|| {
                self.0.iter().find_map(|(name, first, count)| {
                    let lane =
                        register.index().checked_sub(first.index()).filter(|it| it < count)?;
                    Some(format!("${name}[{lane}]"))
                })
            })
    }

    /// `$m3 ($count)`, or just `$m3`.
    pub fn label(&self, register: Register) -> String {
        self.of(register).map_or(register.to_string(), |alias| format!("{register} ({alias})"))
    }
}

impl Session {
    /// Where several names stand for one register, those used on nearby lines come first.
    pub(crate) fn aliases(&self, context: Context) -> Aliases {
        const NEARBY: u32 = 64;
        let (program, pc) = (self.program(), self.scope_of(context).pc);
        let Some(defines) = program.defines_at(pc) else { return Aliases(Vec::new()) };
        let named = defines.registers().into_iter().rev().filter_map(|(name, text)| {
            register_group(&text).map(|(first, count)| (name.to_owned(), first, count))
        });
        let around = (0..NEARBY).flat_map(|step| [pc + 4 * step, pc.wrapping_sub(4 * step + 4)]);
        let sites = around.filter_map(|address| program.site_at(address));
        let lines = sites.filter_map(|Site { span, .. }| span.file().line(span.line()));
        let words: Vec<_> = lines.flat_map(|line| line.split(|c| !is_in_word(c))).collect();
        let mut aliases: Vec<_> = named.collect();
        aliases.sort_by_cached_key(|(name, ..)| {
            words.iter().position(|it| it == name).unwrap_or(usize::MAX)
        });
        Aliases(aliases)
    }

    /// `out+16` or `.Lloop+4`, if the address is in anything that has a name.
    pub(crate) fn symbolic(&self, address: u32) -> Option<String> {
        let buffer = self.loaded().map.buffers.iter().find(|it| it.range.contains(&address));
        let symbol = || self.program().symbol_before(address).map(|it| (it.title(), it.address));
        let (name, start) =
            buffer.map(|it| (it.name.as_str().into(), it.range.start)).or_else(symbol)?;
        Some(if address == start { name.into() } else { format!("{name}+{}", address - start) })
    }

    /// `0x4c010 <.Lloop+4>`.
    pub(crate) fn labelled(&self, address: u32) -> String {
        let name = self.symbolic(address).map_or(String::new(), |name| format!(" <{name}>"));
        format!("{address:#x}{name}")
    }

    /// The text of each word of an issue group, which is empty outside memory.
    pub(crate) fn disassemble(&self, address: u32) -> Vec<String> {
        let word = self.tile().read(address, 4).and_then(|bytes| bytes.try_into().ok());
        let mode = self.program().mode_at(address).unwrap_or(Mode::Worker);
        let text = |instruction| self.instruction(instruction, mode);
        match self.tile().group_at(address).as_deref() {
            Ok(&[main, aux]) => {
                vec![format!("{{ {} ;", text(main)), format!("{} }}", text(aux))]
            }
            Ok(&[solo]) => vec![text(solo)],
            _ => word
                .map(|word| format!(".word {:#010x}", u32::from_le_bytes(word)))
                .into_iter()
                .collect(),
        }
    }

    /// With the name of any label or control register that it gives by number.
    fn instruction(&self, instruction: Instruction, mode: Mode) -> String {
        let name = instruction.form.operands.iter().find_map(|operand| {
            let value = operand.extract(instruction.word) as u32;
            match operand.kind {
                OperandKind::Target => self.symbolic(4 * value),
                OperandKind::Csr => Csr::by_index(self.tile().arch(), mode, instruction.csr()?)
                    .map(|csr| format!("${}", csr.name)),
                _ => None,
            }
        });
        name.map_or_else(|| instruction.to_string(), |name| format!("{instruction} <{name}>"))
    }

    /// `softmax.S:103`, or the address if there is no source.
    pub(crate) fn line_at(&self, address: u32) -> String {
        self.program().site_at(address).map_or_else(|| self.labelled(address), file_and_line)
    }

    /// Where a context is; nothing if it has never run.
    pub(crate) fn whereabouts(&self, context: Context) -> String {
        let frame = self.frames(context).swap_remove(0);
        match frame.site {
            _ if frame.pc == 0 => String::new(),
            Some(site) => file_and_line(&site),
            None => format!("{:#x}", frame.pc),
        }
    }

    pub(crate) fn activity(&self, context: Context) -> &'static str {
        let tile = self.tile();
        match tile.state(context) {
            ContextState::Running => "running",
            ContextState::Syncing => "in sync",
            ContextState::Idle if tile.issue_groups(context) == 0 => "idle",
            ContextState::Idle if context == Context::SUPERVISOR => "returned",
            ContextState::Idle => "exited",
        }
    }

    /// `worker 3 at softmax.S:186, cycle 512`.
    pub(crate) fn describe_turn(&self, Turn { context, cycle, pc }: Turn) -> String {
        format!("{context} at {}, cycle {cycle}", self.line_at(pc))
    }

    /// What there is to say about a stop beyond where it is. It may have colours.
    pub(crate) fn details(&self, stop: &StopReason) -> Vec<String> {
        let rendered = |finding: &ipusim_run::Finding| finding.render(true);
        match stop {
            StopReason::Breakpoint { id, problem: Some(problem) } => {
                vec![format!("The condition of breakpoint {id} failed: {problem}")]
            }
            StopReason::Watchpoint { id, text, turn, direction, old, new } => {
                let (verb, what) = match direction {
                    Direction::Load => ("read", PrintFormat::default().array(new)),
                    Direction::Store => ("written", describe_change(old, new)),
                };
                vec![format!(
                    "Watchpoint {id}: {text} {verb} by {}: {what}",
                    self.describe_turn(*turn)
                )]
            }
            StopReason::Exception(findings)
            | StopReason::CycleLimit(findings)
            | StopReason::Findings(findings) => findings.iter().map(rendered).collect(),
            StopReason::Finished(report) => (report.findings.iter().map(rendered))
                .chain(report.mismatches.iter().map(ToString::to_string))
                .chain([format!(
                    "The program finished after {} cycles: {}.",
                    report.cycles, report.status
                )])
                .chain(
                    report
                        .mismatches
                        .first()
                        .map(|_| "`culprit` goes to the store of the first wrong element.".into()),
                )
                .collect(),
            StopReason::Culprit(text) => vec![text.clone()],
            _ => Vec::new(),
        }
    }
}

/// The registers that a context can write.
pub(crate) fn registers_of(context: Context) -> impl Iterator<Item = Register> {
    let has = move |it: &Register| context != Context::SUPERVISOR || matches!(it, Register::M(_));
    Registers::WRITABLE.iter().filter(has)
}

/// A register at a glance: an address or an aux register in hexadecimal, anything else in decimal.
pub(crate) fn brief(register: Register, bits: u32) -> String {
    match register {
        Register::M(_) if !memory::contains(bits) => (bits as i32).to_string(),
        _ => format!("{bits:#x}"),
    }
}

/// A word as two halves.
pub(crate) fn halves(bits: u32) -> String {
    let lanes = Array::from_bits(DType::F16, [bits, bits >> 16].map(u64::from));
    PrintFormat::default().array(&lanes)
}

/// `INV 1, DIV0 0`. Empty if the register is all one field.
pub(crate) fn fields(csr: &Csr, value: u32) -> String {
    let named = csr.fields.iter().filter(|field| !["VALUE", "ADDR"].contains(&field.name));
    named.map(|field| format!("{} {}", field.name, field.of(value))).collect::<Vec<_>>().join(", ")
}

/// `1 -> 2`, or the same for each element that differs. What looks like an address or a bit pattern
/// is in hexadecimal.
pub(crate) fn describe_change(old: &Array, new: &Array) -> String {
    const MOST: usize = 8;
    let is_pattern = |bits: u64| match new.dtype() {
        DType::I32 => memory::contains(bits as u32),
        dtype => matches!(dtype, DType::U32 | DType::U64) && bits > 0xffff,
    };
    let format = if old.bits().chain(new.bits()).any(is_pattern) {
        PrintFormat::HEX
    } else {
        PrintFormat::default()
    };
    if old == new {
        return if new.len() > MOST {
            "unchanged".into()
        } else {
            format!("still {}", format.array(new))
        };
    } else if new.len() <= 4 {
        return format!("{} -> {}", format.array(old), format.array(new));
    }
    let index = |mut flat: usize| {
        let inner_first = new.shape().iter().rev().map(|axis| {
            let index = flat % axis;
            flat /= axis;
            index
        });
        inner_first.collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
    };
    let show = |bits| format.element(new.dtype(), bits);
    let differing = old.bits().zip(new.bits()).enumerate().filter(|(_, (old, new))| old != new);
    let changes =
        differing.map(|(at, (old, new))| format!("{:?} {} -> {}", index(at), show(old), show(new)));
    changes.take(MOST).collect::<Vec<_>>().join(", ")
}
