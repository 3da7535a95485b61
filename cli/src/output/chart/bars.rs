//! A bar for each row, from the top down, between its key and its value.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::Point;
use super::page::{
    self, COLOURS, Drawn, FAINT_INK, GRID, INK, MARGIN, Titles, WIDTH, plain, width_of,
};

const ROW_HEIGHT: u32 = 22;
const AXIS_HEIGHT: u32 = 56;

pub fn draw(titles: &Titles, points: &[Point]) -> Drawn<String> {
    let widest = |width: fn(&Point) -> u32| points.iter().map(width).max().unwrap_or(0);
    let left =
        MARGIN + widest(|point| width_of(&point.label)).max(width_of(&titles.key)).min(WIDTH / 2);
    let right = MARGIN + widest(|point| width_of(&point.digits)).min(WIDTH / 4) + 8;
    let (rows, axis) =
        (points.len().max(1) as u32, page::axis_of(points.iter().filter_map(|own| own.value)));
    page::draw(titles, ROW_HEIGHT * (rows + 1) + AXIS_HEIGHT + MARGIN / 2, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin_top(ROW_HEIGHT)
            .margin_left(left + 10)
            .margin_right(right)
            .margin_bottom(MARGIN / 2)
            .x_label_area_size(AXIS_HEIGHT)
            .build_cartesian_2d(axis.clone(), f64::from(rows)..0.0)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .x_labels(6)
            .x_label_formatter(&|value| page::tick(value, &axis))
            .x_desc(&titles.value)
            .label_style(("sans-serif", 16, &FAINT_INK))
            .axis_style(FAINT_INK)
            .bold_line_style(GRID)
            .max_light_lines(0)
            .draw()?;
        area.draw_text(
            &titles.key,
            &plain(&FAINT_INK, HPos::Right),
            (left as i32, ROW_HEIGHT as i32 / 2),
        )?;
        for (row, Point { key, label, series, value, digits, .. }) in points.iter().enumerate() {
            let place = |value: f64| {
                let (x, y) = chart.backend_coord(&(value, row as f64 + 0.5));
                (x, y - area.get_base_pixel().1)
            };
            let ((zero, y), (end, _)) = (place(0.0), place(value.unwrap_or(0.0)));
            let corners = [(zero.min(end), y - 8), (zero.max(end), y + 8)];
            area.draw(&Rectangle::new(corners, COLOURS[*series].filled()))?;
            area.draw_text(digits, &plain(&INK, HPos::Right), ((WIDTH - MARGIN) as i32, y))?;
            // The series of one key stand together under its name.
            if titles.legend.is_none()
                || points[..row].last().is_none_or(|before| before.key != *key)
            {
                area.draw_text(label, &plain(&INK, HPos::Right), (left as i32, y))?;
            }
        }
        Ok(())
    })
}
