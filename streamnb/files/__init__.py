"""CSV, TSV, JSON Lines and Parquet files, gzipped or not, read as a stream of events."""

from streamnb.files.data_file import DataFile, read_rows
from streamnb.files.source import FileError

__all__ = ["DataFile", "FileError", "read_rows"]
