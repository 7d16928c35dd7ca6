"use strict";
const OUTSIDE = "outside";
const slotOf = new Map(Object.entries(JSON.parse(document.querySelector("[data-attack]")?.dataset.attack ?? '{"slots": {}}').slots));

// Adds up the changes of the steps, as fpgasec.results.attack does.
function stateAfter(start, steps) {
  const loaded = new Map(start.loaded.map((module) => [slotOf.get(module), module]));
  const held = new Set(start.controlled.map((module) => slotOf.get(module)));
  const tampered = new Set(start.tampered);
  const copies = new Map([...Object.entries(start.carried), ...start.leaked.map((secret) => [secret, OUTSIDE])]);
  const secretsIn = (place) => [...copies.keys()].filter((secret) => copies.get(secret) === place);
  for (const { change, source, target } of steps) {
    for (const module of change.loaded ?? []) {
      const slot = slotOf.get(module);
      loaded.set(slot, module);
      held.delete(slot);
      for (const secret of secretsIn(slot)) copies.delete(secret);
    }
    for (const module of change.controlled ?? []) held.add(slotOf.get(module));
    for (const module of change.tampered ?? []) tampered.add(module);
    if (change.taken) copies.set(change.taken, target);
    if (change.sent) for (const secret of secretsIn(source)) copies.set(secret, target);
  }
  const controlled = new Set([...loaded].filter(([slot]) => held.has(slot)).map(([, module]) => module));
  return { loaded: new Set(loaded.values()), controlled, tampered, copies, secretsIn };
}

function paint(diagram, state) {
  for (const group of diagram.querySelectorAll("[data-module]")) {
    const name = group.dataset.module;
    const [box, flag, diamond] = group.querySelectorAll("rect, path");
    const copy = state.copies.get(name);
    box.setAttribute("class", state.controlled.has(name) ? "controlled" : state.loaded.has(name) ? "loaded" : "idle");
    flag.setAttribute("class", state.tampered.has(name) ? "tampered" : "intact");
    diamond?.setAttribute("class", copy === OUTSIDE ? "leaked" : copy ? "stolen" : "secret");
  }
  for (const group of diagram.querySelectorAll("[data-place]")) {
    const count = state.secretsIn(group.dataset.place).length;
    group.lastElementChild.textContent = !count ? "" : group.dataset.place === OUTSIDE ? `${count} leaked` : `◆${count}`;
  }
}

function highlight(diagram, step, position) {
  for (const group of diagram.querySelectorAll("g")) {
    const { hop, place, module, steps } = group.dataset;
    const now = step && (step.hops.includes(hop) || step.places.includes(place) || step.subject === module ||
      steps?.split(" ").includes(String(position)));
    group.classList.toggle("now", Boolean(now));
  }
}

// Only the figure scrolls, since the page must not jump under the pointer.
function reveal(figure, step) {
  const groups = [...figure.querySelectorAll("[data-place]")];
  const part = groups.find((group) => step.places.includes(group.dataset.place))?.getBoundingClientRect();
  if (!part) return;
  const frame = figure.getBoundingClientRect();
  const shift = (low, high) => (part[low] < frame[low] || part[high] > frame[high]
    ? (part[low] + part[high] - frame[low] - frame[high]) / 2 : 0);
  figure.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

function describe(stepper, texts) {
  for (const element of stepper.querySelectorAll("[data-show]")) {
    const text = texts[element.dataset.show];
    element.textContent = typeof text === "string" ? text : [...text].join(", ");
  }
}

function bringToLife(stepper) {
  const { start, steps } = JSON.parse(stepper.dataset.attack);
  const [figure, slider] = ["figure", "input"].map((tag) => stepper.querySelector(tag));
  const buttons = stepper.querySelectorAll("button");
  const article = stepper.closest("section");
  const rows = [...article.querySelectorAll(":scope > .steps tbody tr")];
  const clamp = (position) => Math.max(0, Math.min(steps.length, position));
  let at = 0;

  function show(position) {
    at = clamp(position);
    const step = steps[at - 1];
    const state = stateAfter(start, steps.slice(0, at));
    paint(figure, state);
    highlight(figure, step, at);
    describe(stepper, {
      ...state,
      position: step ? `Step ${at} of ${steps.length}` : "Start",
      words: step ? step.words : "Before the first step, with the whole route drawn",
      paid: step?.paid ?? "0",
      carried: [...state.copies].filter(([, place]) => place !== OUTSIDE).map(([secret, slot]) => `${secret} in ${slot}`),
      leaked: state.secretsIn(OUTSIDE),
    });
    stepper.classList.toggle("under-way", at > 0);
    slider.value = at;
    for (const button of buttons) button.setAttribute("aria-disabled", clamp(at + Number(button.dataset.move)) === at);
    rows.forEach((row, index) => (index + 1 === at ? row.setAttribute("aria-current", "step") : row.removeAttribute("aria-current")));
    reveal(figure, step ?? steps[0]);
  }

  for (const button of buttons) button.addEventListener("click", () => show(at + Number(button.dataset.move)));
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  stepper.addEventListener("keydown", (event) => {
    const position = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: steps.length }[event.key];
    if (position === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(position);
  });
  rows.forEach((row, index) => row.addEventListener("click", () => {
    if (!getSelection().isCollapsed) return;
    show(index + 1);
    stepper.focus({ preventScroll: true });
    stepper.scrollIntoView({ block: "nearest" });
  }));
  addEventListener("beforeprint", () => paint(figure, stateAfter(start, steps)));
  addEventListener("afterprint", () => show(at));

  for (const part of stepper.querySelectorAll("[hidden]")) part.hidden = false;
  article.classList.add("live");
  stepper.tabIndex = 0;
  show(0);
}

document.querySelectorAll("[data-attack]").forEach(bringToLife);
