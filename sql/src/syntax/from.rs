//! The tables of `FROM`, and how they are joined.

use sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, JoinConstraint, JoinOperator, ObjectName, TableAlias,
    TableFactor, TableWithJoins,
};

use super::Lowering;
use crate::Result;
use crate::catalog::{Setting, Table};
use crate::query::{Entry, Kept, Origin};
use crate::term::{Form, unsupported};

const READERS: [&str; 6] =
    ["read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"];

pub fn parts_of(name: &ObjectName) -> Vec<String> {
    name.0.iter().filter_map(|part| part.as_ident()).map(|part| part.value.clone()).collect()
}

impl Lowering<'_> {
    pub(super) fn entries(self, from: &[TableWithJoins]) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for TableWithJoins { relation, joins } in from {
            entries.push(self.entry(relation)?);
            for join in joins {
                use JoinOperator::*;
                let (kept, constraint) = match &join.join_operator {
                    Join(own) | Inner(own) | CrossJoin(own) => (Kept::Neither, own),
                    Left(own) | LeftOuter(own) => (Kept::Left, own),
                    Right(own) | RightOuter(own) if entries.len() == 1 => (Kept::Right, own),
                    Right(_) | RightOuter(_) => return Err("RIGHT JOIN is supported only of the first two tables; turn it into a LEFT JOIN".into()),
                    FullOuter(_) => return unsupported("FULL JOIN is"),
                    _ => return unsupported("ASOF, SEMI, ANTI and other such joins are"),
                };
                let (on, using) = match constraint {
                    JoinConstraint::On(test) => (Some(self.term(test)?), Some(Vec::new())),
                    JoinConstraint::Using(names) => {
                        (None, Some(names.iter().map(|name| parts_of(name).join(".")).collect()))
                    }
                    JoinConstraint::Natural => (None, None),
                    JoinConstraint::None => (None, Some(Vec::new())),
                    JoinConstraint::UsingAlias(..) => return unsupported("an alias of USING is"),
                };
                entries.push(Entry { kept, on, using, ..self.entry(&join.relation)? });
            }
        }
        Ok(entries)
    }

    pub(super) fn files(self, table: Table) -> Entry {
        let mut tables = self.tables.borrow_mut();
        if !tables.contains(&table) {
            tables.push(table.clone());
        }
        let stem = |path: &String| Some(path.rsplit('/').next()?.split('.').next()?.to_owned());
        let alias = table
            .paths
            .first()
            .and_then(stem)
            .or_else(|| Some(table.name.as_ref()?.rsplit('.').next()?.into()));
        Entry { alias, ..Entry::of(Origin::Files(table)) }
    }

    fn entry(self, factor: &TableFactor) -> Result<Entry> {
        let (mut entry, alias) = match factor {
            TableFactor::Table { sample: Some(_), .. }
            | TableFactor::Derived { sample: Some(_), .. } => return unsupported("samples are"),
            TableFactor::Table {
                name,
                alias,
                args: None,
                version: None,
                with_ordinality: false,
                ..
            } => (self.named_table(name), alias),
            TableFactor::Table {
                name, alias, args: Some(list), with_ordinality: false, ..
            } => (self.table_function(name, &list.args)?, alias),
            TableFactor::Function { name, alias, args, with_ordinality: false, .. } => {
                (self.table_function(name, args)?, alias)
            }
            TableFactor::UNNEST {
                alias,
                array_exprs,
                with_offset: false,
                with_ordinality: false,
                ..
            } if array_exprs.len() == 1 => {
                (Entry::of(Origin::Elements(self.term(&array_exprs[0])?)), alias)
            }
            TableFactor::Derived { lateral: false, subquery, alias, .. } => {
                (Entry::of(Origin::Queries(vec![self.query(subquery)?.into()])), alias)
            }
            TableFactor::Derived { .. } => {
                return unsupported("correlated subqueries (LATERAL) are");
            }
            TableFactor::NestedJoin { .. } => return unsupported("joins in parentheses are"),
            TableFactor::Pivot { .. } | TableFactor::Unpivot { .. } => {
                return unsupported("PIVOT and UNPIVOT are");
            }
            _ => return unsupported("that kind of table is"),
        };
        if let Some(TableAlias { name, columns, .. }) = alias {
            let kept = entry.names.iter().skip(columns.len()).cloned();
            entry.names =
                columns.iter().map(|column| column.name.value.clone()).chain(kept).collect();
            entry.alias = Some(name.value.clone());
        }
        Ok(entry)
    }

    fn named_table(self, name: &ObjectName) -> Entry {
        let whole = parts_of(name).join(".");
        if matches!(&name.0[..], [only] if only.as_ident().is_some_and(|own| own.quote_style == Some('\'')))
        {
            return self.files(Table { paths: vec![whole], ..Table::default() });
        }
        match self.named.iter().rfind(|own| own.name.eq_ignore_ascii_case(&whole)) {
            Some(own) => Entry {
                alias: Some(whole),
                names: own.columns.clone(),
                ..Entry::of(Origin::Queries(vec![own.query.clone()]))
            },
            None => self.files(Table { name: Some(whole), ..Table::default() }),
        }
    }

    fn table_function(self, name: &ObjectName, arguments: &[FunctionArg]) -> Result<Entry> {
        let function = parts_of(name).join(".").to_lowercase();
        let (first, options) = match arguments {
            [FunctionArg::Unnamed(FunctionArgExpr::Expr(list))] if function == "unnest" => {
                return Ok(Entry::of(Origin::Elements(self.term(list)?)));
            }
            _ if !READERS.contains(&function.as_str()) => {
                return Err(format!(
                    "the table function {function} is not supported; there are read_csv, read_json and unnest"
                ));
            }
            [FunctionArg::Unnamed(FunctionArgExpr::Expr(first)), options @ ..] => (first, options),
            _ => return Err(format!("{function} takes a path in quotes, or a list of them")),
        };
        let option = |option: &FunctionArg| match option {
            FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. } => {
                Ok((name.value.to_lowercase(), self.setting(value)?))
            }
            FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Identifier(name))) => {
                Ok((name.value.to_lowercase(), Setting::Text("true".into())))
            }
            _ => Err(format!("{function} takes its options as name = value")),
        };
        let (paths, options) =
            (self.setting(first)?.texts(), options.iter().map(option).collect::<Result<_>>()?);
        if paths.is_empty() {
            return Err(format!("{function} needs a path"));
        }
        Ok(self.files(Table { paths, name: None, function: Some(function), options }))
    }

    fn setting(self, value: &Expr) -> Result<Setting> {
        let text = |value: &Expr| {
            let term = self.term(value)?;
            match (term.name(), &term.form) {
                (Some(text), _) => Ok(text.to_owned()),
                (_, Form::String(text) | Form::Number(text)) => Ok(text.clone()),
                (_, Form::Truth(holds)) => Ok(holds.to_string()),
                _ => {
                    Err(format!("{} is no constant, which a path or an option must be", term.shown))
                }
            }
        };
        Ok(match value {
            Expr::Array(list) => Setting::List(list.elem.iter().map(text).collect::<Result<_>>()?),
            Expr::Dictionary(fields) => Setting::Pairs(
                fields
                    .iter()
                    .map(|own| Ok((own.key.value.clone(), text(&own.value)?)))
                    .collect::<Result<_>>()?,
            ),
            _ => Setting::Text(text(value)?),
        })
    }
}
