//! Random rows, held against a model that keeps every register of every tile for every cycle and
//! steps the whole chip one cycle at a time. It shares nothing with the simulator.

use std::collections::{BTreeSet, HashMap};

use ipusim::{Array, Buffer, Build, Case, Chip, DType, Options, Word};
use proptest::{prelude::*, sample::select, test_runner::TestRunner};

/// Sends and receipts share this memory, so that words are relayed.
const DATA: u32 = 0x6_0000;
const WORDS: usize = 4096;
const CYCLES: usize = 2000;
const CLOSED: usize = 0x640;

#[derive(Clone, Copy, Debug)]
enum Setting {
    /// The tile at this place in the list, or none.
    Mux(usize),
    Pair(usize),
    Pointer(usize),
    Format(usize),
}

/// The first field is the count of cycles.
#[derive(Clone, Copy, Debug)]
enum Op {
    Wait(usize),
    WaitThen(usize, Setting),
    Send(usize, usize, usize),
    SendMore(usize, usize),
    SendAndSet(usize, Setting),
    /// The supervisor loads one word and stores it to another, in the middle of its row.
    Copy(usize, usize),
}

fn source(ids: &[usize], place: usize) -> usize {
    ids.get(place).copied().unwrap_or(CLOSED)
}

fn assembly(ids: &[usize], row: &[Op]) -> String {
    let setting = |it: Setting| match it {
        Setting::Mux(place) => (0, source(ids, place)),
        Setting::Pair(place) => (1, source(ids, place)),
        Setting::Pointer(word) => (2, word),
        Setting::Format(format) => (3, format),
    };
    let line = |op: &Op| match *op {
        Op::Wait(n) => format!("delay {}\n", n - 1),
        Op::WaitThen(n, it) => match setting(it) {
            (which @ ..2, value) => format!("delayxpic {}, {which}, {value}\n", n - 1),
            (which, value) => format!("delaypic {}, {}, {value}\n", n - 1, which - 2),
        },
        Op::Send(n, item, control) => format!("send {}, {item}, {control}\n", n - 1),
        Op::SendMore(n, control) => format!("sendoff {}, 0, {control}\n", n - 1),
        Op::SendAndSet(n, it) => {
            format!("sendpic {}, {}, {}\n", n - 1, setting(it).0, setting(it).1)
        }
        Op::Copy(from, to) => format!("ld32 $m1, $m0, {from}\ndelay 4\nst32 $m1, $m0, {to}\n"),
    };
    let body: String = row.iter().map(line).collect();
    format!(".supervisor\nmain: sync 3\n{body}br $lr\n")
}

/// Where a tile is.
struct Site {
    depth: i64,
    lag: i64,
    column: i64,
    bus: i64,
    mux: i64,
}

fn site(id: usize) -> Site {
    let (depth, column, corner) = (id as i64 / 64, id as i64 / 4 % 16, id % 4);
    let (x, corner) = if column < 8 { (column, corner) } else { (15 - column, corner ^ 1) };
    let (bus, mux) = (6 * x + [0, 6, 0, 6][corner], 6 * x + [1, 5, 2, 4][corner]);
    Site { depth, lag: depth + column + 4 * x, column, bus, mux }
}

/// One tile's row, spelt out for each of its cycles.
#[derive(Clone)]
struct Plan {
    mux: Vec<Option<usize>>,
    format: Vec<Option<usize>>,
    pointer: Vec<Option<usize>>,
    /// The word's index and the send's control.
    send: Vec<Option<(usize, usize)>>,
    load: Vec<Option<usize>>,
    store: Vec<Option<usize>>,
}

/// `None` if the rows rely on something that the rules leave open.
fn plans(ids: &[usize], rows: &[Vec<Op>]) -> Option<Vec<Plan>> {
    let blank = || vec![None; CYCLES];
    let (mux, format, pointer, load, store) = (blank(), blank(), blank(), blank(), blank());
    let mut plans =
        vec![Plan { mux, format, pointer, send: vec![None; CYCLES], load, store }; ids.len()];
    for (tile, row) in rows.iter().enumerate() {
        let (mut now, mut next, mut control) = (0, 0, 0);
        for op in row {
            let (cycles, sends, set) = match *op {
                Op::Wait(n) => (n, false, None),
                Op::WaitThen(n, it) => (n, false, Some((now + n, it))),
                Op::Send(n, item, given) => {
                    (next, control) = (item << (given / 4), given);
                    (n, true, None)
                }
                Op::SendMore(n, given) => {
                    control = given;
                    (n, true, None)
                }
                Op::SendAndSet(n, it) => (n, true, Some((now + 1, it))),
                Op::Copy(from, to) => {
                    (plans[tile].load[now], plans[tile].store[now + 6]) = (Some(from), Some(to));
                    (7, false, None)
                }
            };
            for cycle in (now..now + cycles).filter(|_| sends) {
                if control >= 4 && next % 2 == 1 {
                    return None;
                }
                plans[tile].send[cycle] = Some((next, control)).filter(|_| control % 4 != 0);
                next += 1 + control / 4;
            }
            let mut set_mux = |tile: usize, at: usize, id| {
                plans[tile].mux[at].replace(id).is_none().then_some(())
            };
            match set {
                Some((at, Setting::Mux(place))) => set_mux(tile, at, source(ids, place))?,
                Some((at, Setting::Pair(place))) => {
                    set_mux(tile, at, source(ids, place))?;
                    set_mux(tile ^ 1, at + 1, source(ids, place) ^ 2)?;
                }
                Some((at, Setting::Pointer(word))) => plans[tile].pointer[at] = Some(word),
                Some((at, Setting::Format(format))) => plans[tile].format[at] = Some(format),
                None => {}
            }
            now += cycles;
        }
    }
    for plan in &mut plans {
        for (register, mut held) in [(&mut plan.mux, CLOSED), (&mut plan.format, 0)] {
            register.iter_mut().for_each(|it| held = *it.get_or_insert(held));
        }
    }
    Some(plans)
}

fn initial(id: usize) -> Vec<u32> {
    (0..WORDS).map(|word| (id << 16 | word) as u32).collect()
}

#[derive(Default)]
struct Prediction {
    memory: Vec<Vec<u32>>,
    kinds: BTreeSet<&'static str>,
    /// Narrow words and wide items that were stored.
    stored: [usize; 2],
}

fn predict(ids: &[usize], rows: &[Vec<Op>]) -> Option<Prediction> {
    let (plans, sites): (_, Vec<_>) = (plans(ids, rows)?, ids.iter().map(|&id| site(id)).collect());
    let mut it =
        Prediction { memory: ids.iter().map(|&id| initial(id)).collect(), ..Default::default() };
    let (mut pointers, mut loaded) = (vec![0; ids.len()], vec![0; ids.len()]);
    let (mut buses, mut taken) = (HashMap::new(), BTreeSet::new());
    let at =
        |register: &[Option<usize>], cycle: i64| register.get(cycle as usize).copied().flatten();
    for time in 0..CYCLES as i64 {
        for (tile, plan) in plans.iter().enumerate() {
            let (cycle, own) = (time - sites[tile].lag, &mut it.memory[tile]);
            at(&plan.load, cycle).into_iter().for_each(|word| loaded[tile] = own[word]);
            at(&plan.store, cycle).into_iter().for_each(|word| own[word] = loaded[tile]);
            if let Some(&Some((word, control))) = plan.send.get(cycle as usize) {
                for half in 0..=control / 4 {
                    let earlier =
                        buses.insert((ids[tile ^ half], time), (own[word + half], control));
                    earlier.is_none().then_some(())?;
                }
            }
            let mut through = |tile: usize, cycle: i64| {
                let to = &sites[tile];
                let bus = at(&plans[tile].mux, cycle - 52 - 2 * to.depth)?;
                let from = site(bus);
                let turn =
                    if from.column / 8 == to.column / 8 { 0 } else { 15 - from.column % 8 * 2 };
                let flight = 23 + from.depth + (to.mux - from.bus).abs() + turn + to.depth;
                let key = (bus, cycle + to.lag - flight);
                let &(word, control) = buses.get(&key)?;
                (control & if to.mux > from.bus { 1 } else { 2 } != 0).then(|| {
                    taken.insert(key);
                    word
                })
            };
            // Format 1 is eastwards, in which the tile with the lower tap is passed first.
            let first_in = if sites[tile].mux < sites[tile ^ 1].mux { 1 } else { 2 };
            let format = |back: i64| at(&plan.format, cycle - back).unwrap_or(0);
            let (now, before) = (through(tile, cycle), through(tile, cycle - 1));
            let (mut items, mut pairs) = (Vec::new(), Vec::new());
            let is_second = |back: i64| format(back + 2) == 3 - first_in;
            // Eastwards is tried first.
            let is_first =
                |back: i64| format(back + 1) == first_in && (first_in == 1 || !is_second(back));
            if before.is_some() && is_first(1) {
                pairs.push([before, through(tile ^ 1, cycle)]);
            }
            match now.filter(|_| !is_first(0)) {
                Some(_) if is_second(0) => pairs.push([now, through(tile ^ 1, cycle - 1)]),
                Some(word) if format(0) == 0 => items.push(vec![word]),
                Some(_) => _ = it.kinds.insert("format-mismatch"),
                None => {}
            }
            for pair in pairs.into_iter().rev() {
                match pair {
                    [Some(own), Some(other)] if ids[tile] & 2 == 0 => {
                        items.insert(0, vec![own, other])
                    }
                    [Some(own), Some(other)] => items.insert(0, vec![other, own]),
                    _ => _ = it.kinds.insert("format-mismatch"),
                }
            }
            pointers[tile] = at(&plan.pointer, cycle).unwrap_or(pointers[tile]);
            for item in items {
                if pointers[tile] % item.len() == 0 {
                    own[pointers[tile]..][..item.len()].copy_from_slice(&item);
                    it.stored[item.len() - 1] += 1;
                } else {
                    it.kinds.insert("exchange-address");
                }
                pointers[tile] += item.len();
            }
        }
    }
    it.kinds.extend((taken.len() < buses.len()).then_some("lost-word"));
    let is_open = |plan: &Plan| plan.mux[CYCLES - 1].is_some_and(|id| id < 1472);
    it.kinds.extend(plans.iter().any(is_open).then_some("mux-left-open"));
    Some(it)
}

fn simulate(
    ids: &[usize],
    rows: &[Vec<Op>],
    jobs: usize,
) -> (Vec<Vec<u32>>, BTreeSet<&'static str>) {
    let mut options = Options::default();
    options.jobs = Some(jobs);
    let mut chip = Chip::new(&options);
    for (&id, row) in ids.iter().zip(rows) {
        let mut data = Buffer::new(
            "data",
            Array::from_bits(DType::U32, initial(id).into_iter().map(u64::from)),
        );
        data.address = Some(DATA);
        let mut case = Case::default().buffer(data).register("m0", DATA);
        case.csr =
            ["INCOMING_BASE", "OUTGOING_BASE"].map(|it| (it.into(), Word::Bits(DATA))).into();
        let program = Build::from_text("row.S", assembly(ids, row)).assemble().unwrap();
        chip.load(id, &program, &case).unwrap();
    }
    let report = chip.run().unwrap();
    let words =
        |&id: &usize| report.tile_buffer("data", id).unwrap().bits().map(|it| it as u32).collect();
    let modelled = ["lost-word", "format-mismatch", "exchange-address", "mux-left-open"];
    let kinds = report.findings.iter().map(|it| it.kind).filter(|it| modelled.contains(it));
    (ids.iter().map(words).collect(), kinds.collect())
}

/// A row whose sends are 32-bit, or 64-bit, or left to its partner.
fn row(width: usize, sends: bool) -> impl Strategy<Value = Vec<Op>> {
    let setting = prop_oneof![
        4 => (0..5_usize).prop_map(Setting::Mux),
        2 * width as u32 + 1 => (0..5_usize).prop_map(Setting::Pair),
        2 => (0..40_usize).prop_map(|it| Setting::Pointer(2 * it)),
        3 * width as u32 + 1 => (0..3_usize).prop_map(Setting::Format),
    ];
    let control = select([0, 1, 2, 3, 3, 3].map(|it| it * usize::from(sends) + 4 * width).to_vec());
    let op = prop_oneof![
        1 => (1..60_usize).prop_map(Op::Wait),
        4 => (1..40_usize, setting.clone()).prop_map(|(n, it)| Op::WaitThen(n, it)),
        3 => (1..=64_usize, 0..40_usize, control.clone()).prop_map(|(n, at, it)| Op::Send(n, at, it)),
        1 => (1..80_usize, control).prop_map(|(n, it)| Op::SendMore(n, it)),
        2 => (1..=64_usize, setting).prop_map(|(n, it)| Op::SendAndSet(n, it)),
        2 => (0..80_usize, 0..80_usize).prop_map(|(from, to)| Op::Copy(from, to)),
    ];
    // The last wait outlasts every word, even one that the partner's mux write lets in.
    prop::collection::vec(op, 4..14).prop_map(|row| [row, vec![Op::Wait(1500)]].concat())
}

#[test]
fn random_rows_move_the_words_that_the_model_says() {
    let pairs = (0..736_usize, 1..736_usize).prop_map(|(one, further)| {
        let id = |pair: usize| pair % 736 / 2 * 4 + pair % 2;
        [id(one), id(one) + 2, id(one + further), id(one + further) + 2]
    });
    let rows = (0..2_usize).prop_flat_map(|wide| [0, 1, 0, 1].map(|it| row(wide, wide * it == 0)));
    let seen = std::cell::RefCell::new((BTreeSet::new(), [0; 2]));
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(120) };
    let outcome = TestRunner::new(config).run(&(pairs, rows, 1..3_usize), |(ids, rows, jobs)| {
        let Some(expected) = predict(&ids, &rows) else {
            return Err(TestCaseError::reject("open"));
        };
        let (memory, kinds) = simulate(&ids, &rows, jobs);
        let wrong = memory.concat().iter().zip(expected.memory.concat()).position(|(a, b)| *a != b);
        prop_assert_eq!(wrong.map(|it| (ids[it / WORDS], it % WORDS)), None);
        prop_assert_eq!(&kinds, &expected.kinds);
        let (all_kinds, stored) = &mut *seen.borrow_mut();
        all_kinds.extend(kinds);
        *stored = [0, 1].map(|it| stored[it] + expected.stored[it]);
        Ok(())
    });
    outcome.unwrap();
    let (kinds, [narrow, wide]) = seen.into_inner();
    assert!(kinds.len() >= 3 && narrow > 1000 && wide > 0, "{kinds:?} {narrow} {wide}");
}
