// One request to a model. A server that cannot be reached gives an error without a code.

const PATIENCE = 30_000; // ms. The server may wait 20 seconds for a screened copy.

export async function post(server, model, query, body, options = {}) {
  const url = new URL(`api/models/${encodeURIComponent(model)}/${query}`, server);
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout?.(PATIENCE),
      ...options,
    });
    return await response.json();
  } catch {
    return { error: {} };
  }
}
