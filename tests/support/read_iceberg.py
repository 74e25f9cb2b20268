"""Reads tables with PyIceberg, which knows nothing of Cistern, and spells their values as Cistern's replies do.

Takes {"catalog": {SqlCatalog properties}, "scans": [{"table", "filter"?, "snapshot"?}]}, and prints one result a scan.
"""

import json
import sys

from pyiceberg.catalog.sql import SqlCatalog

from spelling import rows_of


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
