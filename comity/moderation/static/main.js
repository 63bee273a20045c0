// Signing in, and moving between the views.

import { element, words } from "../playground/elements.js";
import { forgetKey, get, hasKey, keepKey } from "./api.js";
import { showFailures } from "./failures.js";
import { prepareForms } from "./forms.js";
import { byId, handler, notify } from "./parts.js";
import { showQueue } from "./queue.js";
import { showTrends } from "./trends.js";

const VIEWS = {
  queue: { show: showQueue, filters: ["repository", "detector", "status"] },
  trends: { show: showTrends, filters: ["repository", "detector"] },
  report: { filters: [] },
  failures: { show: showFailures, filters: [] },
  privacy: { filters: [] },
};
const FILTERS = VIEWS.queue.filters;

function showSignedIn(isSignedIn) {
  byId("sign-in").hidden = isSignedIn;
  for (const part of document.querySelectorAll(".private")) part.hidden = !isSignedIn;
  if (!isSignedIn) byId("key").focus();
}

async function readOverview() {
  const overview = await get("review");
  byId("moderator").textContent = overview.moderator;
  byId("open-count").textContent = overview.open_flags || "";
  byId("failure-count").textContent = overview.failing_jobs || "";
  offer(byId("repository"), overview.repositories, String);
  offer(byId("detector"), overview.detectors, words);
  return overview;
}

function offer(select, values, nameOf) {
  if (select.length === values.length + 1) return;
  const chosen = select.value;
  const option = (value) => element("option", { value, selected: value === chosen }, nameOf(value));
  select.replaceChildren(element("option", { value: "" }, "all"), ...values.map(option));
}

async function showView() {
  if (!hasKey()) return;
  const name = Object.keys(VIEWS).find((one) => location.hash === `#${one}`) ?? "queue";
  const { show, filters } = VIEWS[name];
  for (const one of Object.keys(VIEWS)) {
    byId(`${one}-view`).hidden = one !== name;
    document.querySelector(`nav [href="#${one}"]`).ariaCurrent = one === name ? "page" : null;
  }
  for (const id of FILTERS) byId(id).parentElement.hidden = !filters.includes(id);
  byId("filters").hidden = !show;
  notify("");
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

byId("sign-in").onsubmit = handler(async () => {
  keepKey(byId("key").value.trim());
  byId("key").value = "";
  await start();
});
byId("sign-out").onclick = () => {
  forgetKey();
  location.reload();
};
byId("refresh").onclick = handler(() => Promise.all([readOverview(), showView()]));
byId("filters").onchange = handler(showView);
addEventListener("hashchange", handler(showView));
addEventListener("changed", handler(readOverview));
addEventListener("refused", () => {
  forgetKey();
  showSignedIn(false);
});

if (hasKey()) handler(start)();
else showSignedIn(false);
