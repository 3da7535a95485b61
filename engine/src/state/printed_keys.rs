//! Saved states of version 1 hold a key that is a number as printed text, such as `-2.5`. Today it is in binary.

use brc_common::NumberFormat;
use brc_common::plan::Plan;
use brc_common::scalar::Storage;
use brc_common::text::key;

use super::partial::Partial;
use crate::aggregate::Integers;

impl Partial {
    /// Translates a partial of version 1 that has passed its check. `None` if such a key is no printed number.
    pub fn with_number_keys_in_binary(self, plan: &Plan) -> Option<Self> {
        let storages: Vec<_> = plan.keys.iter().map(|key| key.storage()).collect();
        if !storages.contains(&Storage::Number) {
            return Some(self);
        }
        let (mut keys, mut key_lengths) = (Vec::new(), Integers::with_capacity(self.groups()));
        for printed in self.keys() {
            let cells = key::cells(printed, storages.len()).zip(&storages);
            let key = key::join(&cells.map(translate).collect::<Option<Vec<_>>>()?);
            key_lengths.push(key.len() as i64);
            keys.extend(key);
        }
        Some(Self { keys, key_lengths, ..self })
    }
}

fn translate((cell, storage): (&[u8], &Storage)) -> Option<Vec<u8>> {
    if *storage != Storage::Number || cell.is_empty() {
        return Some(cell.to_vec());
    }
    let mut binary = Vec::new();
    key::write_number(&NumberFormat::written(cell)?, &mut binary);
    Some(binary)
}

#[cfg(test)]
mod tests {
    use brc_common::plan::Expr;

    use super::*;

    fn partial(keys: &[[&[u8]; 2]]) -> Partial {
        let keys: Vec<_> = keys.iter().map(|cells| key::join(cells)).collect();
        Partial {
            key_lengths: keys.iter().map(|key| key.len() as i64).collect(),
            rows: keys.iter().map(|_| 1).collect(),
            keys: keys.concat(),
            accumulated: Vec::new(),
        }
    }

    #[test]
    fn only_the_cells_of_numbers_change() {
        let plan = Plan { keys: vec![Expr::Number(0), Expr::Cell(1)], ..Plan::default() };
        let printed = partial(&[[b"2.5", b"2.5"], [b"", b""], [b"-300", b"x"]]);
        let binary = partial(&[[&[1, 25], b"2.5"], [b"", b""], [&[0, 0xd4, 0xfe], b"x"]]);
        assert_eq!(printed.with_number_keys_in_binary(&plan), Some(binary));
        assert_eq!(partial(&[[b"x", b"1"]]).with_number_keys_in_binary(&plan), None);
    }
}
