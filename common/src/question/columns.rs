//! Finds columns by name or by number.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::bucket::Bucket;
use crate::layout::Column;
use crate::text::spelling::fold_case;

/// A key column, which may hold times or numbers that go into buckets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub column: Column,
    pub bucket: Option<Bucket>,
}

/// Why an argument names no column.
#[derive(Debug, PartialEq, Eq)]
pub enum Miss {
    Unknown(String),
    /// With two of the columns that it could be.
    Ambiguous(String, usize, usize),
    /// What follows the colon is no bucket.
    Bucket(String),
}

/// The columns of a file, or of the output.
#[derive(Clone, Default)]
pub struct Columns {
    /// Empty if there is no header.
    header: Vec<String>,
    width: usize,
    /// Names that are found only where the header lacks them.
    outside: Vec<String>,
    /// By trimmed, case-folded name.
    by_loose_name: OnceCell<HashMap<String, Vec<usize>>>,
}

impl Columns {
    pub fn named(mut header: Vec<String>) -> Self {
        for (index, name) in header.iter_mut().enumerate().filter(|(_, name)| trim(name).is_empty())
        {
            *name = unnamed(index);
        }
        Self { width: header.len(), header, ..Self::default() }
    }

    pub fn numbered(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn with_outside(&self, names: &[String]) -> Self {
        Self { outside: names.into(), ..self.clone() }
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn name(&self, index: usize) -> String {
        let outside = || self.outside.get(index.checked_sub(Column::OUTSIDE)?);
        self.header
            .get(index)
            .or_else(outside)
            .map_or_else(|| unnamed(index), |name| trim(name).into())
    }

    pub fn column(&self, index: usize) -> Column {
        Column { index, name: self.name(index) }
    }

    /// The columns of one argument: a name, or a list of names and numbers with commas between.
    pub fn find(&self, argument: &str) -> Result<Vec<Column>, Miss> {
        self.find_listed(argument, |part| Ok(self.column(self.find_one(part)?)))
    }

    /// The same, where each column may have a bucket after it.
    pub fn find_keys(&self, argument: &str) -> Result<Vec<Key>, Miss> {
        self.find_listed(argument, |part| {
            let whole = self.find_one(part);
            let (Err(Miss::Unknown(_)), Some((name, unit))) = (&whole, part.rsplit_once(':'))
            else {
                return Ok(Key { column: self.column(whole?), bucket: None });
            };
            match (self.find_one(name), Bucket::parse(unit)) {
                (found, bucket @ Some(_)) => Ok(Key { column: self.column(found?), bucket }),
                (Ok(_), None) => Err(Miss::Bucket(unit.into())),
                (Err(_), None) => Err(Miss::Unknown(part.into())),
            }
        })
    }

    fn find_listed<T>(
        &self,
        argument: &str,
        find: impl Fn(&str) -> Result<T, Miss>,
    ) -> Result<Vec<T>, Miss> {
        if !argument.contains(',') || self.header.iter().any(|name| name == argument) {
            return Ok(vec![find(argument)?]);
        }
        let listed: Result<_, _> = argument.split(',').map(&find).collect();
        listed.or_else(|miss| find(argument).map(|column| vec![column]).map_err(|_| miss))
    }

    pub fn find_one(&self, argument: &str) -> Result<usize, Miss> {
        let outside = self.outside.iter().position(|name| name == argument.trim());
        match (self.find_inside(argument), outside) {
            (Err(Miss::Unknown(_)), Some(index)) => Ok(Column::OUTSIDE + index),
            (found, _) => found,
        }
    }

    fn find_inside(&self, argument: &str) -> Result<usize, Miss> {
        let unknown = || Miss::Unknown(argument.into());
        let by_position = position(argument).filter(|&index| index < self.width);
        if argument.starts_with('#') && position(argument).is_some() {
            return by_position.ok_or_else(unknown);
        }
        if self.header.is_empty() {
            let by_default_name = || position(argument.strip_prefix('c')?);
            return by_position
                .or_else(by_default_name)
                .filter(|&index| index < self.width)
                .ok_or_else(unknown);
        }
        let loose = self.loosely(argument);
        let exact: Vec<usize> =
            loose.iter().copied().filter(|&index| self.header[index] == argument).collect();
        match if exact.is_empty() { loose } else { &exact } {
            [] => by_position.ok_or_else(unknown),
            [only] => Ok(*only),
            [first, second, ..] => Err(Miss::Ambiguous(argument.into(), *first, *second)),
        }
    }

    fn loosely(&self, name: &str) -> &[usize] {
        let by_loose_name = self.by_loose_name.get_or_init(|| {
            let mut columns = HashMap::<_, Vec<_>>::new();
            for (index, name) in self.header.iter().enumerate() {
                columns.entry(fold_case(name.trim())).or_default().push(index);
            }
            columns
        });
        by_loose_name.get(&fold_case(name.trim())).map_or(&[], Vec::as_slice)
    }
}

fn trim(name: &str) -> &str {
    name.trim_matches([' ', '\t'])
}

/// The column of `t:day`, and its bucket.
pub fn bucketed(argument: &str) -> Option<(&str, Bucket)> {
    argument.rsplit_once(':').and_then(|(name, unit)| Some((name, Bucket::parse(unit)?)))
}

/// The index that `3` or `#3` stands for.
pub fn position(argument: &str) -> Option<usize> {
    let digits = trim(argument.strip_prefix('#').unwrap_or(argument));
    digits.parse::<usize>().ok().filter(|_| !digits.starts_with('+'))?.checked_sub(1)
}

pub fn unnamed(index: usize) -> String {
    format!("c{}", index + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_wins_over_every_other_reading() {
        let columns =
            Columns::named(["a", "b", "a,b", "1", " Speed", "A", ""].map(String::from).into());
        for (argument, want) in [
            ("a,b", &[2][..]),
            ("b,a", &[1, 0]),
            ("1", &[3]),
            ("#1", &[0]),
            ("2,speed", &[1, 4]),
            ("A", &[5]),
            ("c7", &[6]),
        ] {
            let found = columns.find(argument).unwrap();
            assert!(found.iter().map(|column| &column.index).eq(want), "{argument}");
        }
        assert_eq!(columns.find(" a"), Err(Miss::Ambiguous(" a".into(), 0, 5)));
        for argument in ["0", "8", "#8", "", "c1"] {
            assert_eq!(columns.find(argument), Err(Miss::Unknown(argument.into())));
        }
    }
}
