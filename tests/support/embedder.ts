import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** An OpenAI-compatible endpoint. `answer(texts, model)` gives the vectors, or an HTTP status. */
export async function startEmbedder(answer) {
  const endpoint = { answer, requests: [], url: '', close: () => server.close().closeAllConnections() };
  const server = createServer(async (request, response) => {
    const { model, input } = await json(request);
    endpoint.requests.push({ path: request.url, authorization: request.headers.authorization, model, input });
    const vectors = await endpoint.answer(input, model);
    if (typeof vectors === 'number') return void response.writeHead(vectors).end();
    // The protocol orders them by index, not by position.
    response.end(JSON.stringify({ data: vectors.map((embedding, index) => ({ index, embedding })).reverse() }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  endpoint.url = `http://127.0.0.1:${server.address().port}/v1`;
  return endpoint;
}
