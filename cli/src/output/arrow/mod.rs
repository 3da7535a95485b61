//! Arrow and Parquet. One pass over the rows finds a type that holds each column, and a second writes them.

mod builder;
mod lists;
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

use super::batches::map_batches;
use super::printer::Printer;
use super::report::Format;
use crate::console;
use types::Needs;

/// A row group is held in memory until it is whole.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub fn write(out: &mut File, printer: &Printer) -> io::Result<()> {
    let schema = schema(printer)?;
    if printer.report.format == Format::Parquet {
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
        let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties.build()));
        let mut writer = writer.map_err(parquet_cause)?;
        for_each_batch(printer, &schema, |batch| writer.write(batch).map_err(parquet_cause))?;
        writer.close().map(drop).map_err(parquet_cause)
    } else if printer.report.is_to_file {
        write_ipc(FileWriter::try_new(BufWriter::new(out), &schema), printer, &schema)
    } else {
        write_ipc(StreamWriter::try_new(BufWriter::new(out), &schema), printer, &schema)
    }
}

/// Unwraps the I/O error inside Parquet's, so that the caller can still recognise a broken pipe.
fn parquet_cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |own| *own),
        other => io::Error::other(other),
    }
}

fn arrow_cause(error: ArrowError) -> io::Error {
    if let ArrowError::IoError(_, cause) = error { cause } else { io::Error::other(error) }
}

fn write_ipc(
    writer: Result<impl RecordBatchWriter, ArrowError>,
    printer: &Printer,
    schema: &SchemaRef,
) -> io::Result<()> {
    let mut writer = writer.map_err(arrow_cause)?;
    for_each_batch(printer, schema, |batch| writer.write(batch).map_err(arrow_cause))?;
    writer.close().map_err(arrow_cause)
}

fn for_each_batch(
    printer: &Printer,
    schema: &SchemaRef,
    mut write: impl FnMut(&RecordBatch) -> io::Result<()>,
) -> io::Result<()> {
    let convert = |batch: &Batch| convert(printer, schema, batch);
    map_batches(printer, convert, |batch| write(&batch.map_err(arrow_cause)?)).map(drop)
}

fn schema(printer: &Printer) -> io::Result<SchemaRef> {
    let of_no_rows = || -> Vec<_> {
        (0..printer.columns.len()).map(|column| Needs::new(printer, column)).collect()
    };
    let of_batch = |batch: &Batch| {
        let mut needs = of_no_rows();
        batch.for_each_cell(|column, cell| needs[column].add(cell));
        needs
    };
    let mut needs = of_no_rows();
    map_batches(printer, of_batch, |of_batch| {
        needs.iter_mut().zip(&of_batch).for_each(|(needs, other)| needs.widen(other));
        Ok(())
    })?;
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
