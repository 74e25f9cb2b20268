"""Runs one scenario with the official Python MCP client. It reads a request as JSON, and prints what it saw."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from mcp.client.oauth import BrowserAuth

Json = dict[str, Any]

ENDLESS = "SELECT count(*) AS n FROM range(10000000) a(x), range(10000000) b(y) WHERE x + y = -1"
CITIES = [{"city": "Zürich", "people": 2**53 + 1}, {"city": "Leeds", "people": None}]


async def call(client: Client, tool: str, **arguments: Any) -> Json:
    """The client checks each result against the tool's output schema."""
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        return {"refused": json.loads(result.content[0].text)}
    return result.structured_content


async def remember(client: Client) -> Json:
    return await call(client, "remember_dataset", name="cities", source={"kind": "inline", "records": CITIES})


async def everyday(client: Client) -> Json:
    seen: Json = {
        "protocol": client.protocol_version,
        "tools": [tool.name for tool in (await client.list_tools()).tools],
        "written": await remember(client),
        "queried": await call(client, "query_memory", sql="SELECT city, people FROM cities ORDER BY city"),
        "failed": await call(client, "query_memory", sql="SELECT nope FROM cities"),
    }
    uris = [str(resource.uri) for resource in (await client.list_resources()).resources]
    uri = next(uri for uri in uris if uri.endswith("/cities"))
    seen["resource"] = (await client.read_resource(uri)).contents[0].text
    try:
        await client.read_resource(f"{uri}_missing")
    except MCPError as error:
        seen["missing_resource"] = error.message
    return seen


async def cancel(client: Client) -> Json:
    progress: asyncio.Queue[str | None] = asyncio.Queue()

    async def note(_done: float, _total: float | None, message: str | None) -> None:
        progress.put_nowait(message)

    arguments = {"new_name": "endless", "sql": ENDLESS}
    running = asyncio.create_task(client.call_tool("derive_dataset", arguments, progress_callback=note))
    message = await progress.get()
    running.cancel()
    await asyncio.wait([running])
    # Writes to one name take turns, so this one waits for the other to end.
    return {"progress": message, "next": await call(client, "derive_dataset", new_name="endless", sql="SELECT 1 AS n")}


async def job(client: Client) -> Json:
    started = await call(client, "query_memory", sql="SELECT 6 * 7 AS n")
    ended = started
    while ended["status"] == "running":
        ended = await call(client, "check_job", job_id=started["job_id"])
    endless = await call(client, "query_memory", sql=ENDLESS)
    cancelled = await call(client, "check_job", job_id=endless["job_id"], cancel=True)
    return {"started": started, "ended": ended, "cancelled": cancelled}


SCENARIOS: dict[str, Callable[[Client], Awaitable[Json]]] = {
    scenario.__name__: scenario for scenario in (remember, everyday, cancel, job)
}


async def show_page(url: str) -> None:
    print(json.dumps({"page": url}), flush=True)


async def main(request: Json) -> None:
    server = request.get("url") or StdioServerParameters(**request["stdio"])
    auth = BrowserAuth("Python test client", open_url=show_page) if request.get("oauth") else None
    async with Client(server, mode=request.get("mode", "auto"), auth=auth) as client:
        print(json.dumps(await SCENARIOS[request["scenario"]](client)))


asyncio.run(main(json.load(sys.stdin)))
