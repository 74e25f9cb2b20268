"""Writes a Parquet file of orders with PyArrow. Takes {"path", "orders", "customers"}, and prints its row count."""

import json
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def remainder(values, divisor):
    return pc.subtract(values, pc.multiply(pc.divide(values, divisor), divisor))


def main():
    request = json.load(sys.stdin.buffer)
    ids = pa.array(range(request["orders"]), pa.int64())
    cents = remainder(pc.multiply(ids, 7919), 100_003)
    orders = {
        "order_id": ids,
        "customer_id": remainder(pc.multiply(ids, 7), request["customers"]).cast(pa.int32()),
        # The same digits, with the point two places to the left.
        "amount": cents.cast(pa.decimal128(19, 0)).cast(pa.decimal128(12, 0)).view(pa.decimal128(12, 2)),
        "trace": pc.add(ids, 2**40),
        "placed_at": pc.add(pc.multiply(ids, 1_000_001), 1_700_000_000_000_000).cast(pa.timestamp("us", "UTC")),
        "reference": pc.binary_join_element_wise("order", ids.cast(pa.string()), "-"),
    }
    pq.write_table(pa.table(orders), request["path"])
    print(len(ids))


main()
