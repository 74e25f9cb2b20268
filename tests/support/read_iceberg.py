"""Reads tables with PyIceberg, which knows nothing of Cistern, and spells their values as Cistern's replies do.

Takes {"catalog": {SqlCatalog properties}, "scans": [{"table", "filter"?, "snapshot"?}]}, and prints one result a scan.
"""

import base64
import datetime
import decimal
import json
import math
import sys
import uuid

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

MAX_SAFE_INTEGER = 2**53 - 1


def spell(value):
    match value:
        case int() if abs(value) > MAX_SAFE_INTEGER:
            return str(value)
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case decimal.Decimal():
            return format(value, "f")
        case bytes():
            return base64.b64encode(value).decode()
        case uuid.UUID():
            return str(value)
        case datetime.date() | datetime.time():
            return value.isoformat().replace("+00:00", "Z")
        case list():
            return [spell(item) for item in value]
        case dict():
            return {spell(key): spell(item) for key, item in value.items()}
        case _:
            return value


def rows_of(table: pa.Table):
    return [[spell(value) for value in row.values()] for row in table.to_pylist(maps_as_pydicts="strict")]


def read(catalog, request):
    table = catalog.load_table(request["table"])
    scan = table.scan(row_filter=request.get("filter", "true"), snapshot_id=request.get("snapshot"))
    result = scan.to_arrow()
    return {
        "columns": result.column_names,
        "types": [str(field.field_type) for field in scan.projection().fields],
        "rows": rows_of(result),
        "filesRead": len(list(scan.plan_files())),
        "snapshots": [snapshot.snapshot_id for snapshot in table.snapshots()],
        "listed": table.name() in catalog.list_tables(table.name()[:-1]),
    }


def main():
    request = json.load(sys.stdin.buffer)
    # Otherwise PyIceberg would make the catalog's tables where they are missing.
    catalog = SqlCatalog("cistern", init_catalog_tables="false", **request["catalog"])
    json.dump([read(catalog, scan) for scan in request["scans"]], sys.stdout)


main()
