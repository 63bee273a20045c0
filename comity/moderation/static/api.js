// Calls to the moderators' API. The key is kept for this tab only, unless the moderator asks for more.

const KEY = "comity-moderator-key";
const TIMEOUT_MS = 120_000;

const key = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
export const hasKey = () => key() !== null;
export const forgetKey = () => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY));

export function keepKey(given, onThisDevice) {
  if (/[^ -~]/.test(given)) throw new Error("This has characters that no key has.");
  forgetKey();
  (onThisDevice ? localStorage : sessionStorage).setItem(KEY, given);
}

// Parameters without a value are left out.
export function get(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return call("GET", `${path}?${query}`);
}

export const post = (path, body) => call("POST", path, JSON.stringify(body));
export const erase = (path) => call("DELETE", path);

// A refusal is thrown as an error with the answer's `status`.
async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${key()}`, "Content-Type": "application/json" };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(`v1/${path}`, { method, headers, body, signal }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.status === 204) return null;
  // A proxy's error page is not JSON.
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.status === 401) dispatchEvent(new Event("refused"));
  const message = answer?.error?.message ?? `the service answered with status ${response.status}`;
  throw Object.assign(new Error(sentence(message)), { status: response.status });
}

export const sentence = (message) => message.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
