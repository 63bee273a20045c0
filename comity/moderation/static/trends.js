// How often posts are flagged, how often rightly, and what another threshold would have done.

import { element, words } from "../playground/elements.js";
import { get } from "./api.js";
import { byId, filters } from "./parts.js";

const USUAL_DETECTORS = ["incivility", "toxicity"];
const NOTHING = "–";

export async function showTrends() {
  const chosen = filters();
  const isStale = () => JSON.stringify(chosen) !== JSON.stringify(filters());
  byId("thresholds").replaceChildren();
  const { periods } = await get("review/trend", chosen);
  if (isStale()) return;
  byId("weeks").replaceChildren(weeksTable(periods));
  // No model scores spam, so it has no threshold.
  const detectors = chosen.detector ? [chosen.detector].filter((name) => name !== "spam") : USUAL_DETECTORS;
  const answers = await Promise.all(
    detectors.map((detector) => get("review/thresholds", { ...chosen, detector })),
  );
  if (!isStale()) byId("thresholds").replaceChildren(...answers.map(thresholdsPanel));
}

function weeksTable(periods) {
  const first = periods.findIndex((week) => week.posts || week.flags || week.reported);
  if (first < 0) return element("p", { className: "hint" }, "No posts yet.");
  const highest = Math.max(...periods.map((week) => week.flags_per_100_posts ?? 0));
  const rows = periods.slice(first).map((week) =>
    row(
      new Date(week.start).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" }),
      week.posts.toLocaleString(),
      withBar(week.flags_per_100_posts?.toFixed(1) ?? NOTHING, week.flags_per_100_posts / highest),
      withBar(share(week.confirmed, week.confirmed + week.dismissed), week.confirmed_share),
      week.reported.toLocaleString(),
      week.not_assessed.toLocaleString(),
    ),
  );
  return table(["Week of", "Posts", "Flags per 100 posts", "Confirmed", "Missed", "Not assessed"], rows);
}

function thresholdsPanel({ detector, model, in_use, confirmed, dismissed, thresholds }) {
  // Of the thresholds that do the same, only the lowest and the one in use are shown.
  const differs = (effect, index) =>
    ["confirmed", "dismissed"].some((count) => effect[count] !== thresholds[index - 1]?.[count]);
  const rows = thresholds
    .filter((effect, index) => effect.threshold === in_use || differs(effect, index))
    .map((effect) => {
      const isInUse = effect.threshold === in_use;
      const line = row(
        effect.threshold.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 }) + (isInUse ? " in use" : ""),
        withBar(`${effect.confirmed} of ${confirmed}`, effect.confirmed / confirmed),
        withBar(`${effect.dismissed} of ${dismissed}`, effect.dismissed / dismissed),
        share(effect.confirmed, effect.confirmed + effect.dismissed),
      );
      if (isInUse) line.ariaCurrent = "true";
      return line;
    });
  const note =
    `The decided posts that ${model} scored. A lower threshold than the one in use ` +
    "would also flag posts that nobody has seen.";
  return element(
    "div",
    { className: "panel" },
    element("h2", {}, `Another threshold for ${words(detector)}`),
    confirmed + dismissed
      ? [
          element("p", { className: "note" }, note),
          table(["Threshold", "Confirmed, flagged", "Dismissed, flagged", "Confirmed share"], rows),
        ]
      : element("p", { className: "hint" }, `No post that ${model} scored has been decided yet.`),
  );
}

const share = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : NOTHING);

function withBar(text, fraction) {
  const fill = element("span", { className: "fill" });
  fill.style.width = `${100 * (fraction || 0)}%`;
  return [text, element("div", { className: "bar" }, fill)];
}

const row = (...cells) => element("tr", {}, cells.map((cell) => element("td", {}, cell)));

function table(headings, rows) {
  const head = element("tr", {}, headings.map((text) => element("th", { scope: "col" }, text)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, rows));
}
