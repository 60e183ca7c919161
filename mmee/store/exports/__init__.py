"""Incidents as files and data frames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO, Literal, get_args

from mmee.errors import UsageError
from mmee.io.json_values import serialize_json
from mmee.io.tables import write_csv_rows, write_parquet_rows
from mmee.render.incident_page import ResultGetter, write_incident_page
from mmee.store.exports.graphml import write_graphml
from mmee.store.exports.rows import COLUMNS, build_incident_row
from mmee.store.records import Incident

if TYPE_CHECKING:
    import pandas

__all__ = ["EXPORT_FORMATS", "ExportFormat", "build_data_frame", "write_incidents"]

ExportFormat = Literal["jsonl", "csv", "parquet", "geojson", "graphml", "html"]
EXPORT_FORMATS: tuple[ExportFormat, ...] = get_args(ExportFormat)
_PANDAS_TYPES = {"string": "str", "int64": "Int64", "double": "float64", "bool": "bool"}


def write_incidents(
    incidents: Iterable[Incident],
    sink: BinaryIO,
    export_format: ExportFormat,
    get_result: ResultGetter = lambda document_key: None,
) -> None:
    """Write `incidents` to `sink` in `export_format`, without holding them all in memory.

    `get_result` is the store's method of that name. Only the HTML page uses it, for the images.
    """
    match export_format:
        case "jsonl":
            sink.writelines(_encode_json(incident.model_dump()) + b"\n" for incident in incidents)
        case "csv":
            write_csv_rows(COLUMNS, map(build_incident_row, incidents), sink)
        case "parquet":
            write_parquet_rows(COLUMNS, map(build_incident_row, incidents), sink)
        case "geojson":
            _write_geojson(incidents, sink)
        case "graphml":
            write_graphml(incidents, sink)
        case "html":
            write_incident_page(incidents, get_result, sink)
        case _:
            raise UsageError(f"export_format must be one of {', '.join(EXPORT_FORMATS)}, got {export_format!r}")


def build_data_frame(incidents: Iterable[Incident]) -> pandas.DataFrame:
    """Return one row for each of `incidents`, with the columns of the CSV file. pandas must be installed."""
    import pandas

    frame = pandas.DataFrame(list(map(build_incident_row, incidents)), columns=list(COLUMNS))
    return frame.astype({column: _PANDAS_TYPES[column_type] for column, column_type in COLUMNS.items()})


def _encode_json(value: object) -> bytes:
    return serialize_json(value).encode(errors="backslashreplace")


def _write_geojson(incidents: Iterable[Incident], sink: BinaryIO) -> None:
    """An incident without coordinates has a null geometry, so that no incident is dropped."""
    sink.write(b'{"type": "FeatureCollection", "features": [')
    for index, row in enumerate(map(build_incident_row, incidents)):
        coordinates = [row["longitude"], row["latitude"]]
        geometry = None if None in coordinates else {"type": "Point", "coordinates": coordinates}
        feature = {"type": "Feature", "id": row["id"], "geometry": geometry, "properties": row}
        sink.write((b",\n" if index else b"\n") + _encode_json(feature))
    sink.write(b"\n]}\n")
