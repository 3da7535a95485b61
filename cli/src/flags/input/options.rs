//! The options of `read_csv` and `read_json`, as the flags that they stand for.

use brc_sql::Setting;

use super::markers::Markers;
use super::{
    InputFlags, InputFormat, MarkOrNone, parse_character, parse_delimiter, parse_encoding,
    parse_mark,
};
use crate::units::parse_count;

/// The statement itself sees to the first of these. The others tune what DuckDB does, and change no answer.
const WITHOUT_FLAG: [&str; 16] = [
    "types",
    "dtypes",
    "column_types",
    "all_varchar",
    "filename",
    "auto_detect",
    "sample_size",
    "parallel",
    "buffer_size",
    "compression",
    "new_line",
    "max_line_size",
    "maximum_object_size",
    "maximum_depth",
    "union_by_name",
    "hive_partitioning",
];

impl InputFlags {
    pub fn take_option(
        &mut self,
        name: &str,
        value: &Setting,
        is_table: bool,
    ) -> Result<(), String> {
        let (text, truth) =
            (value.texts().concat(), || value.truth().ok_or("expected true or false"));
        let mark = || (!text.is_empty()).then(|| parse_mark(&text)).transpose();
        match name {
            "delim" | "sep" | "delimiter" => {
                (self.delimiter, self.whitespace) = (Some(parse_delimiter(&text)?), false);
                (self.input_format, self.line_format) = (Some(InputFormat::Csv), None);
            }
            "header" => (self.header, self.no_header) = (truth()?, !truth()?),
            "names" | "column_names" | "columns" if is_table => self.names = value.texts(),
            "skip" => self.skip = parse_count(&text)?,
            "quote" => self.quote = Some(MarkOrNone(mark()?)),
            "comment" => self.comment = Some(MarkOrNone(mark()?)),
            // A quote is escaped by itself anyway.
            "escape" => self.escape = mark()?.filter(|&mark| mark != b'"'),
            "encoding" => self.encoding = Some(parse_encoding(&text)?),
            "null_padding" => self.ragged = truth()?,
            "nullstr" => {
                let markers = value.texts().into_iter().filter(|own| !own.is_empty());
                self.na.extend(markers.map(|own| Markers(vec![own])))
            }
            "thousands" => self.thousands = Some(parse_character(&text)?),
            "decimal_separator" if [",", "."].contains(&&*text) => {
                (self.decimal_comma, self.decimal_point) = (text == ",", text == ".")
            }
            "columns" | "format" | "records" if !is_table && value.truth() != Some(false) => {}
            _ if WITHOUT_FLAG.contains(&name) => {}
            _ => return Err("brc lacks this option, or this value of it".into()),
        }
        Ok(())
    }
}
