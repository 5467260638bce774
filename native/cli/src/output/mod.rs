//! Shows events: as text, or as one JSON object a line.

mod challenge;
mod contract;
mod exploration;
mod findings;
mod judgement;
mod log;
mod page;
mod text;
mod units;
mod usage;

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use antigen_base::Secrets;
use antigen_base::text::{printable, rewrite_strings};
use antigen_events::{Event, Events};

use crate::options::Format;

/// A count of progress is overwritten with this many spaces. Not every console knows the code that erases a line.
const PROGRESS_WIDTH: usize = 60;
/// Where a line cannot be rewritten, progress gets a new one this often.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// These commands may print nothing for a long time while a build, a test run or a model works.
const SLOW_COMMANDS: [&str; 4] = ["unit", "debt", "brief", "check"];

struct Printer {
    format: Format,
    is_verbose: bool,
    /// The command decides what the stages are called.
    command: &'static str,
    /// Whether the terminal's last line is a progress count.
    shows_progress: bool,
    last_line: Instant,
    /// When the last line was printed, apart from progress and "still working".
    last_news: Instant,
    /// Nothing follows `finished`, not even from a thread that has yet to notice the end.
    has_finished: bool,
}

pub fn events(format: Format, is_verbose: bool, secrets: &Secrets) -> Events {
    if is_verbose {
        log::to_stderr(secrets.clone());
    }
    let printer = Arc::new(Mutex::new(Printer {
        format,
        is_verbose,
        command: "",
        shows_progress: false,
        last_line: Instant::now(),
        last_news: Instant::now(),
        has_finished: false,
    }));
    let (waiting, secrets) = (Arc::clone(&printer), secrets.clone());
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(PROGRESS_INTERVAL / 5);
            let _ = antigen_base::lock(&waiting).break_silence();
        }
    });
    Events::new(move |event| {
        // Errors are ignored, so that a closed pipe, as after `| head`, does not stop the run.
        let _ = antigen_base::lock(&printer).print(&event, &secrets);
    })
}

/// For a command whose output a program reads.
pub fn errors_only(secrets: Secrets) -> Events {
    Events::new(move |event| {
        if matches!(event, Event::Error { .. }) {
            let _ = writeln!(io::stderr(), "{}", safe_to_print(&text::lines(&event, false, "").join("\n"), &secrets));
        }
    })
}

/// For a command that answers a program with the lines of each of its calls.
pub fn into_transcript(transcript: crate::mcp::Transcript, secrets: Secrets) -> Events {
    Events::new(move |event| {
        let lines =
            Vec::from_iter(text::lines(&event, false, "check").iter().map(|line| safe_to_print(line, &secrets)));
        if matches!(event, Event::Error { .. }) {
            let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
        }
        antigen_base::lock(&transcript).extend(lines);
    })
}

impl Printer {
    fn break_silence(&mut self) -> io::Result<()> {
        // Waits a little longer than a progress line does, so that the progress line is printed instead.
        if !SLOW_COMMANDS.contains(&self.command) || self.last_line.elapsed() < PROGRESS_INTERVAL.mul_f32(1.2) {
            return Ok(());
        }
        self.print(&Event::Waiting { seconds: self.last_news.elapsed().as_secs() }, &Secrets::default())
    }

    fn print(&mut self, event: &Event, secrets: &Secrets) -> io::Result<()> {
        // Progress is shown in at most a hundred steps.
        let is_small_step = |done: usize, total: usize| done * 100 / total == (done - 1) * 100 / total && done < total;
        if self.has_finished
            || matches!(*event, Event::Progress { done, total, .. } if done > 0 && is_small_step(done, total) && self.last_line.elapsed() < PROGRESS_INTERVAL)
        {
            return Ok(());
        }
        self.has_finished = matches!(event, Event::Finished(_));
        if let Event::Started { command, .. } = event {
            self.command = command;
        }
        let mut lines = text::lines(event, self.is_verbose, self.command);
        if let Event::Progress { done, total, of, seconds_left } = *event
            && self.last_line.elapsed() >= PROGRESS_INTERVAL
        {
            lines.push(text::progress(done, total, of, seconds_left));
        }
        if !lines.is_empty() {
            self.last_line = Instant::now();
            if !matches!(event, Event::Waiting { .. } | Event::Progress { .. }) {
                self.last_news = self.last_line;
            }
        }
        if self.format == Format::Json {
            let mut object = serde_json::to_value(event)?;
            if !lines.is_empty() {
                object["text"] = lines.into();
            }
            rewrite_strings(&mut object, &|text| safe_to_print(text, secrets));
            return writeln!(io::stdout(), "{object}");
        }
        lines.iter_mut().for_each(|line| *line = safe_to_print(line, secrets));
        if std::mem::take(&mut self.shows_progress) {
            write!(io::stderr(), "\r{:PROGRESS_WIDTH$}\r", "")?;
        }
        match event {
            Event::Progress { done, total, of, seconds_left } if io::stderr().is_terminal() => {
                self.shows_progress = true;
                write!(io::stderr(), "{}", text::progress(*done, *total, of, *seconds_left))
            }
            Event::Error { .. } | Event::Warning { .. } | Event::Waiting { .. } => {
                lines.iter().try_for_each(|line| writeln!(io::stderr(), "{line}"))
            }
            _ => lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}")),
        }
    }
}

/// Any part of an event may quote a server or a tool.
fn safe_to_print(text: &str, secrets: &Secrets) -> String {
    printable(&secrets.mask_own_text(text))
}
