// Calls to the service. The key field appears once the service asks for a key, which is never saved.

const keyField = document.querySelector("#key-field");
const keyInput = document.querySelector("#key");

export async function call(path, body, signal) {
  const key = keyInput.value.trim();
  if (/[^ -~]/.test(key)) throw new Error("The API key has characters that no key has.");
  const response = await fetch(path, {
    signal,
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  // A proxy's error page is not JSON.
  const answer = await response.json().catch(() => null);
  // A service that is closed has no key to ask for, and its message says what to set.
  if (response.status === 401 && !answer?.error?.message?.startsWith("scoring is closed")) {
    keyField.hidden = false;
    throw new Error(key ? "The service refused this API key." : "This service needs an API key. Enter one above.");
  }
  if (response.ok && answer) return answer;
  throw new Error(answer?.error?.message ?? `The service answered with status ${response.status}.`);
}

// A function from a language to the threshold of each detector that the served models offer.
export async function thresholds(signal) {
  const { multilingual, ...others } = (await call("v1/models", null, signal)).models;
  const offered = Object.assign({}, ...Object.values(others).map((model) => model.thresholds));
  return (language) =>
    multilingual?.languages.includes(language) ? { ...offered, ...multilingual.thresholds } : offered;
}
