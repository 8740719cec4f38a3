// Builds elements and draws text. Strings only ever become text nodes.

export function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// Redraws only the children that differ, so that an update swallows no click or selection.
export function sync(parent, items, draw) {
  const old = new Map([...parent.children].map((node) => [node.key, node]));
  const nodes = items.map((item) => {
    const key = JSON.stringify(item);
    const kept = old.get(key);
    old.delete(key);
    return kept ?? Object.assign(draw(item), { key });
  });
  const wanted = new Set(nodes);
  for (const node of [...parent.children]) if (!wanted.has(node)) node.remove();
  nodes.forEach((node, index) => parent.children[index] === node || parent.insertBefore(node, parent.children[index]));
}

const EMOJI = {
  alarm_clock: "⏰", arrow_right: "➡️", arrow_up: "⬆️", bell: "🔔", eyes: "👀",
  heavy_check_mark: "✔️", hourglass: "⌛", hourglass_flowing_sand: "⏳", information_source: "ℹ️",
  lock: "🔒", memo: "📝", no_entry: "⛔", no_entry_sign: "🚫", pencil2: "✏️", question: "❓",
  robot_face: "🤖", rotating_light: "🚨", speech_balloon: "💬", tada: "🎉", warning: "⚠️",
  wave: "👋", white_check_mark: "✅", x: "❌",
};

export const clockTime = (seconds, timeStyle = "short") =>
  new Date(seconds * 1000).toLocaleTimeString([], { timeStyle });

function ago(seconds) {
  const gap = seconds - Date.now() / 1000;
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, size]) => Math.abs(gap) >= size) ?? ["second", 1];
  return new Intl.RelativeTimeFormat().format(Math.round(gap / size), unit);
}

function dateToken(seconds, token) {
  if (token === "ago") return ago(seconds);
  if (token.startsWith("time")) return clockTime(seconds, token === "time" ? "short" : "medium");
  const date = new Date(seconds * 1000);
  const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(date) - midnight(Date.now())) / 86400000);
  if (token.endsWith("pretty") && Math.abs(days) <= 1) return ["yesterday", "today", "tomorrow"][days + 1];
  if (token === "date_num") return date.toLocaleDateString("sv");
  const dateStyle = token.includes("short") ? "medium" : token.includes("long") ? "full" : "long";
  return date.toLocaleDateString([], { dateStyle });
}

function words(span) {
  if (span.format) return span.format.replace(/\{(\w+)\}/g, (_, token) => dateToken(span.date, token));
  if (!span.emoji || span.code || span.pre) return span.text;
  return span.text.replace(/:(\w+):/g, (code, name) => (Object.hasOwn(EMOJI, name) ? EMOJI[name] : code));
}

// An address that a browser may safely follow.
export const followable = (url) => /^(https?|mailto):/i.test(url ?? "");

function inline(span) {
  let node = words(span);
  if (span.mention) node = el("span.mention", {}, node);
  if (span.url) {
    const link = followable(span.url) ? { href: span.url, target: "_blank", rel: "noreferrer" } : {};
    node = el("a", link, node);
  }
  for (const [style, tag] of Object.entries({ code: "code", bold: "b", italic: "i", strike: "s" })) {
    if (span[style]) node = el(tag, {}, node);
  }
  return node;
}

export function text({ spans }, tag = "div.text") {
  const root = el(tag, { dir: "auto" });
  let box = root;
  for (const span of spans) {
    const wanted = span.pre ? "pre" : span.quote ? "blockquote" : null;
    if (!wanted) box = root;
    else if (box.localName !== wanted) box = root.appendChild(el(wanted, {}));
    // A box ends its own line.
    const afterBox = box === root && root.lastChild?.matches?.("pre, blockquote");
    const shown = afterBox ? { ...span, text: span.text.replace(/^\n/, "") } : span;
    if (shown.text || shown.format) box.append(inline(shown));
  }
  return root;
}

export const flat = (drawn) => drawn?.spans.map(words).join("") ?? "";
