//! The hosts of a run with `--each-host`. Each has files of its own, so none can stand in for another.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use brc_common::{Absence, Cause, Error, Problem, Reason, Result};
use brc_inquiry::Inquiry;

use super::dialer::{Dialer, explain};
use super::hosts::{Host, is_name};
use super::pool;
use super::roll_call::{Member, all_at_once, call};
use super::target::Target;

const PAUSE: Duration = Duration::from_millis(100);

pub struct Fleet {
    /// In the order of the hosts file.
    sites: Vec<Site>,
    pub dialer: Dialer,
    /// How long a host is dialled before it counts as lost.
    wait: Duration,
    /// How long a host may take to answer an inquiry that reads little data.
    stall_timeout: Duration,
}

/// One host.
pub struct Site {
    /// The value of the `filehost` column for this host's files.
    pub name: String,
    /// Identifies the running system, so two names for one machine have the same value.
    pub machine: String,
    /// Its workers. The first answers inquiries.
    pub targets: Vec<Target>,
    loss: OnceLock<Reason>,
    is_left_out: AtomicBool,
}

impl Site {
    fn new(name: String, machine: String, targets: Vec<Target>) -> Self {
        Self { name, machine, targets, loss: OnceLock::new(), is_left_out: false.into() }
    }

    /// Gives it up for good.
    pub fn lose(&self, reason: Reason) {
        _ = self.loss.set(reason);
    }

    fn absence(&self) -> Option<Absence> {
        Some(Absence { name: self.name.clone(), reason: self.loss.get()?.clone() })
    }
}

/// The workers of one line, once all have answered or `wait` has passed.
async fn gather(
    dialer: Dialer,
    host: Host,
    wait: Duration,
) -> Vec<Result<Member, (Option<Target>, Absence)>> {
    let started = Instant::now();
    loop {
        let mut answers = call(dialer.clone(), host.clone()).await;
        // `localhost` has two addresses, and its worker may listen on only one.
        let is_loopback =
            |target: &Target| target.address().is_some_and(|own| own.ip().is_loopback());
        if answers.iter().flatten().any(|member| is_loopback(&member.target)) {
            answers
                .retain(|answer| !matches!(answer, Err((Some(target), _)) if is_loopback(target)));
        }
        let may_come = |answer: &Result<_, (_, Absence)>| {
            answer
                .as_ref()
                .is_err_and(|(_, absence)| !matches!(absence.reason, Reason::CannotRunWorker(_)))
        };
        if !answers.iter().any(may_come) || started.elapsed() >= wait {
            return answers;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// The hosts that one line of the hosts file stands for. Each comes with a longer name, such as `web1:7000`, to use if
/// its short name is not unique.
fn sites_of(
    host: &Host,
    answers: Vec<Result<Member, (Option<Target>, Absence)>>,
) -> Vec<(Site, String)> {
    let (mut sites, is_alone) = (Vec::<(Site, String)>::new(), answers.len() == 1);
    for answer in answers {
        let target = answer
            .as_ref()
            .map_or_else(|(target, _)| target.clone(), |member| Some(member.target.clone()));
        let (name, longer) = match (host, target.as_ref().and_then(Target::address)) {
            (Host::Ssh(login), _) => (login.name.clone(), login.to_string()),
            (_, Some(address)) if !is_alone => (address.ip().to_string(), address.to_string()),
            (Host::Listening(listener), _) => (listener.name.clone(), listener.to_string()),
        };
        match (answer, sites.first_mut().filter(|_| matches!(host, Host::Ssh(_)))) {
            // The workers of a host's other NUMA nodes only make it faster.
            (answer, Some((site, _))) => site.targets.extend(answer.map(|member| member.target)),
            (Ok(Member { target, info, .. }), None) => {
                let name = info.host_name.filter(|own| is_name(own)).unwrap_or(name);
                let machine = if info.host.is_empty() { name.clone() } else { info.host };
                sites.push((Site::new(name, machine, vec![target]), longer));
            }
            (Err((_, absence)), None) => {
                let site = Site::new(name, String::new(), Vec::new());
                site.lose(absence.reason);
                sites.push((site, longer));
            }
        }
    }
    sites
}

impl Fleet {
    /// Dials all hosts at once. Those that do not answer within `wait` are lost from the start.
    pub fn assemble(
        hosts: &[Host],
        dialer: Dialer,
        wait: Duration,
        stall_timeout: Duration,
    ) -> Self {
        let calls: Vec<_> =
            hosts.iter().map(|host| gather(dialer.clone(), host.clone(), wait)).collect();
        let answers = pool::wait_for(all_at_once(calls));
        let mut found = Vec::<(Site, String)>::new();
        for (site, longer) in hosts.iter().zip(answers).flat_map(|(host, own)| sites_of(host, own))
        {
            if found.iter().all(|(_, other)| *other != longer) {
                found.push((site, longer));
            }
        }
        let mut counts = HashMap::<String, usize>::new();
        found.iter().for_each(|(site, _)| *counts.entry(site.name.clone()).or_default() += 1);
        let named = |(site, longer): (Site, String)| {
            if counts[&site.name] > 1 { Site { name: longer, ..site } } else { site }
        };
        Self { sites: found.into_iter().map(named).collect(), dialer, wait, stall_timeout }
    }

    /// Those that take part in the run.
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.sites.iter().filter(|site| !site.is_left_out.load(Relaxed))
    }

    pub fn site(&self, name: &str) -> Option<&Site> {
        self.sites().find(|site| site.name == name)
    }

    pub fn has_left_out(&self, name: &str) -> bool {
        self.sites.iter().any(|site| site.name == name && site.is_left_out.load(Relaxed))
    }

    /// Fails if a host that takes part is lost, since what was learnt from that host may be incomplete.
    pub fn check(&self) -> Result<()> {
        let lost: Vec<_> = self.sites().filter_map(Site::absence).collect();
        if lost.is_empty() { Ok(()) } else { Err(Problem::HostsMissing(lost).into()) }
    }

    /// Excludes the lost hosts from later runs, and returns them. If all hosts are lost, none is excluded.
    pub fn leave_out_lost(&self) -> Vec<Absence> {
        let has_others = self.sites().any(|site| site.loss.get().is_none());
        let lost = self.sites().filter(|site| has_others && site.loss.get().is_some());
        lost.inspect(|site| site.is_left_out.store(true, Relaxed))
            .filter_map(Site::absence)
            .collect()
    }

    /// Asks a host, and dials it again if the connection breaks.
    pub fn ask<I: Inquiry>(&self, host: &str, inquiry: &I) -> Result<I::Answer> {
        let site = self.site(host).ok_or_else(|| Error::io(inquiry.subject(), Cause::NoFiles))?;
        let (request, mut first_failure) = (brc_inquiry::encode(inquiry), None);
        while site.loss.get().is_none() {
            let (dialer, target, request) =
                (self.dialer.clone(), site.targets[0].clone(), request.clone());
            // A dead mount would block the inquiry for ever. But one that reads a whole file may take any time.
            let patience = if I::READS_TEXT { Duration::MAX } else { self.stall_timeout };
            let response = pool::wait_for(async move {
                let mut connection = dialer.dial_for_good(&target).await?;
                match tokio::time::timeout(patience, connection.client.inquire(request)).await {
                    Ok(Ok(response)) => Ok(Ok(response.into_inner())),
                    Ok(Err(status)) if status.code() == tonic::Code::FailedPrecondition => {
                        Ok(Err(explain(status)))
                    }
                    Ok(Err(status)) => {
                        Err(explain(status).into()).inspect_err(|_| connection.give_up())
                    }
                    Err(_) => Err(Reason::NoProgressFor(patience)),
                }
            });
            match response {
                Ok(Ok(response)) => {
                    let answer = brc_inquiry::decode_answer::<I>(host, &response);
                    return answer
                        .map_err(|invalid| Error::io(inquiry.subject(), invalid.to_string()))?;
                }
                Ok(Err(refusal)) => return Err(Error::io(inquiry.subject(), refusal)),
                Err(stall @ Reason::NoProgressFor(_)) => site.lose(stall),
                Err(reason)
                    if first_failure.get_or_insert_with(Instant::now).elapsed() >= self.wait =>
                {
                    site.lose(reason)
                }
                Err(_) => std::thread::sleep(PAUSE),
            }
        }
        Err(Problem::HostsMissing(Vec::from_iter(site.absence())).into())
    }
}
