use std::collections::HashSet;
use std::io::{Read, Seek};
use std::os::fd::OwnedFd;

use super::*;

fn args(rows: u64) -> GenerateArgs {
    GenerateArgs { rows, keys: None, stations: None, seed: 0, output: None, threads: Some(2) }
}

fn text_of(generator: &Generator) -> String {
    let mut file = tempfile::tempfile().unwrap();
    generator.write_to(&mut file).unwrap();
    file.rewind().unwrap();
    io::read_to_string(file).unwrap()
}

fn generate(args: GenerateArgs) -> String {
    text_of(&Generator::new(&args).unwrap())
}

fn with_stations(stations: &[u8], rows: u64) -> Result<Generator, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stations");
    std::fs::write(&path, stations).unwrap();
    Generator::new(&GenerateArgs { stations: Some(path), ..args(rows) })
}

fn split(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().map(|line| line.split_once(';').unwrap())
}

fn names_in(text: &str) -> HashSet<&str> {
    split(text).map(|(name, _)| name).collect()
}

#[test]
fn a_seed_keeps_its_rows_between_versions_and_platforms() {
    let sample = generate(GenerateArgs { keys: Some(12), ..args(1000) });
    assert_eq!(sample, include_str!("../../../sample/measurements.txt"));
}

#[test]
fn another_seed_gives_other_rows_for_the_same_names() {
    let (first, second) = (generate(args(1000)), generate(GenerateArgs { seed: 1, ..args(1000) }));
    assert_ne!(first, second);
    assert_eq!(names_in(&first), names_in(&second));
}

#[test]
fn threads_and_chunk_size_do_not_change_the_bytes() {
    let expected = generate(args(2000));
    assert_eq!(expected.lines().count(), 2000);
    for (threads, rows_per_chunk) in [(1, 1), (3, 7), (8, 65), (64, 1999)] {
        assert_eq!(
            text_of(&Generator { threads, rows_per_chunk, ..Generator::new(&args(2000)).unwrap() }),
            expected
        );
    }
    assert_eq!(generate(args(0)), "");
}

#[test]
fn a_pipe_gets_the_same_bytes_as_a_file_of_several_blocks() {
    let generator =
        with_stations(format!("{};1\nb;2", "a".repeat(5000)).as_bytes(), 8000).ok().unwrap();
    let (reader, writer) = io::pipe().unwrap();
    let reading = thread::spawn(|| io::read_to_string(reader).unwrap());
    generator.write_to(&mut OwnedFd::from(writer).into()).unwrap();
    let piped = reading.join().unwrap();
    assert!(piped.len() > 16 << 20 && piped == text_of(&generator));
    assert_eq!(names_in(&piped), HashSet::from([&*"a".repeat(5000), "b"]));
}

#[test]
fn a_closed_pipe_stops_an_endless_run() {
    let (mut reader, writer) = io::pipe().unwrap();
    let reading = thread::spawn(move || reader.read_exact(&mut [0; 100]).unwrap());
    let result =
        Generator::new(&args(u64::MAX)).unwrap().write_to(&mut OwnedFd::from(writer).into());
    assert_eq!(result.unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    reading.join().unwrap();
}

#[test]
fn every_key_appears_once_there_are_enough_rows() {
    for keys in [1, 2, 413, 30_000] {
        assert_eq!(
            names_in(&generate(GenerateArgs { keys: Some(keys), ..args(keys) })).len() as u64,
            keys
        );
    }
    for keys in [0, MAX_KEYS + 1] {
        assert!(matches!(
            Generator::new(&GenerateArgs { keys: Some(keys), ..args(1) }),
            Err(Error::Usage(_))
        ));
    }
}

#[test]
fn default_names_have_the_lengths_of_the_challenge() {
    let text = generate(args(1000));
    let mut names = Vec::from_iter(names_in(&text));
    names.sort_by_key(|name| name.len());
    assert_eq!((names.len(), names[413 / 2].len()), (413, 7));
    assert!((4..=8).contains(&names.iter().filter(|name| name.len() >= 16).count()));
    assert!((5..=40).contains(&names.iter().filter(|name| !name.is_ascii()).count()));
    assert!(names.iter().all(|name| name.trim() == *name));
}

#[test]
fn values_are_gaussian_with_one_decimal() {
    let text = text_of(&with_stations(b"a;-3.5", 50_000).ok().unwrap());
    let errors: Vec<f64> = split(&text)
        .map(|(_, value)| {
            let number: f64 = value.parse().unwrap();
            assert_eq!(format!("{:.1}", number + 0.0), value);
            number + 3.5
        })
        .collect();
    let moment = |power| {
        errors.iter().map(|error| (error / 10.0).powi(power)).sum::<f64>() / errors.len() as f64
    };
    assert!(
        moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.02 && (moment(4) - 3.0).abs() < 0.15
    );

    let noise = noise::Noise::new();
    assert!(noise.tenths(0) < -600 && noise.tenths(u32::MAX) > 600);
}

#[test]
fn values_stay_in_range() {
    let text = text_of(&with_stations(b"hot;99.9\ncold;-99.9", 1000).ok().unwrap());
    assert!(split(&text).all(|(_, value)| value.parse::<f64>().unwrap().abs() <= 99.9));
}

#[test]
fn stations_may_have_marks_comments_and_blank_lines() {
    let stations = "\u{feff}# places\r\nSão Tomé;25.12\r\n\r\n  \nB \"2\"; -4 \nC#;1e1";
    let text = text_of(&with_stations(stations.as_bytes(), 50).ok().unwrap());
    assert_eq!(names_in(&text), HashSet::from(["São Tomé", "B \"2\"", "C#"]));
}

#[test]
fn bad_stations_are_refused_with_their_line() {
    let cases: [(&[u8], &str); 11] = [
        (b"a;1\n\nb", ":3: expected `name;mean`"),
        (b"a;warm", ":1: the mean \"warm\" is not a number"),
        (b"a;100", "is not between"),
        (b"a;NaN", "is not between"),
        (b";1", "is empty"),
        (b"a;b;1", "holds the separator"),
        (b"\"a;1", "starts with a quote"),
        (b"a\rb;1", "control character"),
        (b"\xff;1", "not UTF-8"),
        (&vec![b'a'; 2 << 20], "longer than"),
        (b"# nothing\n", "no stations"),
    ];
    for (stations, expected) in cases {
        assert!(
            matches!(with_stations(stations, 1), Err(Error::Data(text)) if text.contains(expected)),
            "{expected}"
        );
    }
    let missing = GenerateArgs { stations: Some("no/such/file".into()), ..args(1) };
    assert!(matches!(Generator::new(&missing), Err(Error::Io(_))));
}
