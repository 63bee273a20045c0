// One flag's card: the reasons, the buttons, and what has been decided and done.
// A decided card stays where it is, so that its actions can be followed and undone.

import { element, words } from "../playground/elements.js";
import { revealBlame } from "../playground/highlight.js";
import { erase, get, post, sentence } from "./api.js";
import { button, changed, finalButton, moment, notify } from "./parts.js";
import { context, heading, marks, versions } from "./post.js";

const DECIDED = { confirm: "Confirmed", dismiss: "Dismissed", undo: "Reopened" };
const CLOSED = {
  deleted: "The post was deleted.",
  expired: "Nobody decided this flag while its text was kept.",
  cleared: "The post was edited, and was no longer flagged.",
};
// In the order to click them in, since a locked thread may refuse a reply.
const ACTIONS = { hide: "Hide", reply: "Reply", lock: "Lock the thread" };
const STATES = { undoing: "being undone", undo_failed: "could not be undone" };
const POLL_MS = 1000;
const POLL_WHILE_RETRYING_MS = 5000;

// The cards that this moderator has decided, latest last.
export const decided = [];

export class Card extends HTMLElement {
  #context;
  #controls = element("div", { className: "controls" });
  #error = element("p", { className: "error", role: "alert", hidden: true });
  #timer;
  #saving;

  constructor(flag) {
    super();
    this.flag = flag;
    this.#context = flag.source.platform === "github" && flag.source.number && context(flag);
  }

  connectedCallback() {
    Object.assign(this, { role: "listitem", tabIndex: -1, ariaLabel: `Flag ${this.flag.id}` });
    this.#draw(this.flag);
  }

  // Sends a decision on the revision that the card shows. `extra` may hold `actions` and `reply`.
  async decide(decision, extra = {}) {
    // A second click waits for the first, and is dropped with it if that is refused.
    while (this.#saving) await this.#saving;
    const detectors = decision === "confirm" ? this.#ticked() : undefined;
    if (decision !== "undo") decided.push(this);
    this.ariaBusy = "true";
    this.#saving = this.#save({ decision, detectors, revision: this.flag.revision, ...extra });
    try {
      await this.#saving;
    } finally {
      this.#saving = this.ariaBusy = null;
      changed();
    }
  }

  async #save(body) {
    const { id } = this.flag;
    try {
      const flag = await post(`flags/${id}/decision`, body);
      if (body.decision === "undo") this.#forget();
      this.#draw(flag);
      notify(`${DECIDED[body.decision]} flag ${id}.`);
    } catch (error) {
      if (body.decision !== "undo" && decided.includes(this)) decided.splice(decided.lastIndexOf(this), 1);
      if (error.status === 404) this.#drawErased();
      if (error.status === 409) {
        // Someone else decided, or the post changed, so the moderator must see the flag as it is now.
        this.#forget();
        await get(`flags/${id}`).then((flag) => this.#draw(flag), () => {});
      }
      Object.assign(this.#error, { hidden: false, textContent: `Not saved. ${error.message}` });
      throw new Error(`Flag ${id} was not saved. ${error.message}`);
    }
  }

  #forget() {
    while (decided.includes(this)) decided.splice(decided.indexOf(this), 1);
  }

  // The reasons of a confirmation, or undefined where the card offers no choice.
  #ticked() {
    const ticked = Array.from(this.querySelectorAll("input:checked"), (box) => box.value);
    if (ticked.length) return ticked;
    if (this.querySelector("input") && this.flag.detectors.length) {
      throw new Error("Tick what is wrong with the post, or dismiss it.");
    }
  }

  #draw(flag) {
    const hadFocus = this.contains(document.activeElement);
    this.flag = flag;
    this.className = `panel ${flag.status}`;
    this.#error.hidden = true;
    const choices = element("div", { className: "choices" }, reasons(flag));
    const upper = [heading(flag), marks(flag), this.#context, versions(flag)].filter(Boolean);
    this.replaceChildren(...upper, choices, this.#controls, this.#error, more(flag, () => this.#erase()));
    this.#drawControls(flag);
    this.querySelectorAll(".post .highlighted").forEach(revealBlame);
    if (hadFocus) this.focus({ preventScroll: true });
    this.dispatchEvent(new Event("drawn", { bubbles: true }));
  }

  #drawControls(flag) {
    if (this.#controls.contains(document.activeElement)) this.focus({ preventScroll: true });
    this.flag = flag;
    this.#controls.replaceChildren(
      element("div", { className: "buttons" }, this.#buttons()),
      element("ul", { className: "history" }, history(flag)),
    );
    this.#follow();
  }

  #buttons() {
    const { status, decision, texts, actions, offered, replies } = this.flag;
    if (status in CLOSED) return [];
    const isStuck = actions.some(({ state }) => state === "undo_failed");
    const undo = button("Undo", () => this.decide("undo"), { name: "undo" });
    const retry = isStuck && button("Try undoing again", () => this.decide(decision === "dismiss" ? "dismiss" : "undo"));
    if (!texts || status === "dismissed") return [status !== "open" && undo, retry];

    const isTaken = (name) => actions.some(({ action, state }) => action === name && ["pending", "done"].includes(state));
    const act = (name, reply) =>
      button(reply ? `Reply: ${words(reply)}` : ACTIONS[name], () => this.decide("confirm", { actions: [name], reply }), {
        name,
        title: replies[reply] ?? "",
      });
    const further = Object.keys(ACTIONS)
      .filter((name) => offered.includes(name) && !isTaken(name))
      .flatMap((name) => (name === "reply" ? Object.keys(replies).map((reply) => act(name, reply)) : act(name)));
    const own = status === "open" && [
      button("Dismiss", () => this.decide("dismiss"), { name: "dismiss" }),
      button("Confirm", () => this.decide("confirm"), { name: "confirm", className: "primary" }),
    ];
    const lead = element("span", { className: "note" }, own ? "or confirm and" : "Also");
    return [...(own || [undo]), retry, further.length > 0 && element("div", { className: "further" }, lead, further)];
  }

  // Asks again for as long as an action is under way.
  #follow() {
    clearTimeout(this.#timer);
    const running = this.flag.actions.filter(({ state }) => ["pending", "undoing"].includes(state));
    if (!running.length || !this.isConnected) return;
    const poll = async () => {
      const fresh = await get(`flags/${this.flag.id}`).catch((error) => (error.status < 500 ? null : this.flag));
      if (!fresh) return;
      const hasMoved = JSON.stringify(fresh.actions) !== JSON.stringify(this.flag.actions);
      if (fresh.revision > this.flag.revision) this.#draw(fresh);
      else if (fresh.revision === this.flag.revision && hasMoved) this.#drawControls(fresh);
      else this.#follow();
    };
    this.#timer = setTimeout(poll, running.every(({ error }) => error) ? POLL_WHILE_RETRYING_MS : POLL_MS);
  }

  async #erase() {
    await erase(`flags/${this.flag.id}`);
    this.#drawErased();
    this.focus();
    changed();
  }

  #drawErased() {
    this.#forget();
    this.flag = { ...this.flag, status: "erased", actions: [] };
    this.className = "panel erased";
    this.replaceChildren(element("p", { className: "hint" }, `Flag ${this.flag.id} has been erased.`));
  }
}
customElements.define("flag-card", Card);

// What the post was flagged for, and spam. While the flag is open, each can be ticked.
function reasons({ status, texts, detectors, results, decision, decisions }) {
  const confirmed = decision === "confirm" ? decisions.at(-1).detectors : null;
  const isOpen = status === "open" && texts;
  return [...new Set([...detectors, "spam"])].map((name) => {
    const scores = Object.values(results).flatMap((result) => result[name]?.score ?? []);
    const text = scores.length ? `${words(name)} ${Math.max(...scores).toFixed(2)}` : words(name);
    const checked = confirmed ? Boolean(confirmed[name]) : detectors.includes(name);
    if (!isOpen) return checked && element("span", {}, text);
    const box = element("input", { type: "checkbox", checked, value: name });
    return element("label", { title: "Tick what applies, then confirm" }, box, text);
  });
}

// What is seldom needed: the words of the saved replies, and erasing.
function more({ replies }, onErase) {
  return element(
    "details",
    { className: "more" },
    element("summary", {}, "More"),
    Object.entries(replies).map(([name, text]) => element("p", {}, `The reply “${words(name)}” says: `, element("q", {}, text))),
    element("p", {}, finalButton("Erase this flag", onErase), " This removes its text from Comity. The post stays as it is."),
  );
}

// The latest decision, and how far each action has come.
function history({ status, decisions, edited, actions }) {
  const decisionLine = ({ decision, moderator, decided_at }) =>
    `${DECIDED[decision]} by ${moderator}, ${moment(decided_at)}${edited ? ", before the post was edited" : ""}.`;
  const actionLine = ({ action, reply, moderator, state, error }) =>
    element(
      "li",
      { className: state },
      `${ACTIONS[action]}${reply ? ` (${words(reply)})` : ""}${moderator ? "" : ", by the policy"}: `,
      element("b", {}, STATES[state] ?? state),
      error && `. ${sentence(error)}`,
    );
  const lines = [CLOSED[status], ...decisions.slice(-1).map(decisionLine)].filter(Boolean);
  return [...lines.map((line) => element("li", {}, line)), ...actions.map(actionLine)];
}
