// Draws blocks. `host` gives the people and channels, the values held so far, and use(block, element, value).

import { el, flat, followable, text } from "./text.js";

const RICH = {
  rich_text_section: (part) => text(part),
  rich_text_quote: (part) => text(part, "blockquote"),
  rich_text_preformatted: (part) =>
    el("div.code", {}, part.language && el("small", {}, part.language), text(part, "pre")),
  rich_text_list: (list) =>
    el(list.style === "ordered" ? "ol" : "ul", {}, list.elements.map((item) => text(item, "li.text"))),
};

const picture = (id, alt) => el("img", { src: `/page/images/${id}`, alt });

const BLOCKS = {
  header: (block) => text(block.text, "h2"),
  divider: () => el("hr", {}),
  image: ({ slack_file: file, alt_text: alt, title }) =>
    el("figure", {}, title && text(title, "figcaption.hint"), file ? picture(file.id, alt) : el("span.image", {}, alt)),
  file: ({ id, title, content, snippet_type: type }) =>
    content
      ? el("details.snippet", { open: true },
          el("summary", {}, flat(title), type && el("small", {}, type)), text(content, "pre"))
      : el("figure", {}, text(title, "figcaption.hint"), picture(id, flat(title))),
  rich_text: (block) => el("div.rich", {}, block.elements.map((part) => RICH[part.type](part))),
  context: (block) =>
    el("div.context", {}, block.elements.map((part) => (part.spans ? text(part) : BLOCKS.image(part)))),
  actions: (block, host) => el("div.actions", {}, block.elements.map((each) => control(block, each, host))),
  section: (block, host) =>
    el("div.section", {},
      el("div", {},
        block.text && text(block.text),
        block.fields && el("div.fields", {}, block.fields.map((each) => text(each)))),
      block.accessory && control(block, block.accessory, host)),
  input(block, host) {
    const entry = field(block, block.element, host);
    entry.id = `field-${block.block_id}`;
    entry.ariaLabel = flat(block.label);
    const optional = block.optional && el("small", {}, " (optional)");
    const node = el("div.input", {},
      el("label", { htmlFor: entry.id }, flat(block.label), optional),
      entry,
      block.hint && text(block.hint, "div.hint"),
      el("div.error", { role: "alert" }));
    return Object.assign(node, { block, entry });
  },
};

export const drawBlocks = (blocks, host) =>
  el("div.blocks", {}, blocks.map((block) => BLOCKS[block.type](block, host)));

function control(block, element, host) {
  if (element.type === "image") return BLOCKS.image(element);
  const use = (value) => {
    const ask = element.confirm;
    if (ask && !confirm(`${flat(ask.title)}\n\n${flat(ask.text)}`)) return;
    if (followable(element.url)) open(element.url, "_blank", "noreferrer");
    host.use(block, element, value);
  };
  if (element.type === "button") {
    const properties = { type: "button", className: element.style ?? "", onclick: () => use() };
    return el("button", properties, flat(element.text));
  }
  const menu = field(block, element, host);
  menu.onchange = () => {
    use(menu.read());
    if (element.type === "overflow") menu.value = ""; // it acts, and holds no value
  };
  if (element.type === "overflow") Object.assign(menu, { className: "overflow", ariaLabel: "More options" });
  return menu;
}

// An element whose read() gives its value as the server takes it.
function field(block, element, host) {
  const held = host.values?.[block.block_id]?.[element.action_id] ?? {};
  const options = [held.selected_option ?? element.initial_option, held.selected_options ?? element.initial_options];
  const chosen = options.flat().map((option) => option?.value);
  const prompt = flat(element.placeholder);
  switch (element.type) {
    case "static_select":
    case "overflow": {
      const entries = element.options.map((option) => [flat(option.text), option.value]);
      const blank = element.type === "overflow" ? "⋯" : prompt || "Select an item";
      return select(blank, entries, chosen[0], (value) => ({ value }));
    }
    case "users_select":
    case "conversations_select": {
      const id = held.selected_user ?? held.selected_conversation ?? element.initial_user ?? element.initial_conversation;
      return select(prompt || "Select one", listed(element, host), id, (id) => id);
    }
    case "multi_users_select":
    case "multi_conversations_select": {
      const ids = held.selected_users ?? held.selected_conversations ?? element.initial_users ?? element.initial_conversations;
      const options = listed(element, host).map(([name, value]) => ({ value, text: { spans: [{ text: name }] } }));
      return ticks("checkbox", { options }, ids ?? [], (values) => values.map(({ value }) => value));
    }
    case "radio_buttons":
      return ticks("radio", element, chosen, (values) => values[0] ?? null);
    case "checkboxes":
    case "multi_static_select":
      return ticks("checkbox", element, chosen, (values) => values);
    default: {
      const node = element.multiline
        ? el("textarea", { rows: 3 })
        : el("input", { type: element.type === "datepicker" ? "date" : "text" });
      if (element.type === "number_input") node.inputMode = "decimal";
      const value = held.value ?? held.selected_date ?? element.initial_value ?? element.initial_date ?? "";
      return Object.assign(node, { placeholder: prompt, value, dir: "auto", read: () => node.value });
    }
  }
}

// The names and ids in a menu of people or conversations. What it starts with stays on offer.
function listed(element, { people, channels }) {
  const include = element.type.includes("users") ? ["im"] : element.filter?.include ?? ["im", "private", "public"];
  const rooms = channels.filter((each) => !each.dm && include.includes(each.private ? "private" : "public"));
  const entries = [
    ...rooms.map(({ name, id }) => [`#${name}`, id]),
    ...(include.includes("im") ? people : []).map(({ name, id }) => [name, id]),
  ];
  const initial = [element.initial_user, element.initial_users, element.initial_conversation, element.initial_conversations];
  const unlisted = initial.flat().filter((id) => id && !entries.some(([, known]) => known === id));
  return [...entries, ...unlisted.map((id) => [id, id])];
}

function select(blank, entries, chosen, wrap) {
  const node = el("select", {}, [[blank, ""], ...entries].map(([label, value]) => new Option(label, value)));
  return Object.assign(node, { value: chosen ?? "", read: () => (node.value ? wrap(node.value) : null) });
}

let groups = 0;

function ticks(type, element, chosen, pick) {
  const name = `group-${groups++}`;
  const node = el("div.ticks", { role: "group" }, element.options.map(({ value, text: label, description }) =>
    el("label", {},
      el("input", { type, name, value, checked: chosen.includes(value) }),
      el("div", {}, text(label), description && text(description, "div.hint")))));
  const read = () => pick([...node.querySelectorAll(":checked")].map(({ value }) => ({ value })));
  return Object.assign(node, { read });
}
