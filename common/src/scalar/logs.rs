//! What the cells of logs hold: JSON, and addresses.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::contract::{Outcome, Routine, Setting, routine};
use super::datum::Datum;
use crate::text::excerpt;

enum Step {
    Name(String),
    /// From the end if it is negative.
    Index(isize),
    /// Of a JSON Pointer: a name in an object, and an index in an array.
    Token(String),
}

/// `$.a."b c"[0]`, the JSON Pointer `/a/b c/0`, or else one name.
fn steps(path: &str) -> Option<Vec<Step>> {
    if let Some(pointer) = path.strip_prefix('/') {
        let step = |token: &str| Step::Token(token.replace("~1", "/").replace("~0", "~"));
        return Some(pointer.split('/').map(step).collect());
    }
    let Some(mut rest) = path.strip_prefix('$') else { return Some(vec![Step::Name(path.into())]) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let step;
        (step, rest) = if let Some(after) = rest.strip_prefix('[') {
            let (index, after) = after.split_once(']')?;
            (Step::Index(index.trim_start_matches('#').parse().ok()?), after)
        } else {
            let after = rest.strip_prefix('.')?;
            let bare = || {
                Some(after.split_at(after.find(['.', '[']).unwrap_or(after.len())))
                    .filter(|(name, _)| !matches!(*name, "" | "*"))
            };
            let (name, after) =
                after.strip_prefix('"').map_or_else(bare, |quoted| quoted.split_once('"'))?;
            (Step::Name(name.into()), after)
        };
        steps.push(step);
    }
    Some(steps)
}

fn follow<'a>(value: &'a RawValue, step: &Step) -> Option<&'a RawValue> {
    match step {
        Step::Token(token) if value.get().starts_with('[') => {
            follow(value, &Step::Index(token.parse().ok().filter(|&index| index >= 0)?))
        }
        Step::Name(name) | Step::Token(name) => serde_json::Deserializer::from_str(value.get())
            .deserialize_map(FirstNamed(name))
            .ok()?,
        &Step::Index(index) => {
            let elements: Vec<&RawValue> = serde_json::from_str(value.get()).ok()?;
            elements
                .get(index.try_into().ok().or(elements.len().checked_add_signed(index))?)
                .copied()
        }
    }
}

/// Finds a member of an object. Of duplicates DuckDB takes the first, where a map would keep the last.
struct FirstNamed<'a>(&'a str);

impl<'de> Visitor<'de> for FirstNamed<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut first = None;
        while let Some((name, value)) = members.next_entry::<String, &RawValue>()? {
            first = first.or((name == self.0).then_some(value));
        }
        Ok(first)
    }
}

/// A member as it is written. `AS_TEXT` takes the quotes off a string, and reads `null` as missing.
pub fn member<const AS_TEXT: bool>(setting: &Setting) -> Result<Routine, String> {
    let path = setting.text(1, "the path")?;
    let steps = steps(&path)
        .ok_or_else(|| format!("{} is no path such as '$.a.b[0]'", excerpt(path.as_bytes())))?;
    routine(move |arguments| {
        // The parser relies on UTF-8, and the cell may lie in a mapping that changes.
        let copy = arguments[0].text().to_vec();
        let whole: &RawValue = serde_json::from_slice(&copy).or(Err("not JSON"))?;
        Ok(match steps.iter().try_fold(whole, follow).map(RawValue::get) {
            None => Datum::Null,
            Some("null") if AS_TEXT => Datum::Null,
            Some(string) if AS_TEXT && string.starts_with('"') => Datum::of_text(
                serde_json::from_str::<String>(string).or(Err("not JSON"))?.into_bytes(),
            ),
            Some(other) => Datum::of_text(other.as_bytes().to_vec()),
        })
    })
}

pub fn is_json<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    // The parser relies on UTF-8, and the cell may lie in a mapping that changes.
    let copy = arguments[0].text().to_vec();
    Ok(Datum::integer(serde_json::from_slice::<&RawValue>(&copy).is_ok()))
}

/// An address may have a port, and `-` is a missing one.
pub fn in_subnet(setting: &Setting) -> Result<Routine, String> {
    let text = setting.text(1, "the subnet")?;
    let subnet = text.parse::<IpNet>().ok().or_else(|| Some(text.parse::<IpAddr>().ok()?.into()));
    let subnet = subnet
        .ok_or_else(|| format!("{} is no subnet such as '10.0.0.0/8'", excerpt(text.as_bytes())))?;
    routine(move |arguments| {
        let Ok(text) = String::from_utf8(arguments[0].text().trim_ascii().to_vec()) else {
            return Err(NO_ADDRESS);
        };
        if matches!(text.as_str(), "" | "-") {
            return Ok(Datum::Null);
        }
        let address =
            text.parse::<IpAddr>().or_else(|_| text.parse().map(|socket: SocketAddr| socket.ip()));
        let address = address.or(Err(NO_ADDRESS))?;
        Ok(Datum::integer(subnet.contains(&address) || subnet.contains(&address.to_canonical())))
    })
}

const NO_ADDRESS: &str = "not an IP address";
