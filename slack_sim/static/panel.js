// The host's side panel: its buttons, the hints of the one last pressed, and its log.

import { clockTime, el, sync } from "./text.js";

const $ = (id) => document.getElementById(id);

export function drawPanel({ panel, people, me, app }, { here, go, act }) {
  const { title, intro, buttons, pressed, lines } = panel;
  const visit = ({ person, place }) => go({ as: person, in: place });
  $("panel").hidden = !(title || buttons.length || lines.length);
  $("panel-title").textContent = title;
  $("panel-intro").textContent = intro;
  $("panel-latest").textContent = lines.at(-1)?.text ?? "";

  sync($("panel-buttons"), buttons.map((each) => ({ ...each, on: each.label === pressed })), ({ label, hints, on }) => {
    const press = async () => {
      await act({ do: "panel", label });
      if (hints.length) visit(hints[0]);
    };
    return el("button", { className: on ? "on" : "", onclick: press }, label);
  });

  const { about, hints = [] } = buttons.find(({ label }) => label === pressed) ?? {};
  const steps = hints.map((hint) => {
    const { id, name } = people.find(({ handle }) => handle === hint.person);
    const place = { dm: `${app} DM`, home: `${app} Home` }[hint.place] ?? `#${hint.place}`;
    return { ...hint, label: `As ${name}, in ${place}`, on: id === me && hint.place === here };
  });
  sync($("panel-guide"), about ? [{ about, steps }] : [], () =>
    el("section", {}, el("p", {}, about), el("ol", {}, steps.map((step) =>
      el("li", {},
        el("button", { className: step.on ? "on" : "", onclick: () => visit(step) }, step.label),
        el("div", {}, step.text))))));

  sync($("panel-lines"), lines.toReversed(), (line) =>
    el("li", { className: line.state }, el("span", {}, line.text), el("time", {}, clockTime(line.at, "medium"))));
}
