"""Reads a table's whole Iceberg history with PyIceberg.

Takes the SqlCatalog properties on its first line. Then it answers each line, a table's name, with one line.
"""

import json
import sys

from pyiceberg.catalog.sql import SqlCatalog

from spelling import rows_of


def describe(table, snapshot):
    entries = [
        entry
        for manifest in snapshot.manifests(table.io)
        for entry in manifest.fetch_manifest_entry(table.io, discard_deleted=False)
    ]
    result = table.scan(snapshot_id=snapshot.snapshot_id).to_arrow()
    return {
        "id": snapshot.snapshot_id,
        "parent": snapshot.parent_snapshot_id,
        "operation": snapshot.summary.operation.value,
        "summary": snapshot.summary.additional_properties,
        "files": [[entry.status.name, entry.data_file.file_path, entry.data_file.record_count] for entry in entries],
        "columns": result.column_names,
        "rows": rows_of(result),
    }


def main():
    catalog = SqlCatalog("cistern", init_catalog_tables="false", **json.loads(sys.stdin.readline()))
    described = {}
    for line in sys.stdin:
        table = catalog.load_table(line.strip())
        for snapshot in table.snapshots():
            if snapshot.manifest_list not in described:
                described[snapshot.manifest_list] = describe(table, snapshot)
            elif not table.io.new_input(snapshot.manifest_list).exists():
                raise FileNotFoundError(snapshot.manifest_list)
        # It must not fail on anything in the manifests.
        table.inspect.entries()
        result = table.scan().to_arrow()
        snapshots = [described[snapshot.manifest_list] for snapshot in table.snapshots()]
        reply = {"uuid": str(table.metadata.table_uuid), "columns": result.column_names, "rows": rows_of(result)}
        print(json.dumps({**reply, "snapshots": snapshots}), flush=True)


main()
