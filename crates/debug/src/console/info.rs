//! The tables of `info`.

use ipusim_isa::{Register, csr::Csr};
use ipusim_run::DType;
use ipusim_tile::{Context, ContextState};

use super::{BOLD, Console, command::Topic};
use crate::{
    PrintFormat, Session, TypedPlace,
    error::{Result, quote, refuse},
    expression::LazyValue,
    place::{Bank, describe_type},
    text::table,
    view::{fields, halves, registers_of},
};

impl Console {
    pub(super) fn info(&self, topic: Topic, rest: &str) -> Result<Vec<String>> {
        let (session, context) = (&self.session, self.session.context());
        match (topic, rest) {
            (Topic::Registers, "") => {
                let pc = format!("$pc is {}", session.labelled(session.tile().pc(context)));
                let listed = (context != Context::SUPERVISOR)
                    .then_some([Register::WORKER_BASE, Register::VERTEX_BASE]);
                let mut registers: Vec<_> =
                    registers_of(context).chain(listed.into_iter().flatten()).collect();
                registers.sort();
                Ok(register_table(session, &registers).into_iter().chain([pc]).collect())
            }
            (Topic::Registers, _) => named_registers(session, rest),
            (Topic::Weights, _) => weights(
                session,
                PrintFormat::parse(if rest.is_empty() {
                    "f16"
                } else {
                    rest.trim_start_matches('/')
                })?,
            ),
            (Topic::Workers, "") => Ok(workers(session)),
            (Topic::Csrs, "") => {
                Ok(csr_table(session, Csr::all_in(session.tile().arch(), context.mode())))
            }
            (Topic::Accumulators, "") => accumulators(session),
            (Topic::Vertex, "") => session.vertex_lines(),
            (Topic::Buffers, "") => Ok(buffers(session)),
            (Topic::Breakpoints, "") => Ok(self.all_points()),
            _ => refuse!("that topic takes no arguments, but got {}", quote(rest)),
        }
    }
}

/// A column for each context.
fn workers(session: &Session) -> Vec<String> {
    let tile = session.tile();
    let row = |label: String, cell: &dyn Fn(Context) -> String| {
        [label].into_iter().chain(Context::ALL.map(cell)).collect()
    };
    let selected = |context| if context == session.context() { "*" } else { "" };
    let pc = |context| {
        (tile.state(context) != ContextState::Idle).then(|| format!("{:#x}", tile.pc(context)))
    };
    let line =
        |context| session.whereabouts(context).rsplit(':').next().unwrap_or_default().to_owned();
    let mut rows: Vec<Vec<String>> = vec![
        row(String::new(), &|context| format!("{}{context}", selected(context))),
        row("state".into(), &|context| session.activity(context).into()),
        row("pc".into(), &|context| pc(context).unwrap_or_default()),
        row("line".into(), &line),
        row("issued".into(), &|context| tile.issue_groups(context).to_string()),
    ];
    let worker = if session.context() == Context::SUPERVISOR {
        Context::worker(0)
    } else {
        session.context()
    };
    let aliases = session.aliases(worker);
    rows.extend(registers_of(worker).map(|register| {
        row(aliases.label(register), &|context| {
            let has = registers_of(context).any(|it| it == register);
            if has {
                session.glance(&session.register_file(context), register)
            } else {
                String::new()
            }
        })
    }));
    let mut lines = table(&rows, |column| column > 0);
    lines[0] = format!("{BOLD}{}{BOLD:#}", lines[0]);
    lines
}

fn register_table(session: &Session, registers: &[Register]) -> Vec<String> {
    let (context, aliases) = (session.context(), session.aliases(session.context()));
    let file = session.register_file(context);
    let row = |&register: &Register| {
        let bits = session.tile().register(context, register);
        let (decimal, meaning) = match register {
            _ if session.is_undefined(context, register) => (String::new(), "undefined".into()),
            Register::M(_) => {
                ((bits as i32).to_string(), session.meaning(&file, register).unwrap_or_default())
            }
            Register::A(_) => (
                bits.to_string(),
                match session.as_lanes(&TypedPlace::registers(context, register, 1)) {
                    Some(lanes) => format!("{} {}", lanes.dtype, session.glance(&file, register)),
                    None => format!("f16 {}  f32 {}", halves(bits), DType::F32.show(bits.into())),
                },
            ),
        };
        vec![
            register.to_string(),
            aliases.of(register).unwrap_or_default(),
            format!("{bits:#010x}"),
            decimal,
            meaning,
        ]
    };
    table(&registers.iter().map(row).collect::<Vec<_>>(), |column| column == 3)
}

fn named_registers(session: &Session, names: &str) -> Result<Vec<String>> {
    let (mut registers, mut csrs) = (Vec::new(), Vec::new());
    for name in names.split_whitespace() {
        let place = session.operand(&format!("${}", name.trim_start_matches('$')))?.place()?;
        match place.bank {
            Bank::Registers => registers.extend(place.register_set().iter()),
            Bank::Csr(csr) => csrs.push(csr),
            _ => refuse!("`print` can show {}", quote(name)),
        }
    }
    Ok([register_table(session, &registers), csr_table(session, csrs)].concat())
}

fn csr_table(session: &Session, csrs: impl IntoIterator<Item = &'static Csr>) -> Vec<String> {
    let row = |csr: &Csr| {
        let value = session.tile().csr(session.context(), csr.index).unwrap_or(0);
        vec![format!("${}", csr.name), format!("{value:#010x}"), fields(csr, value)]
    };
    table(&csrs.into_iter().map(row).collect::<Vec<_>>(), |_| false)
}

fn accumulators(session: &Session) -> Result<Vec<String>> {
    const PER_LINE: usize = 8;
    if session.context() == Context::SUPERVISOR {
        refuse!("the supervisor has no accumulators; select a worker first, as in `worker 0`");
    }
    let values =
        session.tile().accumulators(session.context()).map(|bits| DType::F32.show(bits.into()));
    let row = |(line, cells): (usize, &[String])| {
        [&[format!("$AACC[{}]", line * PER_LINE)], cells].concat()
    };
    Ok(table(&values.chunks(PER_LINE).enumerate().map(row).collect::<Vec<_>>(), |column| {
        column > 0
    }))
}

fn weights(session: &Session, format: PrintFormat) -> Result<Vec<String>> {
    let all = TypedPlace::weights();
    let line = |unit| {
        let value = LazyValue::Place(all.index(unit as i64)?).value(session.tile())?;
        Ok(vec![format!("$CWEI[{unit}]"), format.show(&value)?])
    };
    Ok(table(&(0..all.shape[0]).map(line).collect::<Result<Vec<_>>>()?, |_| false))
}

fn buffers(session: &Session) -> Vec<String> {
    let row = |(name, place): (String, TypedPlace)| {
        let dtype = describe_type(place.dtype, &place.shape).to_string();
        vec![name, dtype, format!("{:#x}", place.offset), format!("{} bytes", place.size())]
    };
    match session.named_data().into_iter().map(row).collect::<Vec<_>>() {
        rows if rows.is_empty() => vec!["No buffers or data symbols.".into()],
        rows => table(&rows, |column| column == 3),
    }
}
