// Calls to the review API. The key is kept for this tab only.

const KEY = "comity-moderator-key";

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const forgetKey = () => sessionStorage.removeItem(KEY);

export function keepKey(key) {
  if (/[^ -~]/.test(key)) throw new Error("This has characters that no key has.");
  sessionStorage.setItem(KEY, key);
}

// Parameters without a value are left out.
export function get(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return call(`${path}?${query}`, { method: "GET" });
}

export function post(path, body) {
  return call(path, { method: "POST", body: JSON.stringify(body) });
}

// A refusal is thrown as an error with the answer's `status`.
async function call(path, options) {
  const headers = {
    Authorization: `Bearer ${sessionStorage.getItem(KEY)}`,
    "Content-Type": "application/json",
  };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  // A proxy's error page is not JSON.
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const message = answer?.error?.message ?? `the service answered with status ${response.status}`;
  const sentence = `${message[0].toUpperCase()}${message.slice(1)}.`;
  throw Object.assign(new Error(sentence), { status: response.status });
}
