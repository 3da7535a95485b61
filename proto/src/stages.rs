//! Conversions for what a plan has as one of several stages: joins, windows, and the values that those give.

use brc_common::plan::{
    Decimals, Edge, Expr, Frame, Function, Given, Held, Join, Partners, Window, WindowCall,
    WindowFunction,
};

use crate::invalid::Invalid;
use crate::v1;
use crate::v1::given::{self, Kind};

const RANKS: [(WindowFunction, &str); 3] = [
    (WindowFunction::RowNumber, "row_number"),
    (WindowFunction::Rank, "rank"),
    (WindowFunction::DenseRank, "dense_rank"),
];

impl From<Given> for v1::Given {
    fn from(given: Given) -> Self {
        let (kind, origin, index) = match given {
            Given::Cell { origin, column, .. } => (Kind::Cell, origin, column),
            Given::Window { call, .. } => (Kind::Window, 0, call),
            Given::Record => (Kind::Record, 0, 0),
            Given::Line => (Kind::Line, 0, 0),
            Given::KnownNames => (Kind::KnownNames, 0, 0),
        };
        let decimals = match given.held() {
            Held::Text => None,
            Held::Number(Decimals::Whole) => Some(given::Decimals::Whole(true)),
            Held::Number(Decimals::Fixed(places)) => Some(given::Decimals::Fixed(places)),
            Held::Number(Decimals::Exact) => Some(given::Decimals::Exact(true)),
            Held::Number(Decimals::Endless) => Some(given::Decimals::Endless(true)),
        };
        Self { kind: kind.into(), origin: origin as u32, index: index as u32, decimals }
    }
}

impl TryFrom<v1::Given> for Given {
    type Error = Invalid;

    fn try_from(given: v1::Given) -> Result<Self, Invalid> {
        let held = match given.decimals {
            None => Held::Text,
            Some(given::Decimals::Whole(_)) => Held::Number(Decimals::Whole),
            Some(given::Decimals::Fixed(places)) => {
                Held::Number(Decimals::Fixed(places.min(10_000)))
            }
            Some(given::Decimals::Exact(_)) => Held::Number(Decimals::Exact),
            Some(given::Decimals::Endless(_)) => Held::Number(Decimals::Endless),
        };
        Ok(match given.kind() {
            Kind::Unspecified => return Err("an unknown kind of value".into()),
            Kind::Cell => {
                Self::Cell { origin: given.origin as usize, column: given.index as usize, held }
            }
            Kind::Window => Self::Window { call: given.index as usize, held },
            Kind::Record => Self::Record,
            Kind::Line => Self::Line,
            Kind::KnownNames => Self::KnownNames,
        })
    }
}

impl From<&Join> for v1::Join {
    fn from(Join { partners, on, keeps_unmatched, filter }: &Join) -> Self {
        let [on, filter] = [on, filter].map(|test| test.as_ref().map(Into::into));
        let rest = Self { on, keeps_unmatched: *keeps_unmatched, filter, ..Self::default() };
        match partners {
            Partners::Elements(list) => Self { list: Some(list.into()), ..rest },
            Partners::Rows { keys, width, records } => Self {
                keys: keys.iter().map(Into::into).collect(),
                width: *width as u32,
                records: records.to_vec(),
                ..rest
            },
        }
    }
}

impl TryFrom<v1::Join> for Join {
    type Error = Invalid;

    fn try_from(join: v1::Join) -> Result<Self, Invalid> {
        let keys = join.keys.into_iter().map(Expr::try_from).collect::<Result<_, _>>()?;
        Ok(Self {
            partners: match join.list {
                Some(list) => Partners::Elements(list.try_into()?),
                None => Partners::Rows {
                    keys,
                    width: join.width as usize,
                    records: join.records.into(),
                },
            },
            on: join.on.map(TryInto::try_into).transpose()?,
            keeps_unmatched: join.keeps_unmatched,
            filter: join.filter.map(TryInto::try_into).transpose()?,
        })
    }
}

impl From<&Window> for v1::Window {
    fn from(Window { calls, outputs }: &Window) -> Self {
        let edge = |edge| match edge {
            Edge::Partition => None,
            Edge::Peers => Some(v1::window::Edge { row: None }),
            Edge::Row(row) => Some(v1::window::Edge { row: Some(row) }),
        };
        let call = |&WindowCall { function, frame, argument, second }| {
            let (function, shift) = match function {
                WindowFunction::Aggregate(function) => (function.to_string(), 0),
                WindowFunction::Shifted(rows) => ("shifted".into(), rows),
                rank => (RANKS.iter().find(|own| own.0 == rank).map_or("", |own| own.1).into(), 0),
            };
            let [argument, second] =
                [argument, second].map(|index: Option<usize>| index.map(|index| index as u32));
            v1::window::Call {
                function,
                shift,
                start: edge(frame.start),
                end: edge(frame.end),
                argument,
                second,
            }
        };
        let outputs = outputs.iter().map(|own| own.as_ref().map(Into::into).unwrap_or_default());
        Self { calls: calls.iter().map(call).collect(), outputs: outputs.collect() }
    }
}

impl TryFrom<v1::Window> for Window {
    type Error = Invalid;

    fn try_from(v1::Window { calls, outputs }: v1::Window) -> Result<Self, Invalid> {
        let edge = |edge: Option<v1::window::Edge>| {
            edge.map_or(Edge::Partition, |own| own.row.map_or(Edge::Peers, Edge::Row))
        };
        let call = |v1::window::Call { function, shift, start, end, argument, second }| {
            let function = match RANKS.iter().find(|own| own.1 == function) {
                Some(&(rank, _)) => rank,
                None if function == "shifted" => WindowFunction::Shifted(shift),
                None => WindowFunction::Aggregate(
                    Function::find(&function).ok_or("an unknown function")?,
                ),
            };
            let [argument, second] =
                [argument, second].map(|index| index.map(|index| index as usize));
            Ok(WindowCall {
                function,
                frame: Frame { start: edge(start), end: edge(end) },
                argument,
                second,
            })
        };
        let output = |expr: v1::Expr| (!expr.steps.is_empty()).then(|| expr.try_into()).transpose();
        Ok(Self {
            calls: calls.into_iter().map(call).collect::<Result<_, Invalid>>()?,
            outputs: outputs.into_iter().map(output).collect::<Result<_, _>>()?,
        })
    }
}
