//! Listens to the portal's events on a thread of its own, reconnects, and says when it may have missed some.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use ehri_kg_fetch::{Client, Error as Fault, Event, Events, Request};

/// The pause between two connections, which doubles while they bring nothing.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_mins(2);

pub enum Signal {
    /// The stream is asked for the events since the last one.
    Resuming,
    /// All events from now on will come, and some earlier ones may not have.
    Gap,
    /// With the time when it came, unless it may be the replay of an old one.
    Event {
        id: Option<String>,
        data: String,
        live: Option<Instant>,
    },
    /// Every event until this time has come.
    Quiet(Instant),
    Note(String),
    /// Connecting again would not help.
    Failed(Fault),
}

/// Listens from the event `last` on, until the receiver is dropped.
pub fn listen(client: Client, request: Request, last: Option<String>) -> Receiver<Signal> {
    let (signals, receiver) = channel();
    let mut listener = Listener { client, request, signals, last, connected: None, pause: FIRST_PAUSE };
    std::thread::spawn(move || while listener.follow().is_some() {});
    receiver
}

/// Its methods give `None` when there is no more to do.
struct Listener {
    client: Client,
    request: Request,
    signals: Sender<Signal>,
    /// The id of the last event that was passed on.
    last: Option<String>,
    connected: Option<Instant>,
    pause: Duration,
}

/// What a connection tells of itself before any event has had an id.
enum Report {
    Heard(Instant),
    First(Box<(Events, Event, Instant)>),
    Broke(Fault),
}

impl Listener {
    fn send(&self, signal: Signal) -> Option<()> {
        self.signals.send(signal).ok()
    }

    fn note(&self, fault: &Fault) -> Option<()> {
        self.send(Signal::Note(format!("the event stream: {fault}; connecting again")))
    }

    fn connect(&mut self) -> Option<Events> {
        loop {
            std::thread::sleep(self.connected.map_or(Duration::ZERO, |at| self.pause.saturating_sub(at.elapsed())));
            self.pause = LONGEST_PAUSE.min(2 * self.pause);
            self.connected = Some(Instant::now());
            match Events::open(&self.client, self.request.clone(), self.last.as_deref()) {
                Ok(events) => return Some(events),
                Err(fault) if fault.is_transient() => {
                    self.pause = self.pause.max(fault.retry_after().unwrap_or_default());
                    self.note(&fault)?
                }
                Err(fault) => return self.send(Signal::Failed(fault)).and(None),
            }
        }
    }

    /// Passes on the events of one connection.
    fn follow(&mut self) -> Option<()> {
        let mut is_live = self.last.is_none();
        let mut events = if is_live {
            let (events, first, at) = self.first_event()?;
            self.pass_on(first, Some(at)).map(|()| events)?
        } else {
            let mut events = self.connect()?;
            self.send(Signal::Resuming)?;
            // A replay starts with the event that it was asked for. If the portal has forgotten that, it says nothing.
            let first = match events.receive() {
                Ok(first) => first,
                Err(fault) => return self.note(&fault),
            };
            self.pause = FIRST_PAUSE;
            if first.id != self.last {
                self.last = None;
                return self.send(Signal::Note("the portal no longer knows the last event".into()));
            }
            events
        };
        loop {
            match events.receive() {
                Ok(event) if event.is_empty() => {
                    is_live = true;
                    self.send(Signal::Quiet(Instant::now()))?;
                }
                Ok(event) => self.pass_on(event, is_live.then(Instant::now))?,
                Err(fault) => {
                    // An event that cannot be read would come again in every replay.
                    self.last.take_if(|_| !fault.is_transient());
                    return self.note(&fault);
                }
            }
        }
    }

    fn pass_on(&mut self, Event { id, data }: Event, live: Option<Instant>) -> Option<()> {
        (self.last, self.pause) = (id.clone().or(self.last.take()), FIRST_PAUSE);
        self.send(Signal::Event { id, data, live })
    }

    /// Waits for an event, and gives its connection, the event and the time when it came.
    ///
    /// Without an id there is no replay, so a broken connection would leave a gap, and each gap costs a refresh. Two
    /// connections are therefore kept. One takes over from the other if it was open when that was last heard from.
    fn first_event(&mut self) -> Option<(Events, Event, Instant)> {
        let (reports, receiver) = channel();
        // By the time when each was opened, and with its first event if that has come.
        let mut open = BTreeMap::<Instant, Option<Box<_>>>::new();
        // No event since the last gap has been missed until this time.
        let mut covered: Option<Instant> = None;
        loop {
            if open.len() < 2 {
                let (events, opened, reports) = (self.connect()?, Instant::now(), reports.clone());
                std::thread::spawn(move || watch(events, |report| reports.send((opened, report)).is_ok()));
                open.insert(opened, None);
            }
            let mut oldest = open.first_entry()?;
            if Some(*oldest.key()) > covered {
                covered = Some(Instant::now());
                self.send(Signal::Gap)?;
            }
            if let Some(first) = oldest.get_mut().take() {
                return Some(*first);
            }
            if open.len() == 2 {
                match receiver.recv().ok()? {
                    (opened, Report::Heard(at)) if Some(opened) <= covered => {
                        (covered, self.pause) = (covered.max(Some(at)), FIRST_PAUSE);
                        self.send(Signal::Quiet(at))?;
                    }
                    (_, Report::Heard(_)) => {}
                    (opened, Report::First(first)) => drop(open.insert(opened, Some(first))),
                    (opened, Report::Broke(fault)) => open.remove(&opened).and(self.note(&fault))?,
                }
            }
        }
    }
}

/// `report` says whether anyone still listens.
fn watch(mut events: Events, report: impl Fn(Report) -> bool) -> bool {
    loop {
        match events.receive() {
            Ok(event) if !event.is_empty() => {
                return report(Report::First(Box::new((events, event, Instant::now()))));
            }
            Ok(_) if report(Report::Heard(Instant::now())) => {}
            Ok(_) => return false,
            Err(fault) => return report(Report::Broke(fault)),
        }
    }
}
