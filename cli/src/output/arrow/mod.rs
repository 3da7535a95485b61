//! Arrow and Parquet. One pass over the rows finds a type that holds each column, and a second writes them.

mod builder;
mod numbers;
mod types;

use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use brc_common::table::Batch;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::printer::Printer;
use super::report::Format;
use crate::console;
use types::Needs;

/// A row group is held in memory until it is whole.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub fn write(out: &mut File, printer: &Printer) -> io::Result<()> {
    let (report, schema) = (printer.report, schema(printer)?);
    let mut rows = printer.batches()?.map(|batch| convert(printer, &schema, &batch?));
    let written = match report.format {
        Format::Parquet => {
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
            let mut writer = ArrowWriter::try_new(out, schema.clone(), Some(properties.build()))
                .map_err(cause)?;
            rows.try_for_each(|batch| {
                writer.write(&batch.map_err(io::Error::other)?).map_err(cause)
            })?;
            return writer.close().map(drop).map_err(cause);
        }
        _ if report.is_to_file => {
            write_all(FileWriter::try_new(BufWriter::new(out), &schema), rows)
        }
        _ => write_all(StreamWriter::try_new(BufWriter::new(out), &schema), rows),
    };
    written.map_err(|error| match error {
        ArrowError::IoError(_, error) => error,
        other => io::Error::other(other),
    })
}

/// A closed pipe must stay known as one.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |own| *own),
        other => io::Error::other(other),
    }
}

fn write_all(
    writer: Result<impl RecordBatchWriter, ArrowError>,
    mut rows: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
) -> Result<(), ArrowError> {
    let mut writer = writer?;
    rows.try_for_each(|batch| writer.write(&batch?))?;
    writer.close()
}

fn schema(printer: &Printer) -> io::Result<SchemaRef> {
    let mut needs: Vec<_> =
        (0..printer.columns.len()).map(|column| Needs::new(printer, column)).collect();
    printer.for_each_cell(|column, cell| needs[column].add(cell))?;
    let fields = printer.columns.iter().zip(needs).map(|(column, needs)| {
        let of = needs.data_type().unwrap_or_else(|| {
            console::warn(format_args!(
                "{} is written as text, as no type holds all its digits; --round N may make it fit",
                brc_common::text::excerpt(column.name.as_bytes())
            ));
            arrow_schema::DataType::Utf8
        });
        Field::new(&column.name, of, true)
    });
    Ok(Arc::new(Schema::new(fields.collect::<Vec<_>>())))
}

fn convert(
    printer: &Printer,
    schema: &SchemaRef,
    batch: &Batch,
) -> Result<RecordBatch, ArrowError> {
    let mut columns = vec![Vec::new(); schema.fields().len()];
    batch.for_each_cell(|column, cell| columns[column].push(cell));
    let arrays =
        schema.fields().iter().zip(columns).enumerate().map(|(column, (field, cells))| {
            builder::array(printer, column, field.data_type(), &cells)
        });
    RecordBatch::try_new(schema.clone(), arrays.collect())
}
