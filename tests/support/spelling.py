"""Spells PyArrow's values as Cistern's replies do."""

import base64
import datetime
import decimal
import json
import math
import uuid

import pyarrow as pa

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
