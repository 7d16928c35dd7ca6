"use strict";
const OUTSIDE = "outside";
const CONDITIONS = ["loaded", "controlled", "tampered", "acquired"];

// The start with each step's change written over it.
function stateAfter(start, steps) {
  const state = Object.fromEntries(CONDITIONS.map((condition) => [condition, new Set(start[condition])]));
  state.copies = new Map([...Object.entries(start.carried), ...start.leaked.map((secret) => [secret, OUTSIDE])]);
  for (const { change } of steps) {
    for (const condition of CONDITIONS) {
      for (const name of change.ended?.[condition] ?? []) state[condition].delete(name);
      for (const name of change[condition] ?? []) state[condition].add(name);
    }
    for (const [secret, place] of Object.entries(change.copies ?? {})) state.copies.set(secret, place);
  }
  return state;
}

function paint(frame, state) {
  for (const group of frame.querySelectorAll("[data-chip]")) {
    const name = group.dataset.chip;
    const [box, flag] = group.querySelectorAll("rect, path");
    const isHeld = state.controlled.has(name) || state.acquired.has(name);
    box.setAttribute("class", isHeld ? "controlled" : state.loaded.has(name) ? "loaded" : "idle");
    flag.setAttribute("class", state.tampered.has(name) ? "tampered" : "intact");
  }
  for (const group of frame.querySelectorAll("[data-secret]")) {
    const place = state.copies.get(group.dataset.secret);
    group.firstElementChild.setAttribute("class", place === OUTSIDE ? "leaked" : place ? "stolen" : "secret");
  }
  const counts = new Map();
  for (const place of state.copies.values()) counts.set(place, (counts.get(place) ?? 0) + 1);
  for (const group of frame.querySelectorAll("[data-place]")) {
    const count = counts.get(group.dataset.place);
    group.lastElementChild.textContent = count ? `◆${count}` : "";
  }
}

// A badge that stands for several steps shows only the current one's number while it is lit.
function highlight(frame, step, position) {
  for (const group of frame.querySelectorAll("g")) {
    const { route, steps, place, chip } = group.dataset;
    const now = Boolean(step) &&
      (step.places.includes(place) || step.subject === chip || (route ?? steps ?? "").split(" ").includes(String(position)));
    group.classList.toggle("now", now);
    if (steps) {
      group.dataset.label ??= group.lastElementChild.textContent;
      group.lastElementChild.textContent = now ? position : group.dataset.label;
    }
  }
}

// Scrolls the frame to a step's badge and, as far as there is room, to the slots that the step runs to and from.
function reveal(frame, step, position) {
  const figure = frame.querySelector("details[open] figure") ?? frame.querySelector(".first");
  const card = (name) => [...figure.querySelectorAll("[data-place]")].find((group) => group.dataset.place === name);
  const target = card(step.places[0]);
  const distance = (badge) => Math.hypot(badge.getBBox().x - target.getBBox().x - target.getBBox().width, badge.getBBox().y - target.getBBox().y);
  const [badge] = [...figure.querySelectorAll(`[data-steps~="${position}"]`)].sort((a, b) => distance(a) - distance(b));
  for (const [part, margin] of [[card(step.source), 12], [target, 12], [badge, 40]]) {
    if (!part) continue;
    const [box, { left, top }] = [part.getBoundingClientRect(), frame.getBoundingClientRect()];
    const shift = (low, high, room) => (low < margin ? low - margin : Math.max(0, Math.min(low - margin, high - room + margin)));
    frame.scrollBy(shift(box.left - left, box.right - left, frame.clientWidth), shift(box.top - top, box.bottom - top, frame.clientHeight));
  }
}

// The newest names come first, where a long list shows them. A long name may break after an underscore.
function describe(stepper, texts) {
  for (const element of stepper.querySelectorAll("[data-show]")) {
    const text = texts[element.dataset.show];
    const pieces = (typeof text === "string" ? text : [...text].reverse().join(", ")).split(/(?<=\w{8}_)/).filter(Boolean);
    element.replaceChildren(...pieces.flatMap((piece) => [piece, document.createElement("wbr")]));
  }
}

function bringToLife(stepper) {
  const { start, steps } = JSON.parse(stepper.dataset.attack);
  const [frame, slider, buttons] = [stepper.querySelector(".frame"), stepper.querySelector("input"), stepper.querySelectorAll("button")];
  const section = stepper.closest("section");
  const rows = [...section.querySelectorAll(":scope > .steps tbody tr")];
  const clamp = (position) => Math.max(0, Math.min(steps.length, position));
  let at = 0;

  function show(position) {
    at = clamp(position);
    const step = steps[at - 1];
    const state = stateAfter(start, steps.slice(0, at));
    const copies = [...state.copies];
    paint(frame, state);
    highlight(frame, step, at);
    describe(stepper, {
      ...state,
      position: step ? `Step ${at} of ${steps.length}` : "Start",
      words: step?.words ?? "Before the first step, with the whole route drawn",
      paid: step?.paid ?? "0",
      carried: copies.filter(([, place]) => place && place !== OUTSIDE).map(([secret, slot]) => `${secret} in ${slot}`),
      leaked: copies.filter(([, place]) => place === OUTSIDE).map(([secret]) => secret),
    });
    stepper.classList.toggle("under-way", at > 0);
    slider.value = at;
    for (const button of buttons) button.setAttribute("aria-disabled", clamp(at + Number(button.dataset.move)) === at);
    rows.forEach((row, index) => (index + 1 === at ? row.setAttribute("aria-current", "step") : row.removeAttribute("aria-current")));
    reveal(frame, step ?? steps[0], at || 1);
  }

  function go(position) {
    show(position);
    stepper.scrollIntoView({ block: "nearest" });
  }

  for (const button of buttons) button.addEventListener("click", () => go(at + Number(button.dataset.move)));
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  // Find-in-page opens the whole design too, and must keep the place that it found.
  frame.querySelector("summary")?.addEventListener("click", () => requestAnimationFrame(() => go(at)));
  stepper.addEventListener("keydown", (event) => {
    const position = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: steps.length }[event.key];
    if (position === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(position);
  });
  rows.forEach((row, index) => row.addEventListener("click", () => {
    if (!getSelection().isCollapsed) return;
    go(index + 1);
    stepper.focus({ preventScroll: true });
  }));
  addEventListener("beforeprint", () => {
    paint(frame, stateAfter(start, steps));
    highlight(frame, undefined, 0);
  });
  addEventListener("afterprint", () => show(at));

  for (const part of stepper.querySelectorAll("[hidden]")) part.hidden = false;
  section.classList.add("live");
  stepper.tabIndex = 0;
  show(0);
}

document.querySelectorAll("[data-attack]").forEach(bringToLife);
