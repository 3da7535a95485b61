//! A line for each series, over time.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Point;
use super::page::{self, COLOURS, Drawn, FAINT_INK, GRID, MARGIN, Titles, plain, width_of};

const HEIGHT: u32 = 420;
const AXIS_HEIGHT: u32 = 56;
/// With more points, only those that stand alone get a dot.
const MOST_DOTS: usize = 200;

/// `points` all have a time, and are in its order.
pub fn draw(titles: &Titles, points: &[Point]) -> Drawn<String> {
    let time = |point: &Point| point.second.unwrap_or(0) as f64;
    let (first, last) = (points.first().map_or(0.0, time), points.last().map_or(0.0, time));
    let (slack, axis) =
        ((last - first).max(1.0) / 50.0, page::axis_of(points.iter().filter_map(|own| own.value)));
    let label_width = points.iter().map(|point| width_of(&point.label)).max().unwrap_or(0) as i32;
    page::draw(titles, HEIGHT, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN / 2)
            .margin_right(MARGIN as i32 + label_width / 2)
            .x_label_area_size(AXIS_HEIGHT)
            .y_label_area_size(100)
            .build_cartesian_2d(first - slack..last + slack, axis.clone())?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .x_labels(0)
            .y_labels(7)
            .y_label_formatter(&|value| page::tick(value, &axis))
            .x_desc(&titles.key)
            .y_desc(&titles.value)
            .label_style(("sans-serif", 16, &FAINT_INK))
            .axis_style(FAINT_INK)
            .bold_line_style(GRID)
            .max_light_lines(0)
            .draw()?;
        let place = |point: &Point, value: f64| {
            let (x, y) = chart.backend_coord(&(time(point), value));
            (x, y - area.get_base_pixel().1)
        };
        // The ticks are at keys, as many as there is room for.
        let mut free_from = 0;
        for point in points {
            let (x, y) = place(point, axis.start);
            if x >= free_from {
                area.draw(&PathElement::new([(x, y), (x, y + 6)], FAINT_INK))?;
                area.draw_text(&point.label, &plain(&FAINT_INK, HPos::Center), (x, y + 18))?;
                free_from = x + label_width + 24;
            }
        }
        for (series, colour) in COLOURS.iter().enumerate() {
            let own = points.iter().filter(|point| point.series == series);
            let places: Vec<_> = own.map(|point| Some(place(point, point.value?))).collect();
            for run in places.split(Option::is_none).filter(|run| !run.is_empty()) {
                let run: Vec<_> = run.iter().flatten().copied().collect();
                for &dot in run.iter().filter(|_| points.len() <= MOST_DOTS || run.len() == 1) {
                    area.draw(&Circle::new(dot, 3, colour.filled()))?;
                }
                area.draw(&PathElement::new(run, colour.stroke_width(2)))?;
            }
        }
        Ok(())
    })
}
