// What is wrong with a page as it is shown in this window: a list of sentences, empty if all is well.
function faultsOf(window) {
  const { document, innerWidth, innerHeight } = window;
  const faults = [];
  const shown = (selector, within = document) => [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const inside = (part, box) => {
    const { left, right, top, bottom } = part.getBoundingClientRect();
    return left >= box.left - 1 && right <= box.right + 1 && top >= box.top - 1 && bottom <= box.bottom + 1;
  };

  function checkSteps(stepper, view) {
    const screen = { left: 0, right: innerWidth, top: document.querySelector("nav").offsetHeight, bottom: innerHeight };
    const [back, next] = stepper.querySelectorAll("button");
    const count = Number(stepper.querySelector("input").max);
    while (back.getAttribute("aria-disabled") === "false") back.click();
    for (let step = 1; step <= count; step++) {
      next.click();
      const lit = shown("[data-steps].now", stepper);
      const frame = stepper.querySelector(".frame").getBoundingClientRect();
      if (lit.some((badge) => badge.lastElementChild.textContent !== String(step))) faults.push(`${view}: step ${step} has another's number`);
      if (!lit.some((badge) => inside(badge, frame) && inside(badge, screen))) faults.push(`${view}: step ${step} is out of view`);
      if (!shown(".controls, .state", stepper).every((part) => inside(part, screen))) faults.push(`${view}: at step ${step}, the state is out of view`);
    }
    return count;
  }

  function checkText() {
    for (const element of shown("body *")) {
      if (![...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim())) continue;
      const matrix = element.getScreenCTM?.();
      const size = parseFloat(window.getComputedStyle(element).fontSize) * (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
      if (size < 10.99) faults.push(`"${element.textContent}" is ${size.toFixed(1)} px`);
    }
    for (const text of shown("svg text")) {
      if (text.textContent && !inside(text, text.closest("svg").getBoundingClientRect())) faults.push(`"${text.textContent}" is cut off`);
    }
  }

  let steps = 0;
  for (const stepper of document.querySelectorAll("[data-attack]")) steps += checkSteps(stepper, "first view");
  checkText();
  for (const details of document.querySelectorAll("details")) details.open = true;
  for (const stepper of document.querySelectorAll("[data-attack]:has(details)")) steps += checkSteps(stepper, "whole design");
  checkText();
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const cell of shown("td")) {
    if (cell.getBoundingClientRect().right > innerWidth) faults.push(`the cell "${cell.textContent}" is off screen`);
  }
  window.scrollTo(0, document.documentElement.scrollHeight / 2);
  if (Math.abs(document.querySelector("nav").getBoundingClientRect().top) > 1) faults.push("the navigation is out of reach");
  return { faults: [...new Set(faults)].slice(0, 10), steps };
}
