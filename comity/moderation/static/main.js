// Signing in, the counts, and moving between the views.

import { element, words } from "../playground/elements.js";
import { forgetKey, get, hasKey, keepKey } from "./api.js";
import { showFailures } from "./failures.js";
import { prepareForms } from "./forms.js";
import { byId, filter, handler, notify } from "./parts.js";
import { showFlag, showQueue } from "./queue.js";
import { showTrends } from "./trends.js";

const FILTERS = ["repository", "detector", "status"];
const VIEWS = {
  queue: { show: showQueue, filters: FILTERS },
  trends: { show: showTrends, filters: ["repository", "detector"] },
  report: {},
  failures: { show: showFailures, filters: [] },
  privacy: {},
};
const COUNT_EVERY_MS = 15_000;

function showSignedIn(isSignedIn) {
  byId("sign-in").hidden = isSignedIn;
  for (const part of document.querySelectorAll(".private")) part.hidden = !isSignedIn;
  if (!isSignedIn) byId("key").focus();
}

let latestOverview;

async function readOverview() {
  const request = (latestOverview = get("review"));
  const overview = await request;
  if (request !== latestOverview) return overview;
  const { open_flags, policy_error } = overview;
  document.title = `${open_flags ? `(${open_flags}) ` : ""}Comity review`;
  byId("moderator").textContent = overview.moderator;
  byId("open-count").textContent = open_flags || "";
  byId("failure-count").textContent = overview.failing_jobs || "";
  byId("policy-error").hidden = !policy_error;
  byId("policy-error-reason").textContent = policy_error;
  offer("repository", overview.repositories, String);
  offer("detector", overview.reasons, words);
  return overview;
}

// A failure here is not worth a notice: the next request that matters reports it.
const refreshCounts = () => hasKey() && readOverview().catch(() => {});

function offer(name, known, nameOf) {
  const values = [...new Set(["", ...known, filter(name)])];
  // Replacing the options would close the list under a moderator's hand.
  if (String(values) === String(Array.from(byId(name).options, ({ value }) => value))) return;
  const option = (value) => element("option", { value, selected: value === filter(name) }, nameOf(value) || "all");
  byId(name).replaceChildren(...values.map(option));
}

async function showView() {
  if (!hasKey()) return;
  const id = location.hash.match(/^#flag\/(\d+)$/)?.[1];
  const name = Object.keys(VIEWS).find((one) => location.hash === `#${one}`) ?? "queue";
  const { show, filters } = id ? { show: () => showFlag(id) } : VIEWS[name];
  for (const one of Object.keys(VIEWS)) {
    byId(`${one}-view`).hidden = one !== name;
    document.querySelector(`nav [href="#${one}"]`).ariaCurrent = one === name ? "page" : null;
  }
  for (const one of FILTERS) {
    byId(one).parentElement.hidden = !filters?.includes(one);
    byId(one).value = filter(one) || byId(one).options[0]?.value;
  }
  byId("filters").hidden = !filters;
  if (!id) notify("");
  await show?.();
}

async function start() {
  try {
    prepareForms(await readOverview());
  } catch (error) {
    showSignedIn(false);
    throw error;
  }
  showSignedIn(true);
  await showView();
}

const refresh = handler(() => Promise.all([refreshCounts(), showView()]));

byId("sign-in").onsubmit = handler(async () => {
  keepKey(byId("key").value.trim(), byId("stay").checked);
  byId("key").value = "";
  notify("");
  await start();
});
byId("sign-out").onclick = () => {
  forgetKey();
  location.reload();
};
byId("filters").onchange = ({ target }) => {
  const url = new URL(location);
  url.searchParams.set(target.id, target.value);
  history.replaceState(null, "", url);
  refresh();
};
byId("refresh").onclick = refresh;
addEventListener("hashchange", refresh);
addEventListener("changed", refreshCounts);
addEventListener("focus", refreshCounts);
setInterval(async () => {
  // An empty queue fills by itself. One with cards never moves under a moderator's hand.
  const isEmpty = () => byId("no-flags").checkVisibility() && !byId("flags").children.length;
  if ((await refreshCounts())?.open_flags && isEmpty()) handler(showQueue)();
}, COUNT_EVERY_MS);
addEventListener("refused", () => {
  forgetKey();
  showSignedIn(false);
});

if (hasKey()) handler(start)();
else showSignedIn(false);
