//! The steps as a chart: a panel for each job, and for each step a bar within the bandwidth that it had.

use std::io;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::plan;
use super::report::{GIGABYTE, Report};
use super::step::{Bound, Step, Work};
use crate::output::chart::page::{self, Area, COLOURS, Drawn, FAINT_INK, GRID, INK, WIDTH, text};

const MARGIN: i32 = page::MARGIN as i32;
const HEADER_HEIGHT: u32 = 108;
const PANEL_TITLE_HEIGHT: u32 = 34;
const ROW_HEIGHT: u32 = 32;
const AXIS_HEIGHT: u32 = 30;
/// Left of the bars, for the shapes; right of them, for the figures.
const SIDE_WIDTHS: (u32, u32) = (190, 250);
const TRACK_HALF_HEIGHT: i32 = 12;
const BAR_HALF_HEIGHT: i32 = 8;

const BANDWIDTH: RGBColor = RGBColor(208, 215, 222);

pub fn draw(report: &Report) -> io::Result<String> {
    let panel_height =
        |steps: &[Step]| PANEL_TITLE_HEIGHT + ROW_HEIGHT * steps.len() as u32 + AXIS_HEIGHT;
    let height = HEADER_HEIGHT + report.jobs().map(panel_height).sum::<u32>() + MARGIN as u32 / 2;
    let peaks = report.steps.iter().map(|step| step.rate().max(step.bandwidth()));
    let axis_end = 1.05 * peaks.fold(0.0, f64::max) / GIGABYTE;

    let mut svg = String::new();
    let paint = |page: Area| {
        page.fill(&WHITE)?;
        let (header, mut rest) = page.split_vertically(HEADER_HEIGHT);
        draw_header(&header, report)?;
        for steps in report.jobs() {
            let panel;
            (panel, rest) = rest.split_vertically(panel_height(steps));
            draw_panel(&panel, steps, axis_end)?;
        }
        page.present()
    };
    paint(SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area())
        .map_err(io::Error::other)?;
    Ok(svg)
}

fn look(bound: Bound) -> (RGBColor, &'static str) {
    match bound {
        Bound::Cpu => (COLOURS[0], "bound by CPU"),
        Bound::Memory => (COLOURS[2], "bound by memory"),
        Bound::Disk => (COLOURS[3], "bound by disk"),
    }
}

fn draw_header(area: &Area, report: &Report) -> Drawn {
    let title = text(25, FontStyle::Bold, &INK, HPos::Left);
    area.draw_text("brc throughput against memory bandwidth", &title, (MARGIN, 30))?;
    let plain = text(16, FontStyle::Normal, &FAINT_INK, HPos::Left);
    let buses = match report.buses().len() {
        1 => "1 memory bus".into(),
        count => format!("{count} memory buses"),
    };
    area.draw_text(&format!("{}, {buses}", report.method()), &plain, (MARGIN, 56))?;

    let bounds = [Bound::Memory, Bound::Cpu, Bound::Disk]
        .into_iter()
        .filter(|&bound| report.steps.iter().any(|step| step.bound() == bound))
        .map(|bound| (look(bound), 14));
    let (mut x, y) = (MARGIN, 88);
    for ((colour, label), width) in
        bounds.chain([((BANDWIDTH, "read bandwidth"), 14), ((INK, "linear scaling"), 2)])
    {
        area.draw(&Rectangle::new([(x, y - 7), (x + width, y + 7)], colour.filled()))?;
        area.draw_text(label, &plain, (x + width + 6, y))?;
        x += width + 28 + 7 * label.len() as i32;
    }
    Ok(())
}

fn draw_panel(area: &Area, steps: &[Step], axis_end: f64) -> Drawn {
    let title = match steps[0].work {
        Work::Count => "Counting lines",
        Work::Aggregate => "Aggregating",
    };
    area.draw_text(title, &text(19, FontStyle::Bold, &INK, HPos::Left), (MARGIN, 18))?;
    let mut chart = ChartBuilder::on(area)
        .margin_top(PANEL_TITLE_HEIGHT)
        .margin_left(SIDE_WIDTHS.0)
        .margin_right(SIDE_WIDTHS.1)
        .x_label_area_size(AXIS_HEIGHT)
        .build_cartesian_2d(0.0..axis_end, steps.len() as f64..0.0)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .x_labels(7)
        .x_label_formatter(&|rate| format!("{}", (rate * 1e6).round() / 1e6))
        .label_style(("sans-serif", 15, &FAINT_INK))
        .axis_style(BANDWIDTH)
        .bold_line_style(GRID)
        .max_light_lines(0)
        .draw()?;

    let (left, top) = area.get_base_pixel();
    let right = (WIDTH - SIDE_WIDTHS.1) as i32;
    let faint = |anchor| text(15, FontStyle::Normal, &FAINT_INK, anchor);
    let columns =
        [(right + 58, "GB/s"), (right + 152, "of bandwidth"), (right + 226, "efficiency")];
    for (x, heading) in columns {
        area.draw_text(heading, &faint(HPos::Right), (x, 20))?;
    }
    for (row, step) in steps.iter().enumerate() {
        let place = |rate: f64| {
            let (x, y) = chart.backend_coord(&(rate / GIGABYTE, row as f64 + 0.5));
            (x - left, y - top)
        };
        let (start, y) = place(0.0);
        let bar = |from: i32, to: i32, half: i32, colour: RGBColor| {
            area.draw(&Rectangle::new([(from, y - half), (to, y + half)], colour.filled()))
        };
        bar(start, place(step.bandwidth()).0, TRACK_HALF_HEIGHT, BANDWIDTH)?;
        bar(start, place(step.rate()).0, BAR_HALF_HEIGHT, look(step.bound()).0)?;
        let linear = step.linear_rate(&steps[0]);
        if row > 0 && linear / GIGABYTE <= axis_end {
            bar(place(linear).0 - 1, place(linear).0 + 1, TRACK_HALF_HEIGHT, INK)?;
        }

        let plain = text(16, FontStyle::Normal, &INK, HPos::Right);
        area.draw_text(&plan::describe(step.workers, step.threads), &plain, (start - 12, y))?;
        let figures = [
            format!("{:.2}", step.rate() / GIGABYTE),
            format!("{:.0}%", 100.0 * step.share_of_bandwidth()),
            format!("{:.0}%", 100.0 * step.efficiency(&steps[0])),
        ];
        for ((x, _), figure) in columns.iter().zip(figures) {
            area.draw_text(&figure, &plain, (*x, y))?;
        }
    }
    Ok(())
}
