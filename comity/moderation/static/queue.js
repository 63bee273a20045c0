// The list of flags, and deciding them by mouse or keyboard.

import { get, post } from "./api.js";
import { chosenDetectors, flagCard, revealHighlight } from "./card.js";
import { byId, changed, filters, handler, notify } from "./parts.js";

const DONE = { confirm: "Confirmed.", dismiss: "Dismissed.", undo: "Reopened." };

const list = byId("flags");
// The flags that were decided since the list was loaded, each with its place, latest last.
let undoable = [];
let cursor = null;
let latestLoad = null;
let deciding = false;

export async function showQueue() {
  undoable = [];
  cursor = null;
  list.replaceChildren();
  await loadPage();
}

async function loadPage() {
  byId("more").hidden = byId("no-flags").hidden = true;
  const load = (latestLoad = get("flags", { ...filters(), status: byId("status").value, cursor }));
  const page = await load;
  if (load !== latestLoad) return;
  cursor = page.next;
  const cards = page.flags.map((flag) => flagCard(flag, decide));
  list.append(...cards);
  cards.forEach(revealHighlight);
  showEnd();
}

function showEnd() {
  byId("more").hidden = !cursor;
  byId("no-flags").hidden = Boolean(cursor || list.children.length);
}

async function send(flag, decision, detectors) {
  deciding = true;
  try {
    const body = { decision, detectors, revision: flag.revision };
    return await post(`flags/${flag.id}/decision`, body);
  } finally {
    deciding = false;
    changed();
  }
}

async function decide(card, decision) {
  if (deciding) return;
  try {
    await send(card.flag, decision, decision === "confirm" ? chosenDetectors(card) : undefined);
  } catch (error) {
    // The post was edited or deleted meanwhile, so the moderator must see it as it is now.
    if (error.status === 409) insert(await get(`flags/${card.flag.id}`), card);
    if ([404, 409].includes(error.status)) card.remove();
    throw error;
  }
  if (decision !== "undo") undoable.push({ flag: card.flag, before: card.nextElementSibling });
  notify(DONE[decision], { undoable: decision !== "undo" });
  const neighbour = card.nextElementSibling ?? card.previousElementSibling;
  card.remove();
  showEnd();
  if (!neighbour && cursor) await loadPage();
  focus(neighbour ?? list.firstElementChild);
}

async function undo() {
  if (deciding || !undoable.length) return;
  const { flag, before } = undoable.pop();
  const place = Array.from(list.children).find((card) => card.flag.id === before?.flag.id);
  insert(await send(flag, "undo"), place ?? null);
  notify(DONE.undo, { undoable: undoable.length > 0 });
  showEnd();
}

function insert(flag, before) {
  const card = list.insertBefore(flagCard(flag, decide), before);
  revealHighlight(card);
  focus(card);
}

function focus(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  const isForAField = event.target.matches("select, textarea, input:not([type=checkbox])");
  if (!list.checkVisibility() || isForAField || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = event.target.closest("#flags > li");
  // A key that is held down may move through the list, but never decides.
  const once = (action) => () => !event.repeat && action();
  const isOpen = card?.flag.status === "open";
  const actions = {
    j: () => focus(card ? card.nextElementSibling : list.firstElementChild),
    k: () => focus(card ? card.previousElementSibling : list.firstElementChild),
    c: once(() => isOpen && decide(card, "confirm")),
    d: once(() => isOpen && decide(card, "dismiss")),
    u: once(undo),
    o: once(() => card?.querySelector(".where a")?.click()),
  };
  return actions[event.key.toLowerCase()]?.();
}

addEventListener("keydown", handler(onKey));
byId("more").onclick = handler(loadPage);
byId("undo").onclick = handler((event) => event.detail < 2 && undo());
