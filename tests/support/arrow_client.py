"""Moves rows with PyArrow's own Flight client and IPC reader.

Takes a list of steps, each {"do": name, ...a tool's reply}, and prints one result a step.
"""

import base64
import json
import os
import sys
import urllib.error
import urllib.request

import pyarrow as pa
from pyarrow import flight

from spelling import rows_of

ROWS = 200_000


def sample():
    return pa.table({"n": range(ROWS), "word": pa.array([f"w{n % 3}" for n in range(ROWS)]).dictionary_encode()})


def described(table):
    table.validate(full=True)
    types = [str(field.type) for field in table.schema]
    return {"columns": table.column_names, "types": types, "count": len(table), "rows": rows_of(table.slice(0, 5))}


def flight_get(step):
    ticket = flight.Ticket(base64.b64decode(step["ticket_b64"]))
    return described(flight.connect(step["flight_uri"]).do_get(ticket).read_all())


def http_get(step):
    return described(pa.ipc.open_stream(urllib.request.urlopen(step["stream_url"])).read_all())


def file_get(step):
    return described(pa.ipc.open_file(urllib.request.urlopen(step["presigned_url"]).read()).read_all())


def flight_put(step):
    table = sample()
    descriptor = flight.FlightDescriptor.for_command(base64.b64decode(step["descriptor_command_b64"]))
    writer, replies = flight.connect(step["flight_uri"]).do_put(descriptor, table.schema)
    writer.write_table(table, max_chunksize=10_000)
    if step.get("die"):
        print("[]", flush=True)
        os._exit(0)
    writer.done_writing()
    reply = replies.read()
    writer.close()
    return json.loads(reply.to_pybytes())


def http_put(step):
    table, sink = sample(), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=10_000)
    request = urllib.request.Request(step["stream_url"], sink.getvalue().to_pybytes(), method="PUT")
    return json.load(urllib.request.urlopen(request))


def run(step):
    try:
        return globals()[step["do"]](step)
    except (pa.ArrowException, urllib.error.HTTPError) as error:
        return {"error": str(error)}


json.dump([run(step) for step in json.load(sys.stdin.buffer)], sys.stdout)
