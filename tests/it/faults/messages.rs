//! Each side checks every message, and one that breaks the protocol never reaches the answer.

use brc_proto::v1::run_request::Request;
use brc_proto::v1::run_response::Response;
use brc_proto::v1::segment::Source;

use super::relay::{Message, Relay};
use super::run::Run;
use crate::support::{Folder, readings};

/// Spoils a message of the right kind, and says whether it was one.
type Spoil = fn(&mut Message) -> bool;

macro_rules! spoil {
    ($side:ident :: $kind:ident ($message:pat) => $change:expr) => {
        |message| match message {
            Message::$side($side::$kind($message)) => {
                $change;
                true
            }
            _ => false,
        }
    };
}

/// Each case spoils one message. The worker must be dropped for that reason, and then serve the job.
fn each_is_refused(cases: &[(Spoil, &str)]) {
    let (folder, (content, want)) = (Folder::new(), readings(200, 13));
    folder.write("in.txt", content);
    let worker = folder.worker(&[]);
    for (spoil, reason) in cases {
        let relay = Relay::to(&worker);
        let mut run = Run::on(&folder, &[&relay.address], &[]);
        let call = relay.accept();
        call.pass(call.hold(spoil));
        call.release();
        run.until(&["warning:", &relay.address, reason]);
        relay.accept().release();
        assert_eq!(run.finish().ok(), want, "{reason}");
    }
}

#[test]
fn a_protocol_mismatch_is_explained() {
    let reason = "protocol mismatch: one side speaks version";
    each_is_refused(&[
        (spoil!(Request::Job(job) => job.protocol += 1), reason),
        (spoil!(Request::Job(job) => job.protocol -= 1), reason),
        (spoil!(Response::Accepted(info) => info.protocol -= 1), reason),
        (spoil!(Response::Accepted(info) => info.protocol = 99), reason),
    ]);
}

#[test]
fn with_no_worker_of_its_protocol_a_run_exits_4() {
    let folder = Folder::new();
    folder.write("in.txt", "a;1.0\n");
    let worker = folder.worker(&[]);
    let relay = Relay::to(&worker);
    let run = Run::on(&folder, &[&relay.address], &["--wait", "0.2"]);
    let call = relay.accept();
    call.pass(call.hold(spoil!(Request::Job(job) => job.protocol -= 1)));
    call.release();
    run.finish().fails(4, &["protocol mismatch", "same release"]);
}

#[test]
fn a_server_without_the_service_is_a_protocol_mismatch() {
    let folder = Folder::new();
    let worker = folder.worker(&[]);
    let relay = Relay::to(&worker);
    let done = folder.coord(&["status", "--workers", folder.hosts(&[&relay.address])]);
    assert!(done.code == Some(4) && done.stderr.contains("protocol mismatch"), "{}", done.stderr);
}

#[test]
fn the_coordinator_refuses_invalid_results() {
    each_is_refused(&[
        (spoil!(Response::Accepted(info) => info.threads = 0), "impossible set of threads"),
        (
            spoil!(Response::Partial(encoded) => edit(encoded, |partial| partial.keys.clear())),
            "do not match their lengths",
        ),
        (
            spoil!(Response::Partial(encoded) => edit(encoded, |partial| partial.accumulated.clear())),
            "number of statistics",
        ),
        (
            spoil!(Response::Partial(encoded) => edit(encoded, |partial| partial.rows.as_mut().unwrap().values[0] += 1)),
            "do not add up",
        ),
        (
            spoil!(Response::Partial(encoded) => edit(encoded, |partial| partial.rows.as_mut().unwrap().width = 3)),
            "column of integers",
        ),
        (spoil!(Response::Summary(summary) => summary.attempt += 99), "not asked for"),
        (spoil!(Response::Summary(summary) => summary.bytes = u64::MAX), "larger than their range"),
        (spoil!(Response::Summary(summary) => summary.stopped = true), "without a bad row"),
    ]);
}

#[test]
fn the_worker_refuses_invalid_requests() {
    each_is_refused(&[
        (spoil!(Request::Job(job) => job.threads = Some(0)), "without threads"),
        (
            spoil!(Request::Job(job) => job.plan.as_mut().unwrap().columns.clear()),
            "do not fit together",
        ),
        (spoil!(Request::Job(job) => job.kernel = 99), "unknown enum value"),
        (spoil!(Request::Range(range) => range.segments.clear()), "without segments"),
        (spoil!(Request::Range(range) => range.segments[0].end = u64::MAX), "outside its file"),
        (
            spoil!(Request::Range(range) => range.segments[0].source = Some(Source::Path("in.txt".into()))),
            "relative",
        ),
        (
            spoil!(Request::Range(range) => range.segments[0].source = Some(Source::SharedAt(0))),
            "shared memory",
        ),
        (
            spoil!(Request::Range(range) => range.segments[0].source = Some(Source::Block("a;1".into()))),
            "outside its file",
        ),
        (spoil!(Request::Range(range) => range.segments[0].layout = None), "does not suit"),
    ]);
}

#[test]
fn a_message_that_comes_twice_is_not_counted_twice() {
    let (folder, want) = super::folder_with_input();
    let worker = folder.worker(&[]);
    let cases: [(Spoil, &str); 2] = [
        (|message| matches!(message, Message::Response(Response::Partial(_))), "do not add up"),
        (|message| message.is_summary(), "not asked for"),
    ];
    for (is_wanted, reason) in cases {
        let relay = Relay::to(&worker);
        let mut run = Run::on(&folder, &[&relay.address], &[]);
        let call = relay.accept();
        let message = call.hold(is_wanted);
        call.pass(message.clone());
        call.pass(message);
        call.release();
        run.until(&["lost worker", reason]);
        relay.accept().release();
        assert_eq!(run.finish().ok(), want);
    }
}

fn edit(encoded: &mut Vec<u8>, change: fn(&mut brc_proto::v1::Partial)) {
    let mut partial = <brc_proto::v1::Partial as prost::Message>::decode(&encoded[..]).unwrap();
    change(&mut partial);
    *encoded = prost::Message::encode_to_vec(&partial);
}
