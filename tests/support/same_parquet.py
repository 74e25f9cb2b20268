"""Takes the paths of two Parquet files, and prints whether PyArrow reads the same columns, types and rows from both."""

import json
import sys

import pyarrow.parquet as pq

first, second = (pq.read_table(path) for path in json.load(sys.stdin.buffer))
json.dump(first.equals(second), sys.stdout)
