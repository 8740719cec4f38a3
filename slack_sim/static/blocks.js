// Draws blocks. `host` gives the people, the values held so far, and use(block, element, value).

import { el, flat, followable, text } from "./text.js";

const RICH = {
  rich_text_section: (part) => text(part),
  rich_text_quote: (part) => text(part, "blockquote"),
  rich_text_preformatted: (part) => text(part, "pre"),
  rich_text_list: (list) =>
    el(list.style === "ordered" ? "ol" : "ul", {}, list.elements.map((item) => text(item, "li.text"))),
};

const BLOCKS = {
  header: (block) => text(block.text, "h2"),
  divider: () => el("hr", {}),
  image: (image) => el("span.image", {}, image.alt_text),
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
  return Object.assign(menu, { onchange: () => use(menu.read()) });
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
    case "users_select": {
      const entries = host.people.map((person) => [person.name, person.id]);
      return select(prompt || "Select a person", entries, held.selected_user ?? element.initial_user, (id) => id);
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
