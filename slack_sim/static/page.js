// Follows the workspace as one person sees it, and sends what they do.

import { drawBlocks } from "./blocks.js";
import { drawPanel } from "./panel.js";
import { clockTime, el, sync } from "./text.js";

const $ = (id) => document.getElementById(id);
const query = new URLSearchParams(location.search);
const [, linkedChannel, linkedTs] = location.pathname.match(/^\/archives\/(\w+)\/p(\d+)/) ?? [];
const where = { as: query.get("as") ?? localStorage.as ?? "", in: query.get("in") ?? linkedChannel ?? "" };
const seen = new Map(); // how many messages of each conversation the visitor has been shown
let state, poll, problemTimer, shownPlace, restingTop, unseenReply;

async function follow() {
  for (let version = ""; ; ) {
    poll = new AbortController();
    try {
      const response = await fetch(`/page/state?${new URLSearchParams({ ...where, version })}`, { signal: poll.signal });
      state = await response.json();
    } catch {
      version = "";
      if (poll.signal.aborted) continue;
      complain("The stand-in is not running.");
      await new Promise((resolve) => setTimeout(resolve, 1000));
      continue;
    }
    version = state.version;
    drawPanel(state, { here: where.in === "home" ? "home" : placeOf(currentChannel()), go, act });
    if (state.me) drawWorkspace();
  }
}

function go(change) {
  Object.assign(where, change);
  localStorage.as = where.as;
  history.replaceState(null, "", `/?${new URLSearchParams(where)}`);
  poll.abort();
}

async function act(details) {
  const body = JSON.stringify({ as: state.me, channel: state.channel, ...details });
  const result = await fetch("/page/act", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: "The stand-in did not answer." }));
  if (result.problem && details.do !== "submit") complain(result.problem); // a modal shows its own
  return result;
}

function complain(problem) {
  $("problem").textContent = problem;
  $("problem").togglePopover(true);
  clearTimeout(problemTimer);
  problemTimer = setTimeout(() => $("problem").togglePopover(false), 5000);
}

const currentChannel = () => state.channels?.find(({ id }) => id === state.channel);
const placeOf = (channel) => (channel?.dm ? "dm" : channel?.name);

function tab({ label, current, unread, change }) {
  const badge = unread > 0 && el("span.badge", { ariaHidden: true }, String(unread));
  return el("button", { ariaPressed: current, onclick: () => go(change) }, label, badge);
}

function drawWorkspace() {
  const atHome = where.in === "home";
  const channel = currentChannel();
  const name = (each) => (each.dm ? `${state.app} DM` : `# ${each.name}`);
  const unread = (id, count) => count - (seen.get(id) ?? 0);
  if (!atHome) seen.set(channel.id, channel.count);

  sync($("people"), state.people.map(({ id, name, dm, count }) => (
    { label: name, current: id === state.me, unread: unread(dm, count), change: { as: id } }
  )), tab);
  sync($("places"), [
    ...state.channels.map((each) => ({
      label: name(each),
      current: !atHome && each === channel,
      unread: unread(each.id, each.count),
      change: { in: placeOf(each) },
    })),
    { label: `${state.app} Home`, current: atHome, change: { in: "home" } },
  ], tab);
  $("heading").textContent = atHome ? `${state.app} Home` : name(channel);
  $("command").placeholder = state.commands.length ? `Try ${state.commands[0]}` : "Type a slash command";
  $("composer").hidden = atHome;

  const content = $("content");
  const place = `${state.me} ${atHome || channel.id}`;
  const arrived = place !== shownPlace;
  const atEnd = content.scrollHeight - content.scrollTop - content.clientHeight < 80;
  const following = atEnd || content.scrollTop === restingTop;
  shownPlace = place;
  if (atHome && arrived) act({ do: "home" });
  const before = new Set([...content.children].map((node) => node.ts));
  const items = atHome ? [state.home].filter(Boolean) : state.messages;
  if (items.length) sync(content, items, atHome ? drawHome : drawMessage);
  else content.replaceChildren(el("p.empty", {}, "Nothing here yet."));
  const added = arrived ? [] : [...content.querySelectorAll("article")].filter((node) => !before.has(node.ts));
  if (atHome && arrived) content.scrollTop = 0;
  else if (arrived || (following && added.some((node) => !node.matches(".reply")))) showNewest();
  if (arrived) content.querySelector(".linked")?.scrollIntoView();
  unseenReply = arrived ? null : added.findLast((node) => node.matches(".ephemeral"))?.ts ?? unseenReply;
  drawCue();
  drawModal(state.modal);
}

function isInView(node) {
  const [box, frame] = [node.getBoundingClientRect(), $("content").getBoundingClientRect()];
  return box.top < frame.bottom - 40 && box.bottom > frame.top;
}

// A card that is taller than the window is read from its top, before its buttons come into view.
function showNewest() {
  [...$("content").children].findLast((node) => !node.matches(".reply"))?.scrollIntoView({ block: "start" });
  restingTop = $("content").scrollTop;
}

// Points to a private reply that has landed out of sight, until it has been seen.
function drawCue() {
  const reply = unseenReply && [...$("content").children].find((node) => node.ts === unseenReply);
  if (!reply || isInView(reply)) unseenReply = null;
  $("cue").hidden = !unseenReply;
  if (!unseenReply) return;
  $("cue").textContent = `Private reply: ${reply.querySelector(".blocks").innerText}`;
  $("cue").onclick = () => reply.scrollIntoView({ block: "start" });
}

const hostFor = (origin, values) => ({
  people: state.people,
  channels: state.channels,
  values,
  use: (block, element, value) =>
    act({ do: "use", block: block.block_id, action: element.action_id, value, ...origin() }),
});

const drawHome = (home) => el("div.home", {}, drawBlocks(home.blocks, hostFor(() => ({ view: home.id }), home.values)));

function drawMessage({ ts, reply, ephemeral, blocks }) {
  const node = el("article", { ts },
    el("span.avatar", { ariaHidden: true }, state.app[0]),
    el("div", {},
      el("div.byline", {},
        el("b", {}, state.app),
        el("time", {}, clockTime(ts)),
        reply && el("span", {}, "in thread"),
        ephemeral && el("span", {}, "Only visible to you")),
      drawBlocks(blocks, hostFor(() => ({ ts })))));
  const marks = { reply, ephemeral, linked: ts.replace(".", "") === linkedTs };
  for (const [mark, on] of Object.entries(marks)) node.classList.toggle(mark, on);
  return node;
}

function drawModal(view) {
  const dialog = $("modal");
  const inputs = () => [...dialog.querySelectorAll(".input")];
  if (view?.hash === dialog.view?.hash) return;
  const typed = view?.id === dialog.view?.id ? inputs().filter((input) => input.touched) : [];
  dialog.view = view;
  if (!view) return dialog.close();

  const label = (input) => view.labels[input.block.block_id];
  const entered = () => ({
    view: view.id,
    values: Object.fromEntries(inputs().map((input) => [label(input), input.entry.read()])),
  });
  const close = async (event) => {
    event.preventDefault();
    if ((await act({ do: "close" })).problem && dialog.view === view) drawModal(null);
  };
  const failure = el("p.error", { role: "alert" });
  const submitButton = view.submit && el("button.primary", {}, view.submit);
  const submit = async (event) => {
    event.preventDefault();
    submitButton.disabled = true;
    failure.textContent = "";
    const { errors = {}, problem } = await act({ do: "submit", ...entered() });
    if (problem) failure.textContent = `That did not go through. ${problem}`;
    submitButton.disabled = false;
    for (const input of inputs()) input.lastChild.textContent = errors[label(input)] ?? "";
    dialog.querySelector(".input .error:not(:empty)")?.parentNode.scrollIntoView({ block: "nearest" });
  };
  dialog.oncancel = close;
  dialog.oninput = ({ target }) => Object.assign(target.closest(".input") ?? {}, { touched: true });
  dialog.replaceChildren(el("form", { onsubmit: submit, noValidate: true },
    el("h1", { id: "modal-title" }, view.title),
    drawBlocks(view.blocks, hostFor(entered, view.values)),
    failure,
    el("footer", {},
      el("button", { type: "button", onclick: close }, view.close ?? (view.submit ? "Cancel" : "Close")),
      submitButton)));

  // As in Slack, an entry outlives an update that keeps both of its ids.
  const ids = ({ block }) => JSON.stringify([block.block_id, block.element.action_id]);
  for (const input of inputs()) {
    const before = typed.find((each) => ids(each) === ids(input));
    if (!before) continue;
    input.entry.replaceWith(before.entry);
    Object.assign(input, { entry: before.entry, touched: true });
  }
  if (!dialog.open) dialog.showModal();
}

$("composer").onsubmit = async (event) => {
  event.preventDefault();
  const { problem } = await act({ do: "command", text: $("command").value });
  if (!problem) $("command").value = "";
};
$("content").onscroll = drawCue;
// Only a narrow page can fold the panel away.
matchMedia("(max-width: 900px)").onchange = () => ($("panel-body").open = true);
follow();
