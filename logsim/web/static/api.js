// Requests to the daemon.

// The page's own address: with a proxy's prefix, and without a password that was typed into it.
export const BASE = new URL(".", location.origin + location.pathname).href;
const TIMEOUT = 20_000; // /api/lines may read for 15 seconds
const WAITS_WHEN_BUSY = [300, 1000];

// `status` is 0 if logsim itself gave no answer.
export class ApiError extends Error {
  constructor(message, status = 0, body = {}) {
    super(message);
    Object.assign(this, { status, body });
  }
}

// A parameter may be a list. One that is undefined is left out.
export function queryOf(parameters) {
  return new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one])));
}

export async function get(path, parameters = {}, [wait, ...laterWaits] = WAITS_WHEN_BUSY) {
  const options = { signal: AbortSignal.timeout(TIMEOUT) };
  const response = await fetch(`${BASE}api/${path}?${queryOf(parameters)}`, options).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (body && response.ok) return body;
  if (!body?.error) throw new ApiError(response?.ok === false ? `the server answers ${response.status}` : "logsim does not answer");
  if (response.status !== 503 || !wait) throw new ApiError(body.error, response.status, body);
  await new Promise((resolve) => setTimeout(resolve, wait));
  return get(path, parameters, laterWaits);
}

// A slash or a dot would make it another path, however it is encoded. Without them, the daemon says that it is no id.
export const pathOf = (id) => `templates/${encodeURIComponent(id.replaceAll("/", "∕").replace(/^\.\.?$/, "…"))}`;
