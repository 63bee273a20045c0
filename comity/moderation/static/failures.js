// The jobs that keep failing.

import { element } from "../playground/elements.js";
import { get, post } from "./api.js";
import { button, byId, changed, handler, link, moment, notify } from "./parts.js";

const KINDS = { score: "Scoring", callback: "The callback", label: "The label" };

export async function showFailures() {
  const { jobs, total } = await get("review/failures");
  const shown = total > jobs.length ? `These are the oldest ${jobs.length} of ${total}. ` : "";
  byId("failures-note").textContent = total
    ? `${shown}Each is retried until it succeeds or is discarded.`
    : "Nothing is failing.";
  byId("retry-all").hidden = !total;
  byId("failures").replaceChildren(...jobs.map(failure));
}

function failure(job) {
  const times = `Since ${moment(job.created_at)}, ${job.attempts} attempts. Next: ${moment(job.next_attempt_at)}.`;
  const discard = button("Discard", async () => {
    if (discard.textContent === "Discard") discard.textContent = "Discard for good";
    else await act("discard", [job.id], "Discarded.");
  });
  return element(
    "li",
    {},
    element(
      "p",
      { className: "where" },
      element("span", {}, KINDS[job.kind]),
      link(job.repository ?? "", job.url),
    ),
    element("p", {}, job.error ?? "The gateway stopped during each attempt."),
    element("p", { className: "note" }, times),
    element("div", { className: "buttons" }, discard, button("Retry now", () => retry([job.id]))),
  );
}

const retry = (ids) => act("retry", ids, "Trying again. Refresh to see the outcome.");

async function act(action, ids, message) {
  await post(`review/failures/${action}`, { ids });
  notify(message);
  changed();
  await showFailures();
}

byId("retry-all").onclick = handler(() => retry());
