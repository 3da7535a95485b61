//! What all charts share: the title, the legend, colours and lettering.

use std::io;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use unicode_width::UnicodeWidthStr;

pub const WIDTH: u32 = 880;
pub const MARGIN: u32 = 24;
const LINE_HEIGHT: u32 = 22;

pub const INK: RGBColor = RGBColor(31, 35, 40);
pub const FAINT_INK: RGBColor = RGBColor(89, 99, 110);
pub const GRID: RGBColor = RGBColor(234, 237, 240);
/// The first seven stay apart for colour-blind readers.
pub const COLOURS: [RGBColor; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(40, 40, 40),
    RGBColor(140, 90, 60),
    RGBColor(120, 80, 200),
    RGBColor(160, 160, 160),
];

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;

pub struct Titles {
    pub value: String,
    pub key: String,
    /// The legend's heading, and the name of each series.
    pub legend: Option<(String, Vec<String>)>,
}

pub fn text(size: u32, weight: FontStyle, colour: &RGBColor, anchor: HPos) -> TextStyle<'_> {
    ("sans-serif", size, weight).into_font().color(colour).pos(Pos::new(anchor, VPos::Center))
}

pub fn plain(colour: &RGBColor, anchor: HPos) -> TextStyle<'_> {
    text(16, FontStyle::Normal, colour, anchor)
}

/// Estimates the width of plain text in pixels, as the reader's font is not known.
pub fn width_of(text: &str) -> u32 {
    8 * text.width() as u32
}

/// The range of an axis that includes zero and all the values.
pub fn axis_of(values: impl Iterator<Item = f64>) -> Range<f64> {
    match values.fold((0f64, 0f64), |(least, most), value| (least.min(value), most.max(value))) {
        (0.0, 0.0) => 0.0..1.0,
        (least, most) => 1.04 * least..1.04 * most,
    }
}

/// The label of a round value on an axis.
pub fn tick(value: &f64, axis: &Range<f64>) -> String {
    let rounded: f64 = format!("{value:.9e}").parse().unwrap_or(*value);
    match (axis.end - axis.start, value.abs()) {
        (span, size) if size < span * 1e-9 => "0".into(),
        (_, 1e-5..1e10) => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// `paint` gets an area of so many pixels' height, under the title and the legend.
pub fn draw(titles: &Titles, height: u32, paint: impl FnOnce(&Area) -> Drawn) -> Drawn<String> {
    let (mut x, mut y, mut entries) = (MARGIN, MARGIN + 6, Vec::new());
    if let Some((name, series)) = &titles.legend {
        y += LINE_HEIGHT + 8;
        for (colour, label) in
            [(None, name)].into_iter().chain(COLOURS.iter().map(Some).zip(series))
        {
            if x + width_of(label) + 40 > WIDTH {
                (x, y) = (MARGIN, y + LINE_HEIGHT);
            }
            entries.push((x as i32, y as i32, colour, label));
            x += width_of(label) + if colour.is_some() { 36 } else { 16 };
        }
    }
    let (mut svg, top) = (String::new(), y + LINE_HEIGHT);
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH, top + height)).into_drawing_area();
        page.fill(&WHITE)?;
        let title = if titles.key.is_empty() {
            titles.value.clone()
        } else {
            format!("{} by {}", titles.value, titles.key)
        };
        page.draw_text(
            &title,
            &text(24, FontStyle::Bold, &INK, HPos::Left),
            (MARGIN as i32, MARGIN as i32 + 6),
        )?;
        for (x, y, colour, label) in entries {
            match colour {
                Some(colour) => {
                    page.draw(&Rectangle::new([(x, y - 7), (x + 14, y + 7)], colour.filled()))?;
                    page.draw_text(label, &plain(&INK, HPos::Left), (x + 20, y))?;
                }
                None => page.draw_text(label, &plain(&FAINT_INK, HPos::Left), (x, y))?,
            }
        }
        paint(&page.split_vertically(top).1)?;
        page.present()?;
    }
    Ok(svg)
}
