//! Reads a statement into its clauses, and refuses what brc does not run.

use sqlparser::ast::{
    self, Distinct, GroupByExpr, LimitClause, OrderByKind, OrderByOptions, OrderBySort, Query,
    SelectItem, SetExpr, TableFactor,
};
use sqlparser::dialect::DuckDbDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::Result;
use crate::lower::lower;
use crate::select::{Select, Sorting};
use crate::term::{MAX_DEPTH, Term, too_deep, unsupported};

/// Of names, keywords and operators. A chain of operators is as deep as it is long, though the parser does not count it so.
const MAX_WORDS: usize = 10_000;

#[derive(Debug, Default)]
pub struct Statement {
    /// The path or the glob in `FROM`, if it has one.
    pub input: Option<String>,
    /// A name in `FROM`, which may be that of a file.
    pub table: Option<String>,
    pub select: Select,
}

impl Statement {
    pub fn parse(text: &str) -> Result<Self> {
        match &syntax(text)?[..] {
            [ast::Statement::Query(query)] => Self::of_query(query, text),
            [_] => unsupported("other statements than SELECT are"),
            [] => {
                Err("there is no statement; give one such as 'SELECT k, sum(v) FROM t GROUP BY k'"
                    .into())
            }
            _ => unsupported("several statements are"),
        }
    }

    fn of_query(query: &Query, text: &str) -> Result<Self> {
        let lower = |expr| lower(expr, text);
        let select = match &*query.body {
            _ if query.with.is_some() => return unsupported("WITH and subqueries are"),
            SetExpr::Select(select) => select,
            SetExpr::SetOperation { op, .. } => return unsupported(&format!("{op} is")),
            SetExpr::Query(_) => return unsupported("subqueries are"),
            _ => return unsupported("other statements than SELECT are"),
        };
        refuse_clauses(query, select)?;
        let mut statement = Self::default();
        statement.select.is_distinct = select.distinct == Some(Distinct::Distinct);
        statement.take_table(select)?;
        for item in &select.projection {
            statement.select.items.push(match item {
                SelectItem::UnnamedExpr(expr) => (lower(expr)?, None),
                SelectItem::ExprWithAlias { expr, alias } => (lower(expr)?, Some(alias.value.clone())),
                _ => return Err("SELECT * is not supported, as brc lists groups and not rows; name the columns, and GROUP BY them".into()),
            });
        }
        statement.select.filter = select.selection.as_ref().map(lower).transpose()?;
        statement.select.having = select.having.as_ref().map(lower).transpose()?;
        statement.select.group_by = match &select.group_by {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => None,
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => {
                let keys = keys.iter().flat_map(|key| {
                    if let ast::Expr::Tuple(parts) = key {
                        parts
                    } else {
                        std::slice::from_ref(key)
                    }
                });
                Some(keys.map(lower).collect::<Result<_>>()?)
            }
            _ => return unsupported("ROLLUP, CUBE and GROUPING SETS are"),
        };
        statement.take_order(query, text)?;
        statement.take_limit(query, text)?;
        Ok(statement)
    }

    fn take_table(&mut self, select: &ast::Select) -> Result<()> {
        let relation = match &select.from[..] {
            [] => return Ok(()),
            [only] if only.joins.is_empty() => &only.relation,
            _ => return unsupported("joins are"),
        };
        let (name, alias) = match relation {
            TableFactor::Table { args: Some(_), .. } => {
                return Err("table functions are not supported; write FROM 'file.csv', and give flags for how it is read".into());
            }
            TableFactor::Table { sample: Some(_), .. } => return unsupported("samples are"),
            TableFactor::Table { alias: Some(alias), .. } if !alias.columns.is_empty() => {
                return Err(
                    "names for a table's columns are not supported; give them with --names".into(),
                );
            }
            TableFactor::Table { name, alias, version: None, with_ordinality: false, .. } => {
                (name, alias)
            }
            TableFactor::Derived { .. } => return unsupported("subqueries are"),
            TableFactor::NestedJoin { .. } => return unsupported("joins are"),
            _ => return unsupported("that kind of table is"),
        };
        let parts: Vec<_> = name.0.iter().filter_map(|part| part.as_ident()).collect();
        let whole = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
        let own = if matches!(parts[..], [only] if only.quote_style == Some('\'')) {
            let file = self.input.insert(whole).rsplit('/').next().unwrap_or_default();
            file.split('.').next().map(String::from)
        } else {
            self.table = Some(whole);
            parts.last().map(|part| part.value.clone())
        };
        self.select.qualifier = alias.as_ref().map(|alias| alias.name.value.clone()).or(own);
        Ok(())
    }

    fn take_order(&mut self, query: &Query, text: &str) -> Result<()> {
        let sorting = |term, options: &OrderByOptions| match options.sort {
            Some(OrderBySort::Using(_)) => unsupported("USING is"),
            _ => Ok(Sorting {
                term,
                is_descending: options.sort == Some(OrderBySort::Desc),
                has_nulls_first: options.nulls_first == Some(true),
            }),
        };
        self.select.order_by = match query.order_by.as_ref().map(|order| &order.kind) {
            None => Vec::new(),
            Some(OrderByKind::All(options)) => (1..=self.select.items.len())
                .map(|position| sorting(Term::number(&position.to_string()), options))
                .collect::<Result<_>>()?,
            Some(OrderByKind::Expressions(all)) => all
                .iter()
                .map(|own| sorting(lower(&own.expr, text)?, &own.options))
                .collect::<Result<_>>()?,
        };
        Ok(())
    }

    fn take_limit(&mut self, query: &Query, text: &str) -> Result<()> {
        let count = |expr| {
            lower(expr, text)?
                .whole_number()
                .ok_or_else(|| "LIMIT and OFFSET take a whole number".to_owned())
        };
        match &query.limit_clause {
            None => {}
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                self.select.limit = limit.as_ref().map(count).transpose()?;
                self.select.offset =
                    offset.as_ref().map_or(Ok(0), |offset| count(&offset.value))?;
            }
            Some(_) => return Err("write LIMIT N OFFSET M".into()),
        }
        Ok(())
    }
}

fn syntax(text: &str) -> Result<Vec<ast::Statement>> {
    let dialect = DuckDbDialect {};
    let mut tokens = Tokenizer::new(&dialect, text)
        .tokenize_with_location()
        .map_err(|error| format!("the statement cannot be read: {error}"))?;
    let (mut words, mut depth) = (0, 0usize);
    for token in tokens.iter_mut().map(|token| &mut token.token) {
        match token {
            Token::Whitespace(_)
            | Token::Comma
            | Token::Number(..)
            | Token::SingleQuotedString(_) => continue,
            Token::LParen | Token::LBracket => depth += 1,
            Token::RParen | Token::RBracket => depth = depth.saturating_sub(1),
            // The dialect would take `tags -> 'a'` for a lambda.
            Token::Arrow => *token = Token::HashArrow,
            // It would bind `||` as tightly as `*`.
            Token::StringConcat => *token = Token::HashLongArrow,
            Token::HashArrow | Token::HashLongArrow | Token::HexStringLiteral(_) => {
                return unsupported(&format!("{token} is"));
            }
            Token::Word(word)
                if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("isnull") =>
            {
                return unsupported("ISNULL, in place of IS NULL, is");
            }
            _ => {}
        }
        words += usize::from(!matches!(
            token,
            Token::LParen | Token::LBracket | Token::RParen | Token::RBracket
        ));
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
    }
    if words > MAX_WORDS {
        return Err(
            "the statement is too long; the limit is 10,000 names, keywords and operators".into()
        );
    }
    let mut parser = Parser::new(&dialect)
        .with_recursion_limit(MAX_DEPTH + 10)
        .with_tokens_with_locations(tokens);
    parser.parse_statements().map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(),
        ParserError::ParserError(reason) | ParserError::TokenizerError(reason) => {
            format!("the statement cannot be read: {reason}")
        }
    })
}

fn refuse_clauses(query: &Query, select: &ast::Select) -> Result<()> {
    let clauses = [
        (!select.named_window.is_empty() || select.qualify.is_some(), "windows and QUALIFY are"),
        (matches!(select.distinct, Some(Distinct::On(_))), "DISTINCT ON is"),
        (select.top.is_some() || query.fetch.is_some(), "TOP and FETCH, in place of LIMIT, are"),
        (select.into.is_some(), "INTO is"),
        (!select.lateral_views.is_empty(), "joins are"),
        (
            select.prewhere.is_some() || !select.connect_by.is_empty() || select.exclude.is_some(),
            "that clause is",
        ),
        (
            [&select.cluster_by, &select.distribute_by].iter().any(|all| !all.is_empty())
                || !select.sort_by.is_empty(),
            "that clause is",
        ),
        (
            !query.locks.is_empty()
                || !query.pipe_operators.is_empty()
                || query.for_clause.is_some(),
            "that clause is",
        ),
        (query.settings.is_some() || query.format_clause.is_some(), "that clause is"),
    ];
    clauses
        .into_iter()
        .find(|(is_there, _)| *is_there)
        .map_or(Ok(()), |(_, what)| unsupported(what))
}
