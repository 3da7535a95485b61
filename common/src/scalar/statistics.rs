//! Statistics of the elements of a list.

use super::contract::{Routine, Setting, routine};
use super::datum::Datum;
use super::lists;
use super::numbers::QUOTIENT_DIGITS;
use super::running::Running;
use crate::number::{Digits, NumberFormat};
use crate::statistic::Function;

/// Its second argument is the name of a statistic of numbers.
pub fn of_list(setting: &Setting) -> Result<Routine, String> {
    let function =
        Function::find(&setting.text(1, "the statistic")?).filter(|own| !own.gives_argument());
    let function = function.ok_or("no statistic of numbers")?;
    routine(move |arguments| {
        let mut running = Running::new(function, false);
        for element in lists::elements(&arguments[0])?.iter().filter(|own| !own.is_null()) {
            let number = NumberFormat::plain(element.text()).ok_or("not a list of numbers")?;
            running.add(&Datum::Number(number), None);
        }
        let digits = Digits { places: None, significant: QUOTIENT_DIGITS };
        Ok(running.value().map_or(Datum::Null, |value| Datum::Number(value.rounded(digits))))
    })
}
