//! What stands around the records of a log, or between them.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Envelope {
    /// Each line is a record as it stands.
    #[default]
    None,
    /// Each line is a record once its colour codes are removed.
    Colours,
    /// A container runtime's `2026-03-03T10:00:00.1Z stdout F `. With `P` in place of `F`, the line goes on in the next.
    Container,
    /// Compose's `web-1  | `, or the `[pod/web/app] ` of `kubectl logs --prefix`.
    Service,
    /// `Mar  3 10:00:01 web1 app[32]: `, the same with an ISO time, or RFC 5424. Indented lines go on with a record.
    Syslog(Years),
    /// A time and a level. Lines that have no time go on with a record.
    Application,
    /// A line that matches this pattern starts a record, and the others go on with one.
    Records(String),
    /// Objects of JSON in any layout. They are the elements of an array, if there is one.
    Documents(Option<Array>),
}

/// Where a document of JSON has its records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Array {
    /// The members that lead to it. With none, the document is the array.
    pub path: Vec<String>,
    /// It was taken for the records only because the document seemed to have no other member.
    pub is_guess: bool,
}

/// Gives a year to the dates of a log that writes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Years {
    pub year: u16,
    /// The last day of the log's span, as [`Self::day`] numbers it. Later days belong to the year before.
    pub last_day: u16,
    /// The first day of the log's span. If it is greater than `last_day`, the log runs over New Year. A day outside the
    /// span has no certain year.
    pub first_day: u16,
}

impl Years {
    /// A number that orders the days of a year.
    pub fn day(month: u8, day: u8) -> u16 {
        32 * u16::from(month) + u16::from(day)
    }

    pub fn year_of(self, day: u16) -> Option<u16> {
        let (is_after, is_before) = (day >= self.first_day, day <= self.last_day);
        let is_within = if self.first_day <= self.last_day {
            is_after && is_before
        } else {
            is_after || is_before
        };
        is_within.then(|| self.year.saturating_sub((day > self.last_day).into()))
    }
}

impl Envelope {
    /// The columns that it gives.
    pub fn names(&self) -> &'static [&'static str] {
        match self {
            Self::None | Self::Colours | Self::Documents(_) => &[],
            Self::Container => &["time", "stream", "message"],
            Self::Service => &["service", "message"],
            Self::Syslog(_) => &["time", "host", "program", "pid", "message"],
            Self::Application => &["time", "level", "message"],
            Self::Records(_) => &["message"],
        }
    }

    /// Whether its times are those of ISO, with an offset. Only such a syslog needs no year.
    pub fn has_offsets(&self) -> bool {
        *self == Self::Container || *self == Self::Syslog(Years::default())
    }

    /// Whether only the start of the next record shows where one ends. A range then ends just where one starts.
    pub fn has_open_ends(&self) -> bool {
        matches!(self, Self::Syslog(_) | Self::Application | Self::Records(_))
    }
}

/// Compiles the pattern of `--pattern` or `--record-start`.
pub fn regex_of(pattern: &str) -> Result<regex::bytes::Regex, String> {
    regex::bytes::Regex::new(pattern).map_err(|error| error.to_string())
}
