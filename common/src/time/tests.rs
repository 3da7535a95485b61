use super::*;

fn read(format: &str, text: &str, unit: TimeUnit) -> Result<String, TimeError> {
    let (_, minute) =
        unit.bucket_of(format.parse::<TimeFormat>().unwrap().read(text.as_bytes(), unit)?);
    Ok(String::from_utf8_lossy(&minute[..unit.length()]).into())
}

#[test]
fn every_spelling_of_one_minute_is_that_minute() {
    for (format, text) in [
        ("iso", "2019-03-23T20:21"),
        ("iso", " 2019-03-23 20:21:09.5Z "),
        ("iso", "2019-03-23t20:21:60z"),
        ("iso", "2019-03-24T01:51:09+05:30"),
        ("iso", "2019-03-23 15:21:09 -0500"),
        ("iso", "2019-03-23 21:21:09,1234567890123+01"),
        ("iso", "2019-03-23 20:21:09 UTC"),
        ("iso", "2019-03-23T21:21+01:00[Europe/Paris]"),
        ("iso", "20190323T202109Z"),
        ("iso", "2019-082T20:21"),
        ("iso", "2019-W12-6T20:21"),
        ("iso", "2019-03-23T24:00+03:39"),
        ("epoch", "1553372469.9"),
        ("epoch-ms", "1553372519999"),
        ("%s", "1553372469"),
        ("%m/%d/%y %I:%M %p", "3/23/19 8:21 PM"),
        ("[%d/%b/%Y:%T %z]", "[23/Mar/2019:13:21:09 -0700]"),
    ] {
        assert_eq!(
            read(format, text, TimeUnit::Minute).as_deref(),
            Ok("2019-03-23T20:21"),
            "{text}"
        );
    }
}

#[test]
fn dates_and_coarser_times_fill_the_buckets_that_they_settle() {
    assert_eq!(read("iso", "20240229", TimeUnit::Hour).as_deref(), Ok("2024-02-29T00"));
    assert_eq!(read("iso", "2024-02", TimeUnit::Month).as_deref(), Ok("2024-02"));
    assert_eq!(read("%b %Y", "Feb 2024", TimeUnit::Year).as_deref(), Ok("2024"));
    assert_eq!(read("epoch", "-0.5", TimeUnit::Day).as_deref(), Ok("1969-12-31"));
    assert_eq!(read("iso", "2024-02", TimeUnit::Day), Err(TimeError::TooCoarse));
    assert_eq!(read("iso", "2024", TimeUnit::Month), Err(TimeError::TooCoarse));
}

#[test]
fn nothing_is_guessed() {
    for (format, text, error) in [
        ("iso", "04/12/2023", TimeError::NotIso),
        ("iso", "1553372469", TimeError::NotIso),
        ("iso", "2019-03-23T24:01", TimeError::NotIso),
        ("iso", "2019-03-23 08:21 PM", TimeError::NotIso),
        ("iso", "2019-03-23T20:21[Europe/Paris]", TimeError::NotIso),
        ("iso", "2023-02-29", TimeError::Impossible),
        ("iso", "2023-13-01T00:00:00Z", TimeError::Impossible),
        ("iso", "0000-01-01T00:00+01", TimeError::OutOfRange),
        ("epoch", "1553372469000", TimeError::OutOfRange),
        ("epoch", "1e9", TimeError::NotEpoch),
        ("%d/%m/%Y", "04/12/23", TimeError::ShortYear),
    ] {
        assert_eq!(read(format, text, TimeUnit::Year), Err(error), "{text}");
    }
    for format in ["", "dd/mm/yyyy", "%d/%m", "%F %I:%M", "%F %Z", "%Y %H", "%"] {
        assert!(format.parse::<TimeFormat>().is_err(), "{format}");
    }
}

#[test]
fn the_calendar_is_that_of_jiff() {
    let years = [0, 1, 4, 100, 400, 1900, 1969, 1970, 2000, 2023, 2024, 2100, 9999];
    for day in years
        .into_iter()
        .flat_map(|year| date(year, 1, 1).series(jiff::Span::new().days(1)).take(366))
    {
        let days = calendar::days_of(day.year() as u32, day.month() as u32, day.day() as u32);
        assert_eq!(days * calendar::DAY, day.duration_since(date(1970, 1, 1)).as_secs());
        let second = days * calendar::DAY + 86_399;
        for (_, unit) in TimeUnit::NAMES {
            let name = |second| unit.bucket_of(second).1[..unit.length()].to_vec();
            let seconds = unit.bucket_of(second).0;
            assert_eq!(name(second), format!("{day}T23:59").as_bytes()[..unit.length()]);
            assert_eq!([seconds.start, seconds.end - 1].map(name), [second; 2].map(name));
            let beside = [seconds.start - 1, seconds.end]
                .into_iter()
                .filter(|second| calendar::SECONDS.contains(second));
            assert!(beside.map(name).all(|other| other != name(second)));
        }
    }
}
