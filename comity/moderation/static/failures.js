// The jobs that keep failing.

import { element } from "../playground/elements.js";
import { get, post, sentence } from "./api.js";
import { button, byId, changed, finalButton, flagLink, handler, link, moment, notify } from "./parts.js";

const KINDS = {
  score: "Scoring a post",
  callback: "Calling your callback",
  label: "Labelling a thread",
  action: "Hiding, locking or replying",
  notify: "Sending a notification",
};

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
  const discard = finalButton("Discard", () => act("discard", [job.id], `Discarded job ${job.id}.`));
  return element(
    "li",
    {},
    element(
      "p",
      { className: "where" },
      element("span", {}, `Job ${job.id}: ${KINDS[job.kind] ?? job.kind}`),
      job.flag_id && flagLink(job.flag_id),
    ),
    element("p", { className: "note" }, link(job.url ?? job.repository ?? "", job.url)),
    element("p", {}, sentence(job.error ?? "the gateway stopped during each attempt")),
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
