//! What the full-screen interface draws.

use ipusim_isa::{Register, memory};
use ipusim_run::DType;
use ipusim_tile::Context;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
    text::{Line, Span},
    widgets::{Block, Borders, Paragraph},
};

use super::{PROMPT, prompt_of, screen::Screen};
use crate::{
    Console, PrintFormat, Session, TypedPlace, format,
    text::{file_name, printable, table},
    view::{brief, registers_of},
};

/// The function keys, with their commands.
pub(super) const KEYS: [(u8, &str); 7] = [
    (2, "reverse-continue"),
    (3, "reverse-next"),
    (4, "reverse-stepi"),
    (5, "continue"),
    (6, "next"),
    (7, "step"),
    (8, "stepi"),
];

const SIDE_WIDTH: u16 = 48;
const LOG_HEIGHT: u16 = 7;
const CHANGED: Style = Style::new().fg(Color::Yellow).bold();
const CURRENT: Style = Style::new().reversed();

/// A title and lines.
type Pane = (String, Vec<Line<'static>>);

pub(super) fn draw(frame: &mut Frame, screen: &Screen) {
    use Constraint::{Fill, Length};
    let (area, console) = (frame.area(), &screen.console);
    // A long answer borrows room from the panes until the next command.
    let log_height = (screen.fresh.min(area.height.into()) as u16)
        .saturating_add(3)
        .max(LOG_HEIGHT.min(area.height / 4));
    let [top, log] = Layout::vertical([Fill(1), Length(log_height)]).areas(area);
    let [left, right] =
        Layout::horizontal([Fill(1), Length(SIDE_WIDTH.min(area.width / 2))]).areas(top);
    let [source_area, memory_area] = Layout::vertical([Fill(3), Fill(1)]).areas(left);
    let contexts_height = Length(Context::COUNT as u16 + 2);
    let [contexts_area, registers_area] = Layout::vertical([contexts_height, Fill(1)]).areas(right);

    let inner = |area| Block::bordered().inner(area);
    for ((title, lines), area) in [
        (source(&console.session, inner(source_area).height.into()), source_area),
        (memory(console, inner(memory_area)), memory_area),
        (contexts(&console.session), contexts_area),
        (registers(console, inner(registers_area)), registers_area),
    ] {
        let block = Block::bordered().border_style(Style::new().dim());
        let title = Span::from(format!(" {title} ")).not_dim().bold();
        frame.render_widget(Paragraph::new(lines).block(block.title(title)), area);
    }
    command_line(frame, screen, log);
}

fn source(session: &Session, height: u32) -> Pane {
    let selected = session.frame();
    let Some(site) = selected.site else {
        let line = |address| {
            format!("{}:  {}", session.labelled(address), session.disassemble(address).join(" "))
        };
        let lines = Some(selected.pc).filter(|&pc| memory::contains(pc)).map(line);
        return ("No source".into(), lines.into_iter().map(Line::from).collect());
    };
    let (file, here) = (site.span.file(), site.span.line());
    let first =
        here.saturating_sub(height / 2).min((file.line_count() + 1).saturating_sub(height)).max(1);
    let line = |number| {
        let mark = if session.breaks_on(file, number) { "●" } else { " " };
        let text = printable(file.line(number)?);
        let (code, comment) = text.split_at(text.find("//").unwrap_or(text.len()));
        let (arrow, style) = if number == here { ('▶', CURRENT) } else { (' ', Style::new()) };
        let margin = format!("{arrow}{number:4} ").dim();
        Some(Line::from(vec![
            mark.red(),
            margin,
            Span::styled(code.to_owned(), style),
            comment.to_owned().green(),
        ]))
    };
    (
        format!("{}: {}", file_name(file), selected.name),
        (first..first + height).filter_map(line).collect(),
    )
}

fn contexts(session: &Session) -> Pane {
    let row = |context: Context| {
        let issued = session.tile().issue_groups(context).to_string();
        vec![
            context.to_string(),
            session.activity(context).into(),
            issued,
            session.whereabouts(context),
        ]
    };
    let lines = table(&Context::ALL.map(row), |column| column == 2).into_iter().zip(Context::ALL);
    let style = |context| if context == session.context() { CURRENT } else { Style::new() };
    let title = format!("Contexts at cycle {}", session.tile().cycle());
    (title, lines.map(|(text, context)| Line::from(Span::styled(text, style(context)))).collect())
}

#[derive(Clone, Copy)]
enum Detail {
    /// Aliases, values and what they mean.
    Full,
    /// What a value means stands in its place.
    Meaning,
    Value,
}

/// As much as there is room for, which may take two or three to a line.
fn registers(console: &Console, area: Rect) -> Pane {
    let (context, height) = (console.session.context(), area.height.into());
    let lines = |detail| register_lines(console, height, detail);
    let fits = |lines: &Vec<Line>| lines.iter().all(|line| line.width() <= area.width.into());
    let shown = if registers_of(context).count() <= height {
        lines(Detail::Full)
    } else {
        Some(lines(Detail::Meaning)).filter(fits).unwrap_or_else(|| lines(Detail::Value))
    };
    (format!("Registers of {context}"), shown)
}

fn register_lines(console: &Console, height: usize, detail: Detail) -> Vec<Line<'static>> {
    let (session, context) = (&console.session, console.session.context());
    let (all, aliases): (Vec<_>, _) = (registers_of(context).collect(), session.aliases(context));
    let file = session.register_file(context);
    let row = |&register: &Register| {
        let value = brief(register, session.tile().register(context, register));
        match (detail, session.meaning(&file, register)) {
            // Lanes are wide, and say all that the bits do.
            (Detail::Full, Some(lanes)) if matches!(register, Register::A(_)) => {
                vec![aliases.label(register), String::new(), lanes]
            }
            (Detail::Full, meaning) => {
                vec![aliases.label(register), value, meaning.unwrap_or_default()]
            }
            (Detail::Meaning, Some(meaning)) => vec![register.to_string(), meaning, String::new()],
            _ => vec![register.to_string(), value, String::new()],
        }
    };
    let mut lines = vec![Line::default(); height.min(all.len())];
    for (column, registers) in all.chunks(height.max(1)).enumerate().filter(|_| height > 0) {
        let cells = table(&registers.iter().map(row).collect::<Vec<_>>(), |column| column == 1);
        for ((line, cell), &register) in lines.iter_mut().zip(cells).zip(registers) {
            let style = if console.has_changed(context, register) { CHANGED } else { Style::new() };
            line.extend([
                Span::from(if column > 0 { " │ " } else { "" }).dim(),
                Span::styled(cell, style),
            ]);
        }
    }
    lines
}

/// Follows the last `x`, and before that the first buffer.
fn memory(console: &Console, area: Rect) -> Pane {
    let session = &console.session;
    let first =
        || session.named_data().into_iter().next().map(|(_, it)| (PrintFormat::default(), it));
    let stack = || {
        (
            PrintFormat::HEX,
            TypedPlace::memory(session.loaded().map.supervisor_stack.start, DType::U32, &[]),
        )
    };
    let examined =
        console.examined.clone().filter(|it| it.0.style != format::Notation::Instruction);
    let (format, place) = examined.or_else(first).unwrap_or_else(stack);
    let lines = |per_line: usize| {
        let room = memory::END.saturating_sub(place.offset) as usize / place.dtype.size();
        let count = (per_line * usize::from(area.height)).min(room);
        let shown = TypedPlace::memory(place.offset, place.dtype, &[count]);
        session.memory_lines(&shown, format, per_line).unwrap_or_default()
    };
    let fits =
        |lines: &Vec<String>| lines.iter().all(|line| line.chars().count() <= area.width.into());
    let lines = [16, 8, 4, 2].into_iter().map(lines).find(fits).unwrap_or_else(|| lines(1));
    (format!("Memory as {}", place.dtype), lines.into_iter().map(Line::from).collect())
}

fn command_line(frame: &mut Frame, screen: &Screen, area: Rect) {
    let hints = KEYS.map(|(number, command)| format!(" F{number} {command} ")).concat();
    let block = Block::new().borders(Borders::TOP).title(hints).border_style(Style::new().dim());
    let [log, input] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(block.inner(area));
    frame.render_widget(block, area);

    let shown = &screen.log[..screen.log.len() - screen.scrolled];
    let rows = shown.iter().rev().flat_map(|text| {
        let style = match text {
            _ if text.starts_with("error") => Style::new().red(),
            _ if text.starts_with(PROMPT) => Style::new().dim(),
            _ => Style::new(),
        };
        let characters: Vec<char> = text.chars().chain([' ']).collect();
        let pieces = characters.chunks(usize::from(log.width).max(1)).rev();
        pieces.map(|piece| Line::styled(String::from_iter(piece), style)).collect::<Vec<_>>()
    });
    let mut rows: Vec<_> = rows.take(log.height.into()).collect();
    rows.reverse();
    frame.render_widget(Paragraph::new(rows), log);

    let ((before, after), prompt) = (&screen.input, prompt_of(&screen.console));
    let cursor =
        u16::try_from(Line::from(format!("{prompt}{before}")).width()).unwrap_or(u16::MAX / 2);
    let hidden = cursor.saturating_sub(input.width.saturating_sub(1));
    let line = Line::from(vec![prompt.bold(), before.into(), after.into()]);
    frame.render_widget(Paragraph::new(line).scroll((0, hidden)), input);
    frame.set_cursor_position((input.x + cursor - hidden, input.y));
}
