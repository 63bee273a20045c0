// The upper part of a card: where the post is, what it says, and what came before it.
// It does not name the post's author: the text is what is judged.

import { element, severityInWords, warning, words } from "../playground/elements.js";
import { highlighted, legend } from "../playground/highlight.js";
import { get } from "./api.js";
import { flagLink, link, moment } from "./parts.js";

const ORIGINS = { report: "reported by a moderator", suggestion: "suggested through Perspective" };
// GitHub's `author_association`.
const ROLES = {
  OWNER: "by an owner",
  MEMBER: "by a member",
  COLLABORATOR: "by a collaborator",
  CONTRIBUTOR: "by a past contributor",
  FIRST_TIME_CONTRIBUTOR: "by someone new here",
  FIRST_TIMER: "by someone new to GitHub",
  NONE: "not by a member",
};

const note = (...content) => element("p", { className: "note" }, content);
const tag = (text, className = "") => element("span", { className: `tag ${className}` }, text);

export function heading({ id, source, created_at }) {
  const number = source.number ? ` #${source.number}` : "";
  const name = source.repository ? source.repository + number : (source.url ?? "No thread");
  const time = element("time", { className: "note", dateTime: created_at }, moment(created_at));
  return element("p", { className: "where" }, link(name, source.url), time, flagLink(id));
}

export function marks(flag) {
  const { source, severity } = flag;
  const results = Object.values(flag.results);
  const isUnread = results.length > 0 && results.every(({ assessed }) => assessed === false);
  const facts = [words(source.event ?? ""), ROLES[source.role], ORIGINS[flag.origin], flag.scanned && "found by a scan"];
  return element(
    "p",
    { className: "marks" },
    flag.quoted_abuse ? tag("quoted abuse", "notable")
    : isUnread ? tag("not assessed")
    : results.length > 0 && tag(severityInWords(severity), severity >= 3.5 ? "flag" : ""),
    flag.edited && tag("edited since", "notable"),
    ["private", "confidential"].includes(source.visibility) && tag(source.visibility),
    element("span", { className: "note" }, facts.filter(Boolean).join(" · ")),
  );
}

// `texts` is the worst version of the post, which is the one to judge.
export function versions({ texts, current_texts, results, quoted_abuse }) {
  if (!texts) return element("p", { className: "hint" }, "The text has been erased.");
  const shown = (version, analyses = {}) =>
    Object.entries(version).map(([field, text]) => element("div", { className: field }, highlighted(text, analyses[field])));
  const judged = shown(texts, results);
  const isEmptied = current_texts && !Object.keys(current_texts).length;
  return element(
    "div",
    { className: "post" },
    current_texts && note("It said:"),
    judged,
    legend(judged),
    quoted_abuse && note("The abuse is in a quotation or a code block, so the author may only be reporting it."),
    current_texts && [note(isEmptied ? "It is now empty." : "It now says:"), ...shown(current_texts)],
  );
}

// The thread is fetched from the platform each time this is opened, and is not stored.
export function context(flag) {
  const body = element("div", { ariaLive: "polite" });
  const details = element("details", { className: "context" }, element("summary", {}, "What came before"), body);
  details.ontoggle = async () => {
    if (!details.open) return;
    body.replaceChildren(note("Loading…"));
    const failed = (error) => [warning(error.message)];
    const parts = await get(`flags/${flag.id}/context`).then((thread) => earlierPosts(thread, flag), failed);
    body.replaceChildren(...parts.filter(Boolean));
  };
  return details;
}

function earlierPosts({ title, role, posts }, { source }) {
  const earlier = ({ author, same_author, created_at, text }) =>
    element(
      "blockquote",
      {},
      note(element("bdi", {}, same_author ? "The same author" : author), created_at && `, ${moment(created_at)}`),
      highlighted(text),
    );
  return [
    element("p", { className: "title", dir: "auto" }, title),
    ...posts.map(earlier),
    !posts.length && note("Nothing comes before this post."),
    role !== source.role && role in ROLES && note(`The flagged post is ${ROLES[role]}.`),
  ];
}
