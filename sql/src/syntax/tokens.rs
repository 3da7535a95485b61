//! Checks the size of a statement, and mends the tokens that the parser would take otherwise than DuckDB does.

use sqlparser::ast;
use sqlparser::dialect::DuckDbDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::Result;
use crate::term::{MAX_DEPTH, too_deep, unsupported};

/// The most names, keywords and operators in a statement. This also bounds the depth of a chain such as `a + b + c`,
/// which the parser's recursion limit does not count.
const MAX_WORDS: usize = 10_000;

/// Parses a text. Also returns all its words, in lower case.
pub fn parse(text: &str) -> Result<(Vec<ast::Statement>, Vec<String>)> {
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
            Token::Word(word)
                if matches!(word.keyword, Keyword::PIVOT | Keyword::UNPIVOT) && words == 0 =>
            {
                return unsupported("PIVOT and UNPIVOT are");
            }
            Token::Word(word)
                if word.quote_style.is_none()
                    && words == 0
                    && word.value.eq_ignore_ascii_case("summarize") =>
            {
                return Err(
                    "SUMMARIZE is not supported; `brc-coord describe FILE` does the same".into()
                );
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
    let name = |own: &TokenWithSpan| {
        if let Token::Word(word) = &own.token { Some(word.value.to_lowercase()) } else { None }
    };
    let names = tokens.iter().filter_map(name).collect();
    let mut parser = Parser::new(&dialect)
        .with_recursion_limit(MAX_DEPTH + 10)
        .with_tokens_with_locations(with_stars(respelled(tokens)));
    parser.parse_statements().map(|all| (all, names)).map_err(|error| match error {
        ParserError::RecursionLimitExceeded => too_deep(),
        ParserError::ParserError(reason) | ParserError::TokenizerError(reason) => {
            format!("the statement cannot be read: {reason}")
        }
    })
}

fn is_keyword(token: Option<&TokenWithSpan>, keyword: Keyword) -> bool {
    token.is_some_and(|own| matches!(&own.token, Token::Word(word) if word.keyword == keyword))
}

/// Puts `WHERE` into `FILTER (…)`, makes `IN (…)` of `IN […]`, and moves `IGNORE NULLS` behind its call.
fn respelled(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let (mut all, mut are_lists): (Vec<TokenWithSpan>, Vec<bool>) = Default::default();
    for mut next in tokens.into_iter().filter(|own| !matches!(own.token, Token::Whitespace(_))) {
        if let [.., close, filter, open] = &all[..]
            && (&close.token, &open.token) == (&Token::RParen, &Token::LParen)
            && is_keyword(Some(filter), Keyword::FILTER)
            && !is_keyword(Some(&next), Keyword::WHERE)
        {
            all.push(TokenWithSpan { token: Token::make_keyword("WHERE"), span: next.span });
        }
        match next.token {
            Token::LBracket if is_keyword(all.last(), Keyword::IN) => {
                are_lists.push(false);
                next.token = Token::LParen;
            }
            Token::RParen
                if matches!(&all[..], [.., treatment, nulls]
                    if is_keyword(Some(nulls), Keyword::NULLS)
                        && (is_keyword(Some(treatment), Keyword::IGNORE)
                            || is_keyword(Some(treatment), Keyword::RESPECT))) =>
            {
                all.insert(all.len() - 2, next);
                continue;
            }
            Token::LBracket => are_lists.push(true),
            Token::RBracket if are_lists.pop() == Some(false) => next.token = Token::RParen,
            _ => {}
        }
        all.push(next);
    }
    all
}

/// Puts `SELECT *` before each `FROM` that starts a query which has no `SELECT`.
fn with_stars(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    /// What has been seen of a query, within one pair of brackets.
    #[derive(Clone, Copy)]
    enum Seen {
        Nothing,
        With,
        FromAt(usize),
        Other,
    }
    let (mut levels, mut places) = (vec![Seen::Nothing], Vec::new());
    let mut close =
        |seen| places.extend(if let Some(Seen::FromAt(at)) = seen { Some(at) } else { None });
    for (index, own) in tokens.iter().enumerate() {
        let keyword =
            if let Token::Word(word) = &own.token { word.keyword } else { Keyword::NoKeyword };
        let seen = levels.pop();
        match (&own.token, keyword, seen) {
            (Token::LParen, _, Some(Seen::Nothing)) => levels.extend([Seen::Other, Seen::Nothing]),
            (Token::LParen, ..) => levels.extend(seen.into_iter().chain([Seen::Nothing])),
            (Token::RParen, ..) => close(seen),
            (_, Keyword::UNION | Keyword::EXCEPT | Keyword::INTERSECT, _) => {
                close(seen);
                levels.push(Seen::Nothing);
            }
            (_, Keyword::WITH, Some(Seen::Nothing)) => levels.push(Seen::With),
            (_, Keyword::FROM, Some(Seen::Nothing | Seen::With)) => {
                levels.push(Seen::FromAt(index))
            }
            (_, Keyword::ALL | Keyword::DISTINCT, _) => levels.extend(seen),
            (_, Keyword::SELECT, _) | (_, _, Some(Seen::Nothing)) => levels.push(Seen::Other),
            _ => levels.extend(seen),
        }
    }
    close(levels.pop());
    let with_star = |(index, own): (usize, TokenWithSpan)| {
        let (span, added) = (
            own.span,
            places.contains(&index).then(|| [Token::make_keyword("SELECT"), Token::Mul]),
        );
        added.into_iter().flatten().map(move |token| TokenWithSpan { token, span }).chain([own])
    };
    tokens.into_iter().enumerate().flat_map(with_star).collect()
}
