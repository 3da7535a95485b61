//! The workers of one job: finds them, keeps a link to each, and names those that are lost.

use std::sync::Arc;
use std::time::Duration;

use brc_common::{Absence, Job, Note, Reason, WorkerInfo};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::cluster::{Dialer, Host, Link, LinkEvent, Session, Site, Target, Workers};
use crate::observer::Observer;
use crate::scheduler::WorkerId;
use crate::state::Context;

const RESOLVE_INTERVAL: Duration = Duration::from_secs(1);

pub enum News {
    Link(WorkerId, LinkEvent),
    /// What the line with this index in the hosts file stands for now.
    Resolved(usize, Result<Vec<Target>, Reason>),
}

struct Member {
    target: Target,
    /// Its line in the hosts file.
    line: usize,
    /// The part of the input that it can read.
    zone: usize,
    state: State,
    link: Option<AbortHandle>,
}

enum State {
    Dialling,
    Up(WorkerInfo, Session),
    Down(Reason),
    /// Another member is the same process.
    Duplicate,
}

/// Dropping it hangs up on every worker.
pub struct Roster<'a> {
    observer: &'a dyn Observer,
    members: Vec<Member>,
    /// Each with the outcome of its last look-up, if there has been one.
    hosts: Vec<(Host, Option<Result<(), Reason>>)>,
    dialer: Dialer,
    job: Arc<Job>,
    context: Option<Arc<Context>>,
    news: mpsc::UnboundedSender<News>,
    tasks: JoinSet<()>,
}

impl<'a> Roster<'a> {
    /// With `--each-host`, `sites` has the host of each zone.
    ///
    /// The queue is bounded by the protocol: a worker answers only what it was asked.
    pub fn start(
        workers: &Workers,
        sites: &[&Site],
        dialer: &Dialer,
        job: &Job,
        context: Option<Arc<Context>>,
        observer: &'a dyn Observer,
    ) -> (Self, mpsc::UnboundedReceiver<News>) {
        let (news, receiver) = mpsc::unbounded_channel();
        let (dialer, job) = (dialer.clone(), Arc::new(job.clone()));
        let mut roster = Self {
            observer,
            members: Vec::new(),
            hosts: Vec::new(),
            dialer,
            job,
            context,
            news,
            tasks: JoinSet::new(),
        };
        match workers {
            Workers::Local(workers) => workers
                .iter()
                .for_each(|worker| roster.add(Target::Local(worker.clone()), worker.index, 0)),
            Workers::Remote(hosts) => hosts.iter().for_each(|host| roster.watch(host.clone())),
            Workers::EachHost(_) => {
                for (zone, site) in sites.iter().enumerate() {
                    site.targets.iter().for_each(|target| roster.add(target.clone(), zone, zone));
                }
            }
        }
        (roster, receiver)
    }

    fn watch(&mut self, host: Host) {
        let (line, news, dialer) = (self.hosts.len(), self.news.clone(), self.dialer.clone());
        self.hosts.push((host.clone(), None));
        self.tasks.spawn(async move {
            while news.send(News::Resolved(line, dialer.resolve(&host).await)).is_ok() {
                tokio::time::sleep(RESOLVE_INTERVAL).await;
            }
        });
    }

    fn add(&mut self, target: Target, line: usize, zone: usize) {
        self.members.push(Member { target, line, zone, state: State::Dialling, link: None });
        self.start_link(self.members.len() - 1);
    }

    fn start_link(&mut self, id: WorkerId) {
        let (member, news) = (&mut self.members[id], self.news.clone());
        let report = move |event| _ = news.send(News::Link(id, event));
        let link = Link {
            target: member.target.clone(),
            dialer: self.dialer.clone(),
            job: self.job.clone(),
            context: self.context.clone(),
            report,
        };
        member.link = Some(self.tasks.spawn(link.run()));
    }

    /// Dials new workers, and stops dialling those that are down and no longer listed.
    pub fn resolved(&mut self, line: usize, targets: Result<Vec<Target>, Reason>) {
        let (host, last) = &mut self.hosts[line];
        if let (Err(reason), None) = (&targets, &last) {
            let absence = Absence { name: host.to_string(), reason: reason.clone() };
            self.observer.note(match host {
                Host::Listening(_) => Note::Unresolved(absence),
                Host::Ssh(_) => Note::Unreachable(absence),
            });
        }
        *last = Some(targets.as_ref().map(drop).map_err(Reason::clone));
        let Ok(targets) = targets else { return };
        let is_gone = |member: &&mut Member| {
            member.line == line
                && matches!(member.state, State::Down(_))
                && !targets.iter().any(|own| own.is_same(&member.target))
        };
        self.members
            .iter_mut()
            .filter(is_gone)
            .filter_map(|member| member.link.take())
            .for_each(|link| link.abort());
        for target in targets {
            match self.members.iter().position(|member| member.target.is_same(&target)) {
                Some(id) if self.members[id].link.is_none() => self.start_link(id),
                Some(_) => {}
                None => self.add(target, line, 0),
            }
        }
    }

    /// Takes a worker in, unless it is already here under another address.
    pub fn admit(&mut self, id: WorkerId, info: WorkerInfo, session: Session) -> bool {
        if self.up().any(|(other, known)| {
            other != id && self.zone(other) == self.zone(id) && known.instance == info.instance
        }) {
            tracing::debug!(worker = %self.name(id), "worker is listed twice");
            self.members[id].state = State::Duplicate;
            return false;
        }
        tracing::info!(worker = %self.name(id), threads = info.threads, pid = info.pid, "worker joined");
        if let State::Down(_) =
            std::mem::replace(&mut self.members[id].state, State::Up(info, session))
        {
            self.observer.note(Note::Rejoined(self.name(id).to_string()));
        }
        true
    }

    /// Hangs up on a worker, and says so unless it was known to be down. Its link dials again.
    pub fn lose(&mut self, id: WorkerId, reason: Reason) {
        let Member { target, state, .. } = &mut self.members[id];
        let absence = Absence { name: target.to_string(), reason: reason.clone() };
        match state {
            State::Dialling => self.observer.note(Note::Unreachable(absence)),
            State::Up(..) => self.observer.note(Note::Lost(absence)),
            State::Down(_) | State::Duplicate => {}
        }
        *state = State::Down(reason);
    }

    pub fn name(&self, id: WorkerId) -> &Target {
        &self.members[id].target
    }

    pub fn zone(&self, id: WorkerId) -> usize {
        self.members[id].zone
    }

    /// Why some worker of a zone is down.
    pub fn loss_in(&self, zone: usize) -> Option<Reason> {
        self.members.iter().filter(|member| member.zone == zone).find_map(|member| {
            match &member.state {
                State::Down(reason) => Some(reason.clone()),
                _ => None,
            }
        })
    }

    /// Whether the first ssh login to some host is still under way. A login has its own timeout, as it may have to copy
    /// the program to the host.
    pub fn is_logging_in(&self) -> bool {
        self.hosts.iter().any(|(host, last)| matches!(host, Host::Ssh(_)) && last.is_none())
    }

    /// Whether all that have answered were lost for a reason that waiting cannot cure.
    pub fn is_hopeless(&self) -> bool {
        let is_final = |(_, last): &(_, _)| matches!(last, &Some(Err(Reason::CannotRunWorker(_))));
        self.members.is_empty() && self.hosts.iter().all(is_final)
    }

    pub fn get(&self, id: WorkerId) -> Option<(&WorkerInfo, &Session)> {
        match &self.members[id].state {
            State::Up(info, session) => Some((info, session)),
            _ => None,
        }
    }

    /// In the order of the hosts file, which is the same on every run.
    pub fn up(&self) -> impl Iterator<Item = (WorkerId, &WorkerInfo)> {
        let mut ids: Vec<WorkerId> = (0..self.members.len()).collect();
        ids.sort_by_key(|&id| (self.members[id].line, self.members[id].target.address()));
        ids.into_iter().filter_map(|id| Some((id, self.get(id)?.0)))
    }

    /// Those that have neither answered nor refused yet.
    pub fn silent(&self) -> Vec<String> {
        let hosts =
            self.hosts.iter().filter(|(_, last)| last.is_none()).map(|(host, _)| host.to_string());
        let members = self.members.iter().filter(|member| matches!(member.state, State::Dialling));
        hosts.chain(members.map(|member| member.target.to_string())).collect()
    }

    /// Why no worker is up.
    pub fn absences(&self) -> Vec<Absence> {
        let hosts = self
            .hosts
            .iter()
            .filter_map(|(host, last)| Some((host.to_string(), last.clone()?.err()?)));
        let members = self.members.iter().filter_map(|member| match &member.state {
            State::Down(reason) => Some((member.target.to_string(), reason.clone())),
            _ => None,
        });
        let silent = self.silent().into_iter().map(|name| (name, Reason::StillDialling));
        hosts.chain(members).chain(silent).map(|(name, reason)| Absence { name, reason }).collect()
    }
}
