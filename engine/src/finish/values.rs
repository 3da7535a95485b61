//! Works out the plan's expressions for a group.

use brc_common::Value;
use brc_common::plan::{Call, Expr, Plan, Program};
use brc_common::scalar::{Datum, Refusal, Storage};

use super::totals::Totals;
use crate::aggregate::Narrow;
use crate::state::Groups;

/// Where the values of an expression come from.
pub enum Source<'a> {
    Key(usize),
    Call(Call),
    Computed(Program<'a>),
}

impl<'a> Source<'a> {
    pub fn new(plan: &Plan, expr: &'a Expr) -> Self {
        match *expr {
            Expr::Key(key) => Self::Key(key),
            Expr::Call(call) => Self::Call(plan.calls[call]),
            _ => Self::Computed(
                Program::new(expr, plan.zone.as_ref()).expect("the plan has passed its check"),
            ),
        }
    }
}

pub struct Group<'a> {
    pub plan: &'a Plan,
    pub totals: &'a Totals,
    pub groups: &'a Groups,
    /// For each argument, the summaries of all groups with their scale, if they are only machine words.
    pub narrow: &'a [Option<(&'a [Narrow], u8)>],
    pub id: u32,
    /// For each key column.
    pub key_storages: &'a [Storage],
    /// The cells of the group's key.
    pub cells: &'a [&'a [u8]],
}

impl Group<'_> {
    /// Whether one of its key's cells is a text, and not a number in binary.
    #[inline(always)]
    pub fn has_text_key(&self, key: usize) -> bool {
        self.key_storages[key] == Storage::Text
    }

    pub fn datum<'s>(&'s self, source: &'s Source) -> Result<Datum<'s>, Refusal> {
        match source {
            Source::Key(key) => Ok(self.plan.key_value(*key, self.cells[*key])),
            Source::Call(call) => Ok(self.groups.finish(*call, self.id).into()),
            Source::Computed(program) => program.run(&|leaf| match *leaf {
                Expr::Total(call) => Ok(self.totals.of_call(call)),
                _ => self.datum(&Source::new(self.plan, leaf)).map(Datum::into_owned),
            }),
        }
    }

    /// Passes the value to `take` by reference. The commonest values are built in place, as moving
    /// one takes longer than building it.
    #[inline(always)]
    pub fn show(
        &self,
        source: &Source,
        mut take: impl FnMut(Option<&Value>),
    ) -> Result<(), Refusal> {
        match *source {
            Source::Call(Call { argument: None, .. }) => {
                take(Some(&Value::Count(self.groups.rows(self.id))))
            }
            Source::Call(call @ Call { function, argument: Some(argument), .. }) => {
                let quick = |(narrow, scale): (&[Narrow], u8)| {
                    narrow[self.id as usize].finish(function, scale)
                };
                match &self.narrow[argument].and_then(quick) {
                    Some(value) => take(Some(value)),
                    None => take(self.groups.finish(call, self.id).as_ref()),
                }
            }
            _ => take(self.datum(source)?.into_value().as_ref()),
        }
        Ok(())
    }
}
